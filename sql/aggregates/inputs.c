#include "sql/aggregates/inputs.h"

#include "runtime/base/city_hash.h"
#include "runtime/column/row_binary.h"
#include "runtime/column/selection.h"
#include "sql/functions/loops.h"
#include "sql/functions/number.h"

#define SIGN_BIT ((u64)1 << 63)

#define TEMPLATE "sql/aggregates/inputs.inc"
#include "runtime/column/each_number.h"

const f64 *units_of(Arena *arena, const Vector *values)
{
    const Vector *flat = vector_flatten(arena, values);
    Layout layout = flat->type->layout;
    if (layout == LAYOUT_F64)
        return flat->data;
    f64 *units = ARENA_ARRAY(arena, f64, flat->rows);
    if (layout < NATIVE_LAYOUTS) {
        numbers_convert(units, LAYOUT_F64, flat->data, layout, flat->rows);
    } else if (layout == LAYOUT_I128) {
        for (u32 row = 0; row < flat->rows; row++) {
            i128 value;
            memcpy(&value, (const u8 *)flat->data + row * sizeof value, sizeof value);
            units[row] = (f64)value;
        }
    } else {
        for (u32 row = 0; row < flat->rows; row++)
            units[row] = wide_to_f64(vector_wide(flat, row), layout_is_signed_integer(layout));
    }
    return units;
}

const f64 *reals_of(Arena *arena, const Vector *values)
{
    f64 *units = (f64 *)units_of(arena, values);
    f64 scale = pow(10, values->type->scale);
    bool is_scaled = values->type->id == TYPE_DECIMAL || values->type->id == TYPE_DATETIME64;
    for (u32 row = 0; is_scaled && row < values->rows; row++)
        units[row] /= scale;
    return units;
}

Vector *vector_of_units(Arena *arena, const Type *type, const f64 *units, u32 count)
{
    Vector *result = vector_new(arena, type, count);
    for (size_t i = 0; i < type->child_count; i++)
        result->children[i] = vector_of_units(arena, type->children[i], units + i * count, count);
    for (u32 i = 0; type->child_count == 0 && i < count; i++) {
        if (type->layout == LAYOUT_F64)
            ((f64 *)result->data)[i] = units[i];
        else if (type->layout == LAYOUT_F32)
            ((f32 *)result->data)[i] = (f32)units[i];
        else if (type->width == sizeof(u64) && units[i] == (f64)type_greatest(type)) /* which rounds past it */
            vector_set_wide(result, i, wide_of_i128(type_greatest(type)));
        else
            vector_set_wide(result, i, wide_of_f64(isfinite(units[i]) ? units[i] : 0));
    }
    return result;
}

const u64 *words_of(Arena *arena, const Vector *values)
{
    static void (*const kernels[])(u64 *, const void *, size_t) = PER_NUMBER(to_words);
    const Vector *flat = vector_flatten(arena, values);
    if (flat->type->width == sizeof(u64))
        return flat->data;
    u64 *words = ARENA_ARRAY(arena, u64, flat->rows);
    kernels[flat->type->layout](words, flat->data, flat->rows);
    return words;
}

Vector *vector_of_words(Arena *arena, const Type *type, const u64 *words, u32 count)
{
    return states_values(arena, type, (States){ (u8 *)words, sizeof(u64) }, count);
}

static u64 *city_hashes(Arena *arena, const Vector *values)
{
    const Type *type = values->type;
    u64 *hashes = ARENA_ARRAY(arena, u64, values->rows);
    if (values->form == VECTOR_DICTIONARY && values->entries->rows <= values->rows && !type->nullable) {
        gather_values(hashes, city_hashes(arena, values->entries), sizeof(u64), values->codes, values->rows);
        return hashes;
    }
    const Str *encoded = type->layout > LAYOUT_STRING || type->nullable ? values_encode(arena, type, values) : NULL;
    for (u32 row = 0; row < values->rows; row++) {
        hashes[row] = city_hash64(encoded                         ? encoded[row]
                                  : type->layout == LAYOUT_STRING ? vector_str(values, row)
                                                                  : (Str){ vector_value(values, row), type->width });
    }
    return hashes;
}

const u64 *fingerprints_of(Arena *arena, const Vector *const *arguments, u32 count)
{
    if (count == 1 && arguments[0]->type->layout < NATIVE_LAYOUTS)
        return words_of(arena, arguments[0]);
    if (count == 1 && arguments[0]->type->id == TYPE_TUPLE && arguments[0]->type->child_count) {
        count = arguments[0]->type->child_count;
        arguments = vector_flatten(arena, arguments[0])->children;
    }
    u64 *hashes = city_hashes(arena, arguments[0]);
    for (u32 i = 1; i < count; i++) {
        const u64 *next = city_hashes(arena, arguments[i]);
        for (u32 row = 0; row < arguments[0]->rows; row++)
            hashes[row] = city_hash_pair(next[row], hashes[row]);
    }
    return hashes;
}

const u8 *mask_of_numbers(Arena *arena, const Vector *values)
{
    if (!type_is_float(values->type))
        return NULL;
    const f64 *reals = units_of(arena, values);
    u8 *mask = arena_alloc(arena, values->rows);
    for (u32 row = 0; row < values->rows; row++)
        mask[row] = !isnan(reals[row]);
    return mask;
}

