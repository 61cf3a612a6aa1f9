#include "sql/engines/postgres/columns.h"

#include <stdlib.h>

#include "runtime/column/wide.h"
#include "sql/engines/postgres/quote.h"

/* As in ClickHouse, for a numeric that declares no digits. */
#define USUAL_PRECISION 38
#define USUAL_SCALE 19
#define SAMPLED_ROWS 1000

/* What `catalog_query` gives for each column. */
enum {
    FACT_TYPE_NAME,
    FACT_ELEMENT,
    FACT_BASE_TYPE,
    FACT_IS_ENUM,
    FACT_DOMAIN_MODIFIER,
    FACT_DIMENSIONS,
    FACT_IS_NEVER_NULL,
    FACT_EQUALS_BY_BYTES,
    FACT_TAKES_COPY,
    FACT_IS_UTF8,
    FACT_COUNT,
};

/* Follows `listed`. `chain` goes from an array to its element, and from that through domains to a base type. */
static const char catalog_query[] =
    ", chain (place, element, type, modifier) AS ("
    "SELECT place, element, coalesce(nullif(element, 0), type), -1 FROM ("
    "SELECT place, type, CASE WHEN typlen = -1 AND typarray = 0 AND typdelim = ',' THEN typelem ELSE 0 END AS element "
    "FROM listed JOIN pg_catalog.pg_type ON oid = type) AS outermost "
    "UNION ALL SELECT place, element, typbasetype, greatest(modifier, typtypmod) "
    "FROM chain JOIN pg_catalog.pg_type ON oid = type WHERE typtype = 'd') "
    "SELECT pg_catalog.format('%s.%I', own.typnamespace::regnamespace, own.typname), element, base.oid, "
    "base.typtype = 'e', modifier, attndims, attnotnull AND relkind IN ('r', 'p'), collisdeterministic, "
    "relkind IN ('r', 'p') AND NOT relrowsecurity AND NOT relhasrules, pg_catalog.getdatabaseencoding() = 'UTF8' "
    "FROM listed JOIN chain USING (place) JOIN pg_catalog.pg_type AS own ON own.oid = listed.type "
    "JOIN pg_catalog.pg_type AS base ON base.oid = chain.type AND base.typtype <> 'd' "
    "LEFT JOIN pg_catalog.pg_attribute ON attrelid = relation AND attnum = number "
    "LEFT JOIN pg_catalog.pg_class ON pg_class.oid = relation "
    "LEFT JOIN pg_catalog.pg_collation ON pg_collation.oid = attcollation ORDER BY place";

/* The ids of built-in types never change. */
static const struct {
    u32 id;
    PostgresKind kind;
} known_types[] = {
    { 16, POSTGRES_BOOL },    { 17, POSTGRES_BYTES },       { 19, POSTGRES_BYTES },         { 20, POSTGRES_INT8 },
    { 21, POSTGRES_INT2 },    { 23, POSTGRES_INT4 },        { 25, POSTGRES_TEXT },          { 114, POSTGRES_BYTES },
    { 700, POSTGRES_FLOAT4 }, { 701, POSTGRES_FLOAT8 },     { 1042, POSTGRES_BYTES },       { 1043, POSTGRES_TEXT },
    { 1082, POSTGRES_DATE },  { 1114, POSTGRES_TIMESTAMP }, { 1184, POSTGRES_TIMESTAMPTZ }, { 1700, POSTGRES_NUMERIC },
    { 2950, POSTGRES_UUID },  { 3802, POSTGRES_JSONB },
};

typedef struct {
    Context *context;
    PostgresLink *link;
    PostgresTable *table;
} Survey;

/* The digits that a numeric declares. A precision of 0 is none. */
typedef struct {
    u32 precision;
    u32 scale;
} Digits;

static bool is_true(Str fact)
{
    return str_is(fact, "t");
}

static i64 number_of(Str fact)
{
    return strtol(fact.data, NULL, 10);
}

static PostgresKind kind_of(const Str *facts)
{
    for (size_t i = 0; i < COUNT_OF(known_types); i++)
        if (known_types[i].id == number_of(facts[FACT_BASE_TYPE]))
            return known_types[i].kind;
    return is_true(facts[FACT_IS_ENUM]) ? POSTGRES_ENUM : POSTGRES_OTHER;
}

/* The scale has 11 bits. It may be negative, or larger than the precision. */
static Digits digits_of(i32 modifier)
{
    const i32 header = 4;
    if (modifier < header)
        return (Digits){ 0 };
    i32 precision = (modifier - header) >> 16;
    i32 scale = (((modifier - header) & 0x7ff) ^ 0x400) - 0x400;
    return scale < 0 ? (Digits){ precision - scale, 0 } : (Digits){ MAX(precision, scale), scale };
}

