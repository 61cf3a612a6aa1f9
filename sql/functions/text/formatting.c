/* Rows, queries and shapes as text. */
#include <math.h>

#include "sql/formats/write/single_row.h"
#include "sql/functions/text/signature.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"

enum { ONE_LINE = FAMILY_FLAG };

/* A format that writes row after row. `write` takes what its sink's open() gives. */
typedef struct {
    Sink *sink;
    RowWrite *write;
} RowFormat;

static Str formatted_row(const Batch *batch, u32 row, Buffer *out)
{
    size_t start = out->size;
    ((const RowFormat *)batch->call->data)->write(batch->state, out, batch->arguments + 1, row);
    if (call_has(batch->call, ONE_LINE) && out->size > start && out->data[out->size - 1] == '\n')
        out->size--;
    return WRITTEN;
}
STRING_KERNEL(formatted_row)

static void *open_row_writer(Context *context, Arena *arena, const Call *call)
{
    Sink *sink = ((const RowFormat *)call->data)->sink;
    return sink->open(context, sink);
}

/* Analysis has put the values' names after them. */
static void bind_row(Context *context, Call *call)
{
    call_expect(context, call, 0, call_constant(call, 0) && call->types[0]->id == TYPE_STRING, "a format's name");
    const Format *format = format_find(context, call_constant_str(context, call, 0));
    RowFormat *rows = ARENA_NEW(context->shared, RowFormat, .write = row_write_of(format));
    if (!rows->write)
        fail(BAD_ARGUMENTS, "%s needs a format that writes row after row, not %s", call->function->name, format->name);
    u32 count = call->count / 2;
    Fields fields = { 0 };
    for (u32 i = 0; i < count; i++) {
        Field field = { i, call_constant_str(context, call, 1 + count + i), call->written[1 + i]->type };
        LIST_ADD(context->shared, &fields, field);
    }
    call->count = 1 + count;
    rows->sink = format->write(context, format, fields, NULL);
    call->data = rows;
    call->open = open_row_writer;
    call->result = type_of(TYPE_STRING);
    call->takes_constants = true;
    call->costly = true;
}

typedef struct {
    Arena *arena;
    Str text;
    const Statement *statement;
} Parsing;

static void parse(void *data)
{
    Parsing *parsing = data;
    parsing->statement = parse_statement(parsing->arena, parsing->text);
}

static void write_statement(Buffer *out, const Statement *statement, PrintStyle style)
{
    if (statement->format.size && !str_ends_with(statement->text, statement->format))
        fail(NOT_IMPLEMENTED, "A query with a clause after FORMAT cannot be formatted");
    if (statement->kind == STATEMENT_SELECT)
        print_select(out, statement->select, style);
    else if (statement->kind >= STATEMENT_CREATE_TABLE && statement->kind <= STATEMENT_CREATE_FUNCTION)
        print_create(out, statement, style);
    else
        fail(NOT_IMPLEMENTED, "Only SELECT and CREATE statements can be formatted");
    if (statement->format.size)
        buffer_printf(out, "%cFORMAT %.*s", style == PRINT_INDENTED ? '\n' : ' ', STR_ARG(statement->format));
}

static const Vector *run_format_query(const Batch *batch)
{
    Builder texts = builder_start(batch->arena, batch->call->result, batch->rows);
    Arena *scratch = arena_child(batch->arena);
    for (u32 row = 0; row < batch->rows; row++) {
        context_check(batch->context);
        arena_reset(scratch);
        Parsing parsing = { scratch, argument_str(batch, 0, row) };
        Error error;
        if (guard(parse, &parsing, &error)) {
            Buffer out = { scratch };
            write_statement(&out, parsing.statement, call_has(batch->call, ONE_LINE) ? PRINT_ONE_LINE : PRINT_INDENTED);
            builder_add_str(&texts, buffer_finish(&out));
        } else if (call_has(batch->call, OR_NULL) && error.code != MEMORY_LIMIT_EXCEEDED &&
                   error.code != NOT_IMPLEMENTED) {
            builder_add_default(&texts);
        } else {
            fail_with(&error);
        }
    }
    return builder_finish(&texts);
}

typedef struct {
    const char *keyword;
    u32 depth; /* of the arrays around the points */
    bool is_ring;
    bool closes_rings;
} Geometry;

static f64 coordinate(const Vector *points, u32 row, u32 axis)
{
    points = vector_locate(points, &row);
    f64 value = vector_f64(points->children[axis], row);
    if (!isfinite(value))
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "A point's coordinates must be finite");
    return value;
}

static bool points_differ(const Vector *points, u32 a, u32 b)
{
    return coordinate(points, a, 0) != coordinate(points, b, 0) || coordinate(points, a, 1) != coordinate(points, b, 1);
}

