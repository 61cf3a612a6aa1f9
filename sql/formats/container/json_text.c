#include "sql/formats/container/json_text.h"

#include "sql/formats/value/json_parser.h"
#include "sql/functions/open/dynamic.h"

typedef struct {
    Sink sink;
    Sink *inner;
    Fields given;
    Fields written;
} TextSink;

typedef struct {
    Context *context;
    const TextSink *sink;
    void *inner;
} TextState;

#define JSON_TEXT_ALIAS "JSON text"

bool type_is_json_text(const Type *type)
{
    return type->alias && strcmp(type->alias, JSON_TEXT_ALIAS) == 0;
}

static const Type *with_text(Arena *arena, const Type *type)
{
    if (type->id == TYPE_DYNAMIC)
        return type_nullable(arena, type_of(TYPE_STRING));
    if (type->id == TYPE_JSON)
        return type_aliased(arena, type_with_flags(arena, type_of(TYPE_STRING), type->nullable, false),
                            JSON_TEXT_ALIAS);
    if (!type_holds_open(type))
        return type;
    Type *copy = arena_copy(arena, type, sizeof *type);
    const Type **children = ARENA_ARRAY(arena, const Type *, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        children[i] = with_text(arena, type->children[i]);
    copy->children = children;
    copy->alias = NULL;
    return copy;
}

static const Vector *as_text(Arena *arena, const Settings *settings, const Vector *vector, const Type *from,
                             const Type *to)
{
    if (from == to)
        return vector;
    const Vector *flat = vector_flatten(arena, vector);
    Vector *out = vector_over(arena, to, flat->data, flat->nulls, flat->rows);
    for (u32 i = 0; i < to->child_count; i++)
        out->children[i] = as_text(arena, settings, flat->children[i], from->children[i], to->children[i]);
    if (type_is_open(from))
        out->data = text_write_all(arena, text_writer(arena, settings, from, TEXT_JSON), flat);
    if (from->id == TYPE_DYNAMIC) {
        out->nulls = ARENA_ARRAY(arena, u8, flat->rows);
        for (u32 row = 0; row < flat->rows; row++)
            out->nulls[row] = !vector_str(flat, row).size;
    }
    return out;
}

static void *open_state(Context *context, Sink *sink)
{
    const TextSink *self = (const TextSink *)sink;
    return ARENA_NEW(context->arena, TextState, context, self, self->inner->open(context, self->inner));
}

static void write_block(void *data, Pipe *pipe, const Block *block)
{
    const TextState *state = data;
    const TextSink *sink = state->sink;
    Block texts = block_new(pipe_arena(pipe), block->count, block->rows);
    for (u32 i = 0; i < block->count; i++) {
        texts.columns[i] = as_text(pipe_arena(pipe), state->context->settings, block->columns[i],
                                   sink->given.items[i].type, sink->written.items[i].type);
    }
    sink->inner->write(state->inner, pipe, &texts);
}

static void end_batch(void *data, Pipe *pipe)
{
    const TextState *state = data;
    state->sink->inner->end_batch(state->inner, pipe);
}

static void close_state(void *data)
{
    const TextState *state = data;
    state->sink->inner->close(state->inner);
}

static void finish(Context *context, Sink *sink)
{
    Sink *inner = ((TextSink *)sink)->inner;
    inner->finish(context, inner);
}

Sink *sink_with_json_text(Context *context, const Format *format, Fields fields, Output *output, SinkMaker *make)
{
    Fields given = { 0 }, written = { 0 };
    bool differ = false;
    FOR_EACH (field, fields) {
        LIST_ADD(context->shared, &given, *field);
        LIST_ADD(context->shared, &written, (Field){ field->id, field->name, with_text(context->shared, field->type) });
        differ |= type_holds_open(field->type);
    }
    Sink *inner = make(context, format, written, output);
    Sink outer = { open_state,
                   write_block,
                   inner->end_batch ? end_batch : NULL,
                   inner->close ? close_state : NULL,
                   inner->finish ? finish : NULL,
                   inner->batch_rows };
    return differ ? &ARENA_NEW(context->shared, TextSink, outer, inner, given, written)->sink : inner;
}

const Vector *dynamics_of_json_text(Arena *arena, const Settings *settings, const Vector *texts, const Type *dynamic)
{
    JsonParser *parser = json_parser(arena, settings, type_plain_json(arena));
    Str *values = dynamics_of(arena, texts->type, texts);
    for (u32 row = 0; row < texts->rows; row++) {
        if (!vector_is_null(texts, row))
            json_parse_dynamic(parser, arena, vector_str(texts, row), &values[row]);
    }
    return vector_over(arena, dynamic, values, NULL, texts->rows);
}