static const Type *usual_type(Arena *arena, PostgresKind kind, Digits digits)
{
    static const TypeId plain[] = {
        [POSTGRES_BOOL] = TYPE_UINT8,  [POSTGRES_INT2] = TYPE_INT16,     [POSTGRES_INT4] = TYPE_INT32,
        [POSTGRES_INT8] = TYPE_INT64,  [POSTGRES_FLOAT4] = TYPE_FLOAT32, [POSTGRES_FLOAT8] = TYPE_FLOAT64,
        [POSTGRES_DATE] = TYPE_DATE32, [POSTGRES_UUID] = TYPE_UUID,
    };
    if (kind == POSTGRES_TIMESTAMP || kind == POSTGRES_TIMESTAMPTZ)
        return type_datetime64(arena, POSTGRES_TIME_SCALE, NULL);
    if (kind == POSTGRES_NUMERIC && !digits.precision)
        return type_decimal(arena, USUAL_PRECISION, USUAL_SCALE);
    if (kind == POSTGRES_NUMERIC && digits.precision <= LARGEST_DECIMAL_DIGITS)
        return type_decimal(arena, digits.precision, digits.scale);
    bool is_string = kind == POSTGRES_OTHER || kind == POSTGRES_NUMERIC || kind >= POSTGRES_TEXT;
    return type_of(is_string ? TYPE_STRING : plain[kind]);
}

static const Type *in_arrays(Arena *arena, const Type *leaf, u32 depth)
{
    return depth ? type_array(arena, in_arrays(arena, leaf, depth - 1)) : leaf;
}

/* Views, and tables that were made by a query, do not say how many dimensions an array has. */
static u32 dimensions_of(const Survey *survey, const PostgresColumn *column, const Str *facts)
{
    i64 dimensions = number_of(facts[FACT_DIMENSIONS]);
    if (!dimensions) {
        Str sql = str_format(survey->context->arena,
                             "SELECT max(array_ndims(value)) FROM (SELECT %s AS value FROM %s LIMIT %d) AS sample",
                             column->quoted_name.data, survey->table->source.data, SAMPLED_ROWS);
        PostgresCells cells = postgres_ask(survey->link, sql);
        dimensions = cells.count ? number_of(cells.items[0]) : 0;
    }
    return MAX(1, MIN(dimensions, POSTGRES_MOST_DIMENSIONS));
}

/* NOT NULL says nothing of an array's elements. */
static const Type *infer_type(const Survey *survey, const PostgresColumn *column, const Str *facts, Digits digits)
{
    Context *context = survey->context;
    const Type *leaf = usual_type(context->shared, column->kind, digits);
    if (context->settings->external_table_functions_use_nulls && (column->may_be_null || column->element_id))
        leaf = type_nullable(context->shared, leaf);
    return in_arrays(context->shared, leaf, column->element_id ? dimensions_of(survey, column, facts) : 0);
}

const Type *postgres_leaf_type(const PostgresColumn *column)
{
    const Type *leaf = column->type;
    for (u32 i = 0; i < column->depth; i++)
        leaf = leaf->children[0];
    return leaf;
}

/* Where the binary form does not suit the declared type, the value's text travels and is cast. */
static void choose_wire(Arena *arena, PostgresColumn *column, Digits digits)
{
    while (column->element_id && postgres_leaf_type(column)->id == TYPE_ARRAY)
        column->depth++;
    if (column->depth > POSTGRES_MOST_DIMENSIONS)
        fail(BAD_ARGUMENTS, "PostgreSQL's arrays have at most %d dimensions", POSTGRES_MOST_DIMENSIONS);
    const Type *leaf = postgres_leaf_type(column);
    bool is_exact_number = leaf->id == TYPE_DECIMAL || type_is_integer(leaf);
    if ((column->element_id && !column->depth) || (type_is_string(leaf) && column->kind < POSTGRES_TEXT) ||
        (column->kind == POSTGRES_NUMERIC && !is_exact_number))
        column->kind = POSTGRES_OTHER;

    const Type *wire = usual_type(arena, column->kind, digits);
    if (column->kind == POSTGRES_NUMERIC) {
        wire = leaf->id == TYPE_DECIMAL ? type_plain(arena, leaf) : type_decimal(arena, LARGEST_DECIMAL_DIGITS, 0);
        column->may_lose_digits = leaf->id == TYPE_DECIMAL && (!digits.precision || digits.scale > leaf->scale);
    } else if (wire->id == TYPE_DATETIME64 && type_is_datetime(leaf)) {
        wire = type_datetime64(arena, MIN(leaf->scale, POSTGRES_TIME_SCALE), leaf->zone);
    }
    column->wire_leaf = type_nullable(arena, wire);
    column->wire = in_arrays(arena, column->wire_leaf, column->depth);
}

/* `declared` may be NULL. */
static PostgresColumn make_column(const Survey *survey, const PostgresResult *result, const Str *facts,
                                  const Type *declared)
{
    Arena *shared = survey->context->shared;
    /* After an outer join, a column that is NOT NULL in its table may be NULL. */
    bool may_be_null = !is_true(facts[FACT_IS_NEVER_NULL]) || survey->table->target->is_query;
    PostgresColumn column = { .name = str_copy(shared, result->name),
                              .quoted_name = postgres_quote_name(shared, result->name),
                              .type_id = result->type_id,
                              .modifier = result->modifier,
                              .type_name = str_copy(shared, facts[FACT_TYPE_NAME]),
                              .element_id = number_of(facts[FACT_ELEMENT]),
                              .may_be_null = may_be_null,
                              .equals_by_bytes = is_true(facts[FACT_EQUALS_BY_BYTES]),
                              .kind = kind_of(facts) };
    Digits digits = digits_of((i32)MAX(result->modifier, number_of(facts[FACT_DOMAIN_MODIFIER])));
    column.type = declared ? declared : infer_type(survey, &column, facts, digits);
    choose_wire(shared, &column, digits);
    return column;
}

