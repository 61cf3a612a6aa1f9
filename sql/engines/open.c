#include "sql/engines/open.h"

#include "runtime/base/suggest.h"
#include "sql/analysis/analyze.h"
#include "sql/cluster/distributed.h"
#include "sql/cluster/shares.h"
#include "sql/engines/defaulted.h"
#include "sql/engines/indirect.h"
#include "sql/engines/postgres/postgres.h"
#include "sql/engines/table_functions.h"
#include "sql/formats/binary/packets.h"
#include "sql/formats/detect.h"
#include "sql/host.h"
#include "sql/outside/web/stores.h"
#include "sql/statements/sent_data.h"

static void read_strings(Context *context, const char *function, Exprs arguments, Str *texts)
{
    for (u32 i = 0; i < arguments.count; i++) {
        const Expr *argument = arguments.items[i];
        if (!type_is_string(argument->type) || vector_is_null(argument->value, 0))
            fail(BAD_ARGUMENTS, "Argument %u of %s() must be a string, not %s", i + 1, function,
                 type_name(context->arena, argument->type));
        texts[i] = str_copy(context->shared, vector_str(argument->value, 0));
    }
}

static Str unless_auto(Str text)
{
    return str_equal_ignoring_case(text, STR("auto")) ? STR("") : text;
}

/* None if they are to be inferred. */
static Fields fields_of_structure(Context *context, Str structure)
{
    return unless_auto(structure).size ? structure_parse(context->shared, structure) : (Fields){ 0 };
}

static TableRows format_function(Context *context, Exprs arguments, const TableSource *source)
{
    Str texts[3];
    if (arguments.count == 0 || arguments.count > COUNT_OF(texts))
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "format() takes perhaps a format and a structure, and then the data");
    read_strings(context, "format", arguments, texts);
    Str structure = arguments.count == 3 ? unless_auto(texts[1]) : STR("");
    Input *input = ARENA_NEW(context->shared, Input, .head = texts[arguments.count - 1]);
    bool is_named = arguments.count > 1 && unless_auto(texts[0]).size;
    const Format *format = is_named ? format_find(context, texts[0]) : format_detect(context, input);
    const Relation *relation = format_relation(context, format, input, structure_given_fields(context, structure));
    return read_with_defaults(context, relation, structure, source);
}

const Relation *open_external_table(Context *context, TableName name)
{
    FOR_EACH (table, context->query->external_tables) {
        if (!name.database.size && str_equal(table->name, name.name))
            return format_relation(context, table->format.size ? format_find(context, table->format) : &packets_format,
                                   ARENA_NEW(context->shared, Input, .head = table->data),
                                   fields_of_structure(context, table->structure));
    }
    const Host *host = context->host;
    return host->input_table && name.name.size && !name.database.size ? host->input_table(context, name.name) : NULL;
}

static TableRows input_function(Context *context, Exprs arguments, const TableSource *source)
{
    const Statement *statement = context->query->statement;
    if (!statement || !statement->insert.format.size)
        fail(INVALID_USAGE_OF_INPUT, "input() reads the data of an INSERT ... SELECT that ends in FORMAT and a name");
    if (arguments.count != 1)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "input() takes the structure of the data, as in input('a UInt8')");
    Str structure;
    read_strings(context, "input", arguments, &structure);
    SentData data = sent_data(context, &statement->insert, NULL);
    const Relation *relation =
        format_relation(context, data.format, data.input, structure_given_fields(context, structure));
    return read_with_defaults(context, relation, structure, source);
}

FileArguments file_arguments(Str path, Str format, Str structure, Str compression)
{
    return (FileArguments){ path, unless_auto(format), .compression = unless_auto(compression),
                            .structure = unless_auto(structure) };
}

FileArguments file_with_fields(Context *context, FileArguments file)
{
    file.fields = fields_of_structure(context, file.structure);
    return file;
}