void order_keys(u64 *keys, const void *values, u32 count, Layout layout)
{
    static void (*const kernels[])(u64 *, const void *, size_t) = PER_NUMBER(to_keys);
    kernels[layout](keys, values, count);
}

const u64 *order_keys_of(Arena *arena, const Vector *values)
{
    u64 *keys = ARENA_ARRAY(arena, u64, values->rows);
    order_keys(keys, vector_flatten(arena, values)->data, values->rows, values->type->layout);
    return keys;
}

f64 order_key_units(u64 key, Layout layout)
{
    if (!layout_is_float(layout))
        return layout_is_signed_integer(layout) ? (f64)(i64)(key ^ SIGN_BIT) : (f64)key;
    f64 real;
    memcpy(&real, &(u64){ key & SIGN_BIT ? key ^ SIGN_BIT : ~key }, sizeof real);
    return real;
}

u64 order_key_word(u64 key, Layout layout)
{
    if (!layout_is_float(layout))
        return layout_is_signed_integer(layout) ? key ^ SIGN_BIT : key;
    f64 real = order_key_units(key, layout);
    return layout == LAYOUT_F64 ? load_u64(&real) : load_u32(&(f32){ (f32)real });
}

const Vector *vector_of_arrays(Arena *arena, const Type *type, const Span *spans, u32 count, const Vector *elements)
{
    Vector *arrays = vector_over(arena, type, spans, NULL, count);
    arrays->children[0] = elements;
    return arrays;
}

const Vector *vector_of_rows(Arena *arena, const Type *type, u32 count, u32 size, const Vector *elements)
{
    Span *spans = ARENA_ARRAY(arena, Span, count);
    for (u32 i = 0; i < count; i++)
        spans[i] = (Span){ i * size, size };
    return vector_of_arrays(arena, type, spans, count, elements);
}

u32 elements_checked(u64 count)
{
    if (count > UINT32_MAX)
        fail(TOO_LARGE_ARRAY_SIZE, "The arrays of one block have %lu elements", count);
    return count;
}

Vector *states_values(Arena *arena, const Type *type, States states, u32 count)
{
    size_t width = type->width;
    /* Whole words are stored, and a narrow value's is partly overwritten by the next. */
    u8 *values = arena_alloc(arena, count * width + sizeof(u64));
    for (size_t at = 0; at < width; at += sizeof(u64)) {
        for (u32 i = 0; i < count; i++)
            store_u64(values + i * width + at, load_u64((const u8 *)state_at(states, i) + at));
    }
    return vector_over(arena, type, values, NULL, count);
}

const Type *type_named_tuple(Context *context, const char *names, const Type *const *children, u32 count)
{
    Str *split = ARENA_ARRAY(context->arena, Str, count);
    Str rest = str_of(names);
    for (u32 i = 0; i < count; i++)
        split[i] = str_take_until(&rest, ' ');
    return type_tuple(context->shared, children, split, count);
}

static const Vector *parameter(const Signature *signature, u32 index, bool suits(const Type *), const char *wanted)
{
    const Vector *value = signature->parameters.items[index]->value;
    if (!suits(value->type) || vector_is_null(value, 0))
        fail(BAD_ARGUMENTS, "Parameter %u of %s must be %s", index + 1, signature->function->info.name, wanted);
    return value;
}

static bool is_real(const Type *type)
{
    return type_is_number(type) || type->id == TYPE_DECIMAL;
}

f64 parameter_real(const Signature *signature, u32 index, f64 otherwise)
{
    if (index >= signature->parameters.count)
        return otherwise;
    return number_to_f64(number_at(parameter(signature, index, is_real, "a number"), 0));
}

u64 parameter_natural(const Signature *signature, u32 index, u64 otherwise)
{
    if (index >= signature->parameters.count)
        return otherwise;
    Number number = number_at(parameter(signature, index, type_is_integer, "an integer"), 0);
    if (!wide_fits(number.units, number.is_signed, sizeof(u64), false))
        fail(BAD_ARGUMENTS, "Parameter %u of %s is out of range", index + 1, signature->function->info.name);
    return number.units.words[0];
}

Str parameter_text(const Signature *signature, u32 index, const char *otherwise)
{
    if (index >= signature->parameters.count)
        return str_of(otherwise);
    return vector_str(parameter(signature, index, type_is_string, "a string"), 0);
}

void signature_need_parameters(const Signature *signature, u32 least)
{
    if (signature->parameters.count < least)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s needs at least %u parameter%s", signature->function->info.name,
             least, least == 1 ? "" : "s");
}

void signature_expect(Context *context, const Signature *signature, u32 index, bool suits, const char *wanted)
{
    if (!suits)
        signature_refuse(context, signature, index, wanted);
}

void signature_expect_unsigned(Context *context, const Signature *signature, u32 index)
{
    const Type *type = signature->types[index];
    signature_expect(context, signature, index, type_is_integer(type) && type->layout <= LAYOUT_U64,
                     "an unsigned integer");
}

void signature_expect_conditions(Context *context, const Signature *signature, u32 first)
{
    for (u32 i = first; i < signature->count; i++)
        signature_expect(context, signature, i, signature->types[i]->layout == LAYOUT_U8, "a UInt8");
}

void signature_expect_numbers(Context *context, const Signature *signature)
{
    for (u32 i = 0; i < signature->count; i++) {
        const Type *type = signature->types[i];
        signature_expect(context, signature, i, type_is_number(type) || type->id == TYPE_ENUM, "a number");
    }
}
