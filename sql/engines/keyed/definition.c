/* What a dictionary's definition says. */
#include "sql/analysis/analyze.h"
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/lookup.h"
#include "sql/engines/words.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"

typedef struct {
    const char *name; /* one with both types may also follow COMPLEX_KEY_ */
    const char *type;
    const char *complex_type;
} DictionaryLayout;

static const DictionaryLayout layouts[] = {
    { "FLAT", "Flat" },
    { "HASHED", "Hashed", "ComplexKeyHashed" },
    { "SPARSE_HASHED", "SparseHashed", "ComplexKeySparseHashed" },
    { "HASHED_ARRAY", "HashedArray", "ComplexHashedArray" },
    { "RANGE_HASHED", "RangeHashed", "ComplexKeyRangeHashed" },
    { "CACHE", "Cache", "ComplexKeyCache" },
    { "SSD_CACHE", "SSDCache", "SSDComplexKeyCache" },
    { "DIRECT", "Direct", "ComplexKeyDirect" },
    { "IP_TRIE", NULL, "Trie" },
    { "NAIVE_BAYES", NULL, "NaiveBayes" },
};

static const Str complex_prefix = { "COMPLEX_KEY_", sizeof "COMPLEX_KEY_" - 1 };

static const DictionaryLayout *layout_of(const DictionaryDefinition *definition)
{
    Str name = definition->layout.name;
    bool is_complex = str_starts_with(name, complex_prefix);
    Str rest = is_complex ? str_slice(name, complex_prefix.size, name.size - complex_prefix.size) : name;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (str_is(rest, layouts[i].name) && ((layouts[i].type && layouts[i].complex_type) || !is_complex))
            return &layouts[i];
    if (str_is(name, "REGEXP_TREE") || str_starts_with(name, STR("POLYGON")))
        fail(NOT_IMPLEMENTED, "The dictionary layout %s is not supported", name.data);
    fail(UNKNOWN_ELEMENT_IN_CONFIG, "Unknown dictionary layout %s", name.data);
}

/* A simple key is a UInt64, whatever its column says. */
static bool has_simple_key(const DictionaryDefinition *definition, const Type *first)
{
    const DictionaryLayout *layout = layout_of(definition);
    if (!layout->type || !layout->complex_type)
        return layout->type;
    return !str_starts_with(definition->layout.name, complex_prefix) && definition->key.count == 1 &&
           first->id <= TYPE_UINT64 && !first->nullable;
}

const Node *dictionary_option(const DictionaryClause *clause, const char *name)
{
    FOR_EACH (option, clause->options)
        if (str_is(option->name, name))
            return option->value;
    return NULL;
}

Str dictionary_option_text(Arena *arena, const DictionaryClause *clause, const char *name)
{
    const Node *value = dictionary_option(clause, name);
    if (!value)
        return STR("");
    if (node_is_word(value))
        return value->parts.items[0];
    return node_is_literal(value, LITERAL_STRING) ? value->literal.string : node_sql(arena, value);
}

static bool prefers_latest_range(const DictionaryDefinition *definition)
{
    const Node *strategy = dictionary_option(&definition->layout, "RANGE_LOOKUP_STRATEGY");
    if (strategy && !(node_is_literal(strategy, LITERAL_STRING) && word_is_among(strategy->literal.string, "min max")))
        fail(BAD_ARGUMENTS, "RANGE_LOOKUP_STRATEGY is 'min' or 'max'");
    return strategy && str_is(strategy->literal.string, "max");
}

Dictionary dictionary_of(const Table *table)
{
    const DictionaryDefinition *definition = table->definition->create.dictionary;
    const DictionaryLayout *layout = layout_of(definition);
    Dictionary dictionary = { .has_simple_key = has_simple_key(definition, table->fields.items[0].type),
                              .has_range = definition->range_min.size > 0,
                              .has_prefixes = strcmp(layout->name, "IP_TRIE") == 0,
                              .classifies = strcmp(layout->name, "NAIVE_BAYES") == 0,
                              .is_direct = strcmp(layout->name, "DIRECT") == 0,
                              .takes_last = !layout->complex_type || prefers_latest_range(definition),
                              .parent = NO_COLUMN };
    dictionary.type = dictionary.has_simple_key ? layout->type : layout->complex_type;
    dictionary.first_attribute = definition->key.count + 2 * dictionary.has_range;
    for (u32 i = dictionary.first_attribute; i < table->fields.count; i++)
        if (table->columns[i].definition->traits & TRAIT_HIERARCHICAL)
            dictionary.parent = i;
    return dictionary;
}