static FileArguments take_file_arguments(Context *context, Exprs arguments)
{
    Str texts[4] = { 0 };
    if (arguments.count == 0 || arguments.count > COUNT_OF(texts))
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH,
             "file() takes a path, and then perhaps a format, a structure and a compression");
    read_strings(context, "file", arguments, texts);
    return file_arguments(texts[0], texts[1], texts[2], texts[3]);
}

FileArguments file_function_arguments(Context *context, Exprs arguments)
{
    return file_with_fields(context, take_file_arguments(context, arguments));
}

static TableRows read_file(Context *context, FileArguments file, const TableSource *source)
{
    file.fields = structure_given_fields(context, file.structure);
    return read_with_defaults(context, file_relation(context, file), file.structure, source);
}

static TableRows file_function(Context *context, Exprs arguments, const TableSource *source)
{
    return read_file(context, take_file_arguments(context, arguments), source);
}

static TableRows store_function(Context *context, const Node *call, const TableSource *source)
{
    return read_file(context, store_arguments(context, call, true, CALLED_BY_USER), source);
}

static const Relation *null_function(Context *context, Exprs arguments)
{
    Str structure;
    if (arguments.count != 1)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "null() takes a structure");
    read_strings(context, "null", arguments, &structure);
    return relation_of_blocks(context, STR("null"), structure_parse(context->shared, structure), NULL, 0);
}

typedef struct {
    const char *name;
    /* It has one of these. */
    const Relation *(*open)(Context *context, Exprs arguments);
    TableRows (*read)(Context *context, Exprs arguments, const TableSource *source);
    TableRows (*connect)(Context *context, const Node *call, const TableSource *source);
} TableFunction;

// clang-format off
static const TableFunction table_functions[] = {
    { "file", .read = file_function },
    { "input", .read = input_function },
    { "url", .connect = store_function },
    { "s3", .connect = store_function },
    { "urlCluster", .connect = store_function },
    { "s3Cluster", .connect = store_function },
    { "format", .read = format_function },
    { "null", null_function },
    { "numbers", numbers_function },
    { "numbers_mt", numbers_function },
    { "values", values_function },
    { "zeros", zeros_function },
    { "zeros_mt", zeros_function },
    { "generate_series", series_function },
    { "generateSeries", series_function },
    { "generateRandom", random_function },
    { "merge", .read = merge_function },
    { "remote", .connect = remote_function },
    { "remoteSecure", .connect = remote_function },
    { "cluster", .connect = remote_function },
    { "clusterAllReplicas", .connect = remote_function },
    { "scanShares", shares_function },
    { "dictionary", .read = dictionary_function },
    { "postgresql", .connect = postgres_function },
};
// clang-format on

const char *table_function_name(u32 number)
{
    return number < COUNT_OF(table_functions) ? table_functions[number].name : NULL;
}

static const TableFunction *find_function(Str name)
{
    for (size_t i = 0; i < COUNT_OF(table_functions); i++)
        if (str_equal_ignoring_case(name, str_of(table_functions[i].name)))
            return &table_functions[i];
    return NULL;
}

bool is_table_function(Str name)
{
    return find_function(name);
}

bool is_outside_function(Str name)
{
    return find_function(name) && find_function(name)->connect;
}

TableRows open_outside_function(Context *context, const Node *call, const TableSource *source)
{
    return find_function(call->name)->connect(context, call, source);
}

TableRows open_table_function(Context *context, Str name, Exprs arguments, const TableSource *source)
{
    const TableFunction *function = find_function(name);
    if (function)
        return function->read ? function->read(context, arguments, source)
                              : read_relation(context, function->open(context, arguments), source);
    Suggestion nearest = { name };
    for (size_t i = 0; i < COUNT_OF(table_functions); i++)
        suggestion_offer(&nearest, str_of(table_functions[i].name));
    fail(UNKNOWN_FUNCTION, "Unknown table function `%.*s`%s", STR_ARG(name), suggestion_text(context->arena, &nearest));
}
