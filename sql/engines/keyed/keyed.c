#include "sql/engines/keyed/keyed.h"

#include "sql/access/access.h"
#include "sql/analysis/scope.h"
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/lookup.h"
#include "sql/statements/refresh.h"

/* One that the running query has looked up. */
typedef struct Known {
    struct Known *next;
    const Arena *region;
    TableName name;
    const Keyed *keyed;
} Known;

static Known *known;

static void forget(void *resource)
{
    Known **link = &known;
    while (*link != resource)
        link = &(*link)->next;
    *link = (*link)->next;
}

Positions keyed_key_positions(Context *context, const Table *table)
{
    Positions positions = { 0 };
    FOR_EACH (key, table->sorting_key.exprs)
        LIST_ADD(context->shared, &positions, (*key)->column);
    return positions;
}

static const Keyed *describe(Context *context, const Table *table)
{
    u64 rows = 0;
    FOR_EACH (part, table->stored.parts)
        rows += part->rows;
    if (rows >= UINT32_MAX)
        fail(TOO_MANY_ROWS, "`%s` has too many rows to look keys up in", table->stored.name.data);
    Keyed keyed = { table, rows, keyed_key_positions(context, table), .takes_last = table->settings.takes_last_row };
    if (table->engine == ENGINE_DICTIONARY) {
        Dictionary dictionary = dictionary_of(table);
        keyed.has_range = dictionary.has_range;
        keyed.has_prefixes = dictionary.has_prefixes;
        keyed.takes_last = dictionary.has_range && dictionary.takes_last;
    }
    return arena_copy(context->shared, &keyed, sizeof keyed);
}

static const Table *find_table(Context *context, TableName name, Engine engine)
{
    if (engine == ENGINE_DICTIONARY)
        return refresh_loaded_dictionary(context, dictionary_lookup(context, name));
    const Table *table =
        lookup_storage_for(context, PRIVILEGE_SELECT, lookup_table(context, name, WITH_PARTS), WITH_PARTS);
    if (table->engine != ENGINE_JOIN)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "`%.*s` does not have the engine Join", STR_ARG(name.name));
    return table;
}

const Keyed *keyed_named(Context *context, TableName name, Engine engine)
{
    context_refuse_if_stored(context, "a lookup in another table");
    name = lookup_existing(context, name);
    if (!access_allows(context, PRIVILEGE_SELECT, name))
        access_need(context, engine == ENGINE_DICTIONARY ? PRIVILEGE_dictGet : PRIVILEGE_SELECT, name);
    for (const Known *each = known; each; each = each->next)
        if (each->region == context->shared && table_names_equal(each->name, name) &&
            each->keyed->table->engine == engine)
            return each->keyed;
    const Keyed *keyed = describe(context, find_table(context, name, engine));
    name = (TableName){ str_copy(context->arena, name.database), str_copy(context->arena, name.name) };
    known = ARENA_NEW(context->arena, Known, known, context->shared, name, keyed);
    arena_defer(context->arena, forget, known);
    return keyed;
}

static Str unquoted(Context *context, Str name)
{
    bool is_quoted = name.size > 2 && name.data[0] == '`' && name.data[name.size - 1] == '`';
    return str_copy(context->shared, is_quoted ? str_slice(name, 1, name.size - 2) : name);
}

TableName keyed_parse_name(Context *context, Str text)
{
    bool is_in_quotes = false;
    for (size_t i = 0; i < text.size; i++) {
        is_in_quotes ^= text.data[i] == '`';
        if (text.data[i] == '.' && !is_in_quotes)
            return (TableName){ unquoted(context, str_slice(text, 0, i)),
                                unquoted(context, str_slice(text, i + 1, text.size - i - 1)) };
    }
    return (TableName){ .name = unquoted(context, text) };
}

bool keyed_function_names_table(Str function)
{
    return str_starts_with(function, STR("dictGet")) || str_starts_with(function, STR("joinGet")) ||
           str_is(function, "dictHas") || str_is(function, "dictIsIn") ||
           str_starts_with(function, STR("naiveBayesClassifier"));
}

Rel *keyed_one_row_each(Context *context, Rel *rows, Positions keys, bool takes_last)
{
    Fields fields = rows->fields;
    if (takes_last) {
        const Expr *number = number_rows(context, &rows, (Exprs){ 0 });
        rows = rel_new(context, REL_SORT, rows);
        LIST_ADD(context->shared, &rows->order, (SortKey){ number->column, .descending = true });
    }
    Rel *distinct = rel_new(context, REL_DISTINCT, rows);
    FOR_EACH (key, keys)
        LIST_ADD(context->shared, &distinct->exprs,
                 expr_column(context, fields.items[*key].id, fields.items[*key].type));
    return rel_pass_on(context, distinct, fields);
}
