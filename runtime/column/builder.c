#include "runtime/column/builder.h"

#include "runtime/base/error.h"
#include "runtime/column/wide.h"

Builder builder_start(Arena *arena, const Type *type, u32 expected_rows)
{
    Builder builder = { arena, type, .capacity = MAX(expected_rows, 1) };
    builder.data = arena_array(arena, builder.capacity, type->width);
    builder.children = ARENA_ARRAY(arena, Builder, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        builder.children[i] = builder_start(arena, type->children[i], expected_rows);
    return builder;
}

void builder_grow(Builder *builder)
{
    size_t old = builder->capacity;
    size_t capacity = MAX(16, 2 * old);
    if (capacity > UINT32_MAX)
        fail(TOO_LARGE_ARRAY_SIZE, "A column in memory cannot grow past %zu values", old);
    size_t width = builder->type->width;
    builder->data = arena_grow(builder->arena, builder->data, old * width, capacity * width);
    if (builder->nulls) {
        builder->nulls = arena_grow(builder->arena, builder->nulls, old, capacity);
        memset(builder->nulls + old, 0, capacity - old);
    }
    builder->capacity = capacity;
}

void builder_add_str(Builder *builder, Str value)
{
    builder_add_view(builder, (Str){ arena_copy(builder->arena, value.data, value.size), value.size });
}

void builder_add_integer(Builder *builder, u64 value)
{
    ENSURE(builder->type->width <= sizeof value);
    wide_store(builder_add(builder), MIN(builder->type->width, sizeof value), wide_of_i128(value));
}

static void mark_last_null(Builder *builder)
{
    if (!builder->nulls)
        builder->nulls = ARENA_ZEROED(builder->arena, u8, builder->capacity);
    builder->nulls[builder->rows - 1] = 1;
}

void builder_end_array(Builder *builder)
{
    u32 end = builder->children[0].rows;
    *(Span *)builder_add(builder) = (Span){ builder->elements, end - builder->elements };
    builder->elements = end;
}

void builder_add_default(Builder *builder)
{
    const Type *type = builder->type;
    if (type->layout == LAYOUT_ARRAY) {
        for (u32 i = 0; i < type->length; i++)
            builder_add_default(builder->children);
        builder_end_array(builder);
    } else if (type->layout == LAYOUT_STRING) {
        builder_add_view(builder, (Str){ arena_zeroed(builder->arena, type->length, 1), type->length });
    } else if (type->id == TYPE_ENUM && type->length) {
        builder_add_integer(builder, type->members[0].value);
    } else {
        memset(builder_add(builder), 0, type->width);
        for (u32 i = 0; i < type->child_count; i++)
            builder_add_default(&builder->children[i]);
    }
    if (type->nullable)
        mark_last_null(builder);
}

void builder_add_row(Builder *builder, const Vector *source, u32 row)
{
    const Type *type = builder->type;
    source = vector_locate(source, &row);
    if (type->layout == LAYOUT_ARRAY) {
        Span span = vector_span(source, row);
        for (u32 i = 0; i < span.size; i++)
            builder_add_row(builder->children, source->children[0], span.start + i);
        builder_end_array(builder);
    } else {
        memcpy(builder_add(builder), vector_value(source, row), type->width);
        for (u32 i = 0; i < type->child_count; i++)
            builder_add_row(&builder->children[i], source->children[i], row);
    }
    if (source->nulls && source->nulls[row])
        mark_last_null(builder);
}

void builder_truncate(Builder *builder, u32 rows)
{
    bool is_array = builder->type->layout == LAYOUT_ARRAY;
    if (rows < builder->rows) {
        if (builder->nulls)
            memset(builder->nulls + rows, 0, builder->rows - rows);
        if (is_array)
            builder->elements = ((const Span *)builder->data)[rows].start;
        builder->rows = rows;
    }
    for (u32 i = 0; i < builder->type->child_count; i++)
        builder_truncate(&builder->children[i], is_array ? builder->elements : rows);
}

Vector *builder_finish(Builder *builder)
{
    Vector *vector = vector_over(builder->arena, builder->type, builder->data, builder->nulls, builder->rows);
    for (u32 i = 0; i < builder->type->child_count; i++)
        vector->children[i] = builder_finish(&builder->children[i]);
    return vector;
}
