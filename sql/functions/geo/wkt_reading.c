/* Reads shapes from well-known text. */
#include "runtime/column/builder.h"
#include "sql/analysis/analyze.h"
#include "sql/formats/value/float_text.h"
#include "sql/functions/geo/shapes.h"
#include "sql/functions/text/characters.h"

typedef struct {
    const char *keyword;
    const char *type;
    bool is_enclosed; /* its text has one more pair of parentheses than its type has arrays */
} Form;

typedef struct {
    const Batch *batch;
    Str whole;
    Str rest;
} Reader;

static void expect(const Reader *reader, bool holds, const char *what)
{
    if (!holds)
        fail(CANNOT_PARSE_TEXT, "%s expected %s at position %zu of '%.*s'", reader->batch->call->function->name, what,
             reader->whole.size - reader->rest.size + 1, STR_ARG(reader->whole));
}

static void skip(Reader *reader, size_t size)
{
    while (size < reader->rest.size && ascii_is_space(reader->rest.data[size]))
        size++;
    reader->rest = str_slice(reader->rest, size, reader->rest.size - size);
}

static bool take(Reader *reader, const char *word)
{
    size_t size = strlen(word);
    bool is_there =
        reader->rest.size >= size && str_equal_ignoring_case(str_slice(reader->rest, 0, size), str_of(word));
    if (is_there)
        skip(reader, size);
    return is_there;
}

static f64 read_number(Reader *reader)
{
    const char *start = reader->rest.data;
    f64 value = 0;
    bool is_out_of_range = false;
    size_t size = float_read_f64(start, start + reader->rest.size, &value, &is_out_of_range) - start;
    expect(reader, size && !is_out_of_range, "a number");
    skip(reader, size);
    return value;
}

static void read_shape(Reader *reader, Builder *out)
{
    if (out->type->id == TYPE_TUPLE) {
        builder_add(out);
        *(f64 *)builder_add(&out->children[0]) = read_number(reader);
        *(f64 *)builder_add(&out->children[1]) = read_number(reader);
        return;
    }
    expect(reader, take(reader, "("), "(");
    if (!take(reader, ")")) {
        do
            read_shape(reader, out->children);
        while (take(reader, ","));
        expect(reader, take(reader, ")"), ", or )");
    }
    builder_end_array(out);
}

static void read_text(Reader *reader, const Form *form, Builder *out)
{
    skip(reader, 0);
    expect(reader, take(reader, form->keyword), form->keyword);
    if (out->type->id == TYPE_ARRAY && take(reader, "EMPTY")) {
        /* A polygon always has its outer ring. */
        if (!strcmp(form->type, "Polygon"))
            builder_end_array(out->children);
        builder_end_array(out);
    } else {
        expect(reader, !form->is_enclosed || take(reader, "("), "(");
        read_shape(reader, out);
        expect(reader, !form->is_enclosed || take(reader, ")"), ")");
    }
    expect(reader, !reader->rest.size, "the end");
}

static const Vector *run_read(const Batch *batch)
{
    Builder out = builder_start(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Str text = vector_str(batch->arguments[0], row);
        read_text(&(Reader){ batch, text, text }, batch->call->data, &out);
    }
    return builder_finish(&out);
}

static void bind_read(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_STRING, "a String");
    call->result = type_parse(context->shared, str_of(((const Form *)call->data)->type));
    call->can_fail = true;
}

// clang-format off
#define READ(type, keyword, is_enclosed, text, result)                                                 \
    { "readWKT" type, 1, 1, bind_read, run_read, &(const Form){ keyword, type, is_enclosed },          \
      .doc = "The " type " that well-known text describes.",                                           \
      .example = { "readWKT" type "('" keyword text "')", result } }

const Function wkt_reading_functions[] = {
    READ("Point", "POINT", true, "(1 2)", "(1,2)"),
    READ("LineString", "LINESTRING", false, "(1 2, 3 4)", "[(1,2),(3,4)]"),
    READ("MultiLineString", "MULTILINESTRING", false, "((1 2, 3 4))", "[[(1,2),(3,4)]]"),
    READ("Ring", "POLYGON", true, "((0 0, 0 1, 1 0))", "[(0,0),(0,1),(1,0)]"),
    READ("Polygon", "POLYGON", false, "((0 0, 0 1, 1 0))", "[[(0,0),(0,1),(1,0)]]"),
    READ("MultiPolygon", "MULTIPOLYGON", false, "(((0 0, 0 1, 1 0)))", "[[[(0,0),(0,1),(1,0)]]]"),
    { 0 },
};
// clang-format on