static const PostgresResult *result_named(PostgresResults results, Str name)
{
    FOR_EACH (result, results)
        if (str_equal(result->name, name))
            return result;
    return NULL;
}

/* A query's results are taken in order, and given the fields' names, unless they have them already. */
static void name_results(const Survey *survey, PostgresResults results, Fields fields)
{
    bool has_names = true;
    FOR_EACH (field, fields)
        has_names &= result_named(results, field->name) != NULL;
    if (has_names || results.count != fields.count)
        return;
    Buffer source = { survey->context->shared };
    buffer_add_str(&source, survey->table->source);
    for (u32 i = 0; i < fields.count; i++) {
        results.items[i].name = fields.items[i].name;
        buffer_add_text(&source, i ? ", " : " (");
        buffer_add_str(&source, postgres_quote_name(survey->context->arena, fields.items[i].name));
    }
    buffer_add_byte(&source, ')');
    survey->table->source = buffer_finish(&source);
}

static PostgresResults wanted_results(const Survey *survey, Fields fields)
{
    Arena *arena = survey->context->arena;
    const PostgresTarget *target = survey->table->target;
    PostgresResults all = postgres_describe(survey->link, str_format(arena, "SELECT * FROM %s", target->source.data));
    if (!all.count)
        fail(CANNOT_EXTRACT_TABLE_STRUCTURE, "PostgreSQL's %s has no columns", target->name.data);
    if (target->is_query)
        name_results(survey, all, fields);
    PostgresResults wanted = { 0 };
    FOR_EACH (field, fields) {
        const PostgresResult *found = result_named(all, field->name);
        if (!found)
            fail(THERE_IS_NO_COLUMN, "PostgreSQL's %s has no column `%.*s`", target->name.data, STR_ARG(field->name));
        LIST_ADD(arena, &wanted, *found);
    }
    return fields.count ? wanted : all;
}

static const Str *ask_facts(const Survey *survey, PostgresResults results)
{
    Buffer sql = { survey->context->arena };
    buffer_add_text(&sql, "WITH RECURSIVE listed (place, type, relation, number) AS (VALUES ");
    for (u32 i = 0; i < results.count; i++)
        buffer_printf(&sql, "%s(%u, %u::oid, %u::oid, %d)", i ? ", " : "", i, results.items[i].type_id,
                      results.items[i].table_id, results.items[i].number);
    buffer_printf(&sql, ")%s", catalog_query);
    PostgresCells cells = postgres_ask(survey->link, buffer_finish(&sql));
    if (cells.count != results.count * FACT_COUNT)
        fail(INCORRECT_DATA, "PostgreSQL's catalog does not describe %s", survey->table->target->name.data);
    return cells.items;
}

const PostgresTable *postgres_table(Context *context, const PostgresTarget *target, Fields fields)
{
    Arena *arena = arena_child(context->arena);
    PostgresTable *table = ARENA_NEW(context->shared, PostgresTable, target, target->source);
    Survey survey = { context, postgres_begin(context, arena, &target->server, POSTGRES_READ_ONLY), table };
    PostgresResults results = wanted_results(&survey, fields);
    const Str *facts = ask_facts(&survey, results);
    table->is_utf8 = is_true(facts[FACT_IS_UTF8]);
    table->takes_copy = is_true(facts[FACT_TAKES_COPY]);
    for (u32 i = 0; i < results.count; i++, facts += FACT_COUNT)
        LIST_ADD(context->shared, &table->columns,
                 make_column(&survey, &results.items[i], facts, fields.count ? fields.items[i].type : NULL));
    postgres_end_reading(survey.link);
    arena_destroy(arena);
    return table;
}

Str postgres_column_list(Arena *arena, PostgresColumns columns)
{
    Buffer list = { arena };
    FOR_EACH (column, columns)
        buffer_printf(&list, "%s%s", list.size ? ", " : "", column->quoted_name.data);
    return buffer_finish(&list);
}

void postgres_hold_columns(Context *context, PostgresLink *link, const PostgresTable *table, PostgresColumns columns)
{
    Str sql = str_format(context->arena, "SELECT %s FROM %s", postgres_column_list(context->arena, columns).data,
                         table->source.data);
    PostgresResults now = postgres_describe(link, sql);
    for (u32 i = 0; i < columns.count; i++) {
        const PostgresColumn *column = &columns.items[i];
        if (i >= now.count || now.items[i].type_id != column->type_id || now.items[i].modifier != column->modifier)
            fail(TYPE_MISMATCH, "The column %s of PostgreSQL's %s changed its type while the query ran",
                 column->quoted_name.data, table->target->name.data);
    }
}