const Table *dictionary_lookup(Context *context, TableName name)
{
    const Table *table = lookup_optional(context, name, WITHOUT_PARTS);
    if (!table || table->engine != ENGINE_DICTIONARY)
        fail(BAD_ARGUMENTS, "There is no dictionary `%.*s`.`%.*s`", STR_ARG(lookup_qualify(context, name).database),
             STR_ARG(name.name));
    return table;
}

static void check_clauses(const DictionaryDefinition *definition)
{
    if (!definition->key.count || !definition->source.name.size || !definition->layout.name.size)
        fail(INCORRECT_DICTIONARY_DEFINITION, "A dictionary needs a PRIMARY KEY, a SOURCE and a LAYOUT");
    Str layout = str_of(layout_of(definition)->name);
    if (str_is(layout, "DIRECT") && definition->has_lifetime)
        fail(BAD_ARGUMENTS, "A DIRECT dictionary is always up to date, so it takes no LIFETIME");
    if (!str_is(layout, "DIRECT") && !definition->has_lifetime)
        fail(INCORRECT_DICTIONARY_DEFINITION, "The dictionary needs a LIFETIME. With 0 it is not reloaded by itself");
    if (definition->lifetime_min > definition->lifetime_max)
        fail(BAD_ARGUMENTS, "The MIN of LIFETIME is above its MAX");
    if (str_is(layout, "RANGE_HASHED") != (definition->range_min.size > 0))
        fail(BAD_ARGUMENTS, "RANGE(MIN ... MAX ...) and the layout RANGE_HASHED go together");
    if (str_is(layout, "FLAT") && definition->key.count > 1)
        fail(INCORRECT_DICTIONARY_DEFINITION, "A FLAT dictionary has a key of one column");
    prefers_latest_range(definition);
}

static void move_named(Context *context, ColumnDefinitions *rest, Str name, ColumnDefinitions *columns)
{
    FOR_EACH (column, *rest) {
        if (!str_equal(column->name, name))
            continue;
        LIST_ADD(context->shared, columns, *column);
        rest->count--;
        memmove(column, column + 1, (rest->items + rest->count - column) * sizeof *column);
        return;
    }
    fail(INCORRECT_DICTIONARY_DEFINITION, "The dictionary's key or range names `%s` twice, or it has no such column",
         name.data);
}

static void check_range(Context *context, const ColumnDefinition *ends)
{
    const Type *low = type_plain(context->arena, type_resolve(context->arena, ends[0].type));
    const Type *high = type_plain(context->arena, type_resolve(context->arena, ends[1].type));
    if (!type_equal(low, high) || low->layout >= NATIVE_LAYOUTS)
        fail(BAD_ARGUMENTS, "Both ends of a RANGE must be numbers, dates or times of one type, of at most 64 bits");
}

ColumnDefinitions dictionary_columns(Context *context, const Create *create, Nodes *key)
{
    const DictionaryDefinition *definition = create->dictionary;
    check_clauses(definition);
    ColumnDefinitions rest = create->columns;
    rest.items = arena_copy(context->arena, rest.items, rest.count * sizeof *rest.items);
    ColumnDefinitions columns = { 0 };
    FOR_EACH (name, definition->key) {
        move_named(context, &rest, *name, &columns);
        LIST_ADD(context->shared, key, node_word(context->shared, *name));
    }
    if (has_simple_key(definition, type_resolve(context->arena, columns.items[0].type)))
        columns.items[0].type = parse_type(context->shared, STR("UInt64"));
    bool is_one_string = columns.count == 1 && str_is(columns.items[0].type->name, "String");
    if (!layout_of(definition)->type && !is_one_string)
        fail(BAD_ARGUMENTS, "The key of the layout %s is one String", definition->layout.name.data);
    if (definition->range_min.size) {
        move_named(context, &rest, definition->range_min, &columns);
        move_named(context, &rest, definition->range_max, &columns);
        check_range(context, &columns.items[definition->key.count]);
    }
    FOR_EACH (attribute, rest)
        LIST_ADD(context->shared, &columns, *attribute);
    for (u32 i = 0; i < columns.count; i++)
        columns.items[i].id = i + 1;
    return columns;
}