static bool has_points(const Vector *shapes, u32 row, u32 depth)
{
    bool found = depth == 0;
    for (u32 i = 0; !found && i < vector_span(shapes, row).size; i++)
        found = has_points(array_elements(shapes), vector_span(shapes, row).start + i, depth - 1);
    return found;
}

static void write_shape(Buffer *out, const Vector *shapes, u32 row, u32 depth, bool closes_rings)
{
    if (depth == 0) {
        buffer_printf(out, "%g %g", coordinate(shapes, row, 0), coordinate(shapes, row, 1));
        return;
    }
    Span span = vector_span(shapes, row);
    const Vector *parts = array_elements(shapes);
    if (closes_rings && depth == 2 && !has_points(shapes, row, depth))
        span.size = 0;
    bool repeats_first =
        closes_rings && depth == 1 && span.size && points_differ(parts, span.start, span.start + span.size - 1);
    buffer_add_byte(out, '(');
    for (u32 i = 0; i < span.size + repeats_first; i++) {
        buffer_add(out, ",", i > 0);
        write_shape(out, parts, span.start + i % span.size, depth - 1, closes_rings);
    }
    buffer_add_byte(out, ')');
}

static Str well_known_text(const Batch *batch, u32 row, Buffer *out)
{
    const Geometry *geometry = batch->call->data;
    bool encloses = geometry->depth == 0 || (geometry->is_ring && vector_span(batch->arguments[0], row).size);
    buffer_add_text(out, geometry->keyword);
    buffer_add(out, "(", encloses);
    write_shape(out, batch->arguments[0], row, geometry->depth, geometry->closes_rings);
    buffer_add(out, ")", encloses);
    return WRITTEN;
}
STRING_KERNEL(well_known_text)

static void bind_well_known_text(Context *context, Call *call)
{
    static const Geometry areas[] = {
        { "POINT", 0 }, { "POLYGON", 1, true }, { "POLYGON", 2, false, true }, { "MULTIPOLYGON", 3, false, true }
    };
    static const Geometry lines[] = { { "LINESTRING", 1 }, { "MULTILINESTRING", 2 } };
    const Type *type = call->written[0]->type, *point = type;
    u32 depth = 0;
    for (; point->id == TYPE_ARRAY && depth < 3; depth++)
        point = point->children[0];
    bool suits = point->id == TYPE_TUPLE && point->child_count == 2;
    for (u32 i = 0; suits && i < 2; i++)
        suits = type_equal(point->children[i], type_of(TYPE_FLOAT64));
    if (!suits)
        fail(BAD_ARGUMENTS, "%s is not a type of geometry", type_name(context->arena, type));
    bool is_line = type->alias && (!strcmp(type->alias, "LineString") || !strcmp(type->alias, "MultiLineString"));
    call->data = is_line ? &lines[depth - 1] : &areas[depth];
    call->result = type_of(TYPE_STRING);
    call->can_fail = true;
    call->costly = true;
}

// clang-format off
#define FORMAT_QUERY(name, flags, its_doc, sql, result)                                       \
    { name, 1, 1, bind_text, run_format_query, SIGNATURE("s", TYPE_STRING, CAN_FAIL | (flags)), \
      .doc = its_doc, .example = { name "('" sql "')", result } }

const Function formatting_functions[] = {
    { "formatRow", 2, ANY_COUNT, bind_row, run_formatted_row, SIGNATURE("c*", TYPE_STRING), .takes_nulls = true,
      .doc = "Values as one row of the named format.", .example = { "formatRow('CSV', 1, 2)", "1,2\\n" } },
    { "formatRowNoNewline", 2, ANY_COUNT, bind_row, run_formatted_row, SIGNATURE("c*", TYPE_STRING, ONE_LINE),
      .takes_nulls = true, .doc = "As formatRow, without the last line feed.",
      .example = { "formatRowNoNewline('JSONEachRow', 1 AS a)", "{\"a\":1}" } },
    FORMAT_QUERY("formatQuery", 0, "A SELECT or CREATE statement, laid out on several lines.",
                 "select a from t", "SELECT a\\nFROM t"),
    FORMAT_QUERY("formatQueryOrNull", OR_NULL, "As formatQuery, but NULL for bad syntax.", "select (", "\\N"),
    FORMAT_QUERY("formatQuerySingleLine", ONE_LINE, "A SELECT or CREATE statement, laid out on one line.",
                 "select a from t", "SELECT a FROM t"),
    FORMAT_QUERY("formatQuerySingleLineOrNull", ONE_LINE | OR_NULL,
                 "As formatQuerySingleLine, but NULL for bad syntax.", "select (", "\\N"),
    { "wkt", 1, 1, bind_well_known_text, run_well_known_text,
      .doc = "A shape as Well-Known Text, to six digits.", .example = { "wkt((1.5, 2.))", "POINT(1.5 2)" } },
    { 0 },
};
// clang-format on
