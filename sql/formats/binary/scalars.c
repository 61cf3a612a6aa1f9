#include "sql/formats/binary/scalars.h"

#include <math.h>

#include "sql/formats/value_text.h"
#include "sql/functions/number.h"

bool scalar_add_real(Builder *builder, f64 value)
{
    if (builder->type->layout == LAYOUT_F64)
        *(f64 *)builder_add(builder) = value;
    else if (builder->type->layout == LAYOUT_F32 && isinf((f32)value) == isinf(value))
        *(f32 *)builder_add(builder) = (f32)value;
    else
        return false;
    if (builder->type->id == TYPE_BFLOAT16)
        ((u32 *)builder->data)[builder->rows - 1] &= 0xffff0000;
    return true;
}

bool scalar_add_integer(Builder *builder, i128 value)
{
    const Type *type = builder->type;
    if (type_is_float(type))
        return scalar_add_real(builder, (f64)value);
    if (!layout_is_native_integer(type->layout) || type->id == TYPE_NOTHING)
        return false;
    i128 greatest = type->id == TYPE_BOOL ? 1 : type_greatest(type);
    if (value < type_least(type) || value > greatest || (type->id == TYPE_ENUM && !text_enum_member(type, (i32)value)))
        return false;
    builder_add_integer(builder, (u64)value);
    return true;
}
