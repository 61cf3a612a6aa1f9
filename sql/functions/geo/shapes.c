#include "sql/functions/geo/shapes.h"

Shapes shapes_of(Arena *arena, const Vector *flat)
{
    const Vector *polygons = vector_flatten(arena, flat->children[0]);
    const Vector *rings = vector_flatten(arena, polygons->children[0]);
    const Vector *points = vector_flatten(arena, rings->children[0]);
    return (Shapes){ polygons->data, rings->data, vector_flatten(arena, points->children[0])->data,
                     vector_flatten(arena, points->children[1])->data };
}

bool type_is_point(const Type *type)
{
    bool suits = type->id == TYPE_TUPLE && type->child_count == 2;
    for (u32 i = 0; suits && i < 2; i++)
        suits = type_is_native_number(type->children[i]) && !type->children[i]->nullable;
    return suits;
}

u32 call_take_shape(Context *context, Call *call, u32 index, u32 deepest)
{
    const Type *coordinates[] = { type_of(TYPE_FLOAT64), type_of(TYPE_FLOAT64) };
    const Type *wanted = type_tuple(context->shared, coordinates, NULL, 2);
    const Type *type = call->types[index];
    u32 depth = 0;
    for (; type->id == TYPE_ARRAY; type = type->children[0], depth++)
        wanted = type_array(context->shared, wanted);
    call_expect(context, call, index, type_is_point(type) && depth >= RING_DEPTH && depth <= deepest,
                "an array of points, of rings or of polygons");
    call_cast_argument(context, call, index, wanted);
    return depth;
}

void call_take_multi_polygons(Context *context, Call *call)
{
    for (u32 i = 0; i < call->count; i++) {
        for (u32 depth = call_take_shape(context, call, i, MULTI_POLYGON_DEPTH); depth < MULTI_POLYGON_DEPTH; depth++)
            call_set_argument(context, call, i, EXPR_CALL_OF(context, "array", call->arguments[i]));
    }
}
