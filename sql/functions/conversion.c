/* What all conversions share: forms, NULLs, rejected rows and nesting. */
#include "sql/functions/conversion.h"

#include "sql/exec/mask.h"
#include "sql/formats/value_text.h"
#include "sql/functions/calendar/clock_times.h"
#include "sql/functions/cast.h"
#include "sql/functions/numeric/variant.h"
#include "sql/functions/open/open.h"

#define LONGEST_QUOTED_VALUE 200

void conversion_reject(Conversion *conversion, u32 row, ErrorCode code, const char *reason)
{
    Arena *arena = conversion->arena;
    if (vector_is_null(conversion->in, row))
        return;
    if (conversion->rules.on_reject == REJECT_FAILS) {
        Str value = text_of_value(arena, conversion->context->settings, conversion->in, row, TEXT_QUOTED);
        fail(code, "Cannot convert %.*s to %s: %s", (int)MIN(value.size, LONGEST_QUOTED_VALUE), value.data,
             type_name(arena, conversion->to), reason);
    }
    if (!conversion->rejected)
        conversion->rejected = ARENA_ZEROED(arena, u8, conversion->rows);
    conversion->rejected[row] = 1;
}

void conversion_reject_marked(Conversion *conversion, u8 *marks, ErrorCode code, const char *reason)
{
    const u8 *nulls = conversion->in->nulls;
    for (size_t row = 0, rows = conversion->rows; nulls && row < rows; row++)
        marks[row] &= !nulls[row];
    const u8 *first = memchr(marks, 1, conversion->rows);
    if (!first)
        return;
    conversion_reject(conversion, first - marks, code, reason);
    conversion->rejected = (u8 *)mask_or(conversion->arena, conversion->rejected, marks, conversion->rows);
}

const Vector *convert_nothing_but_type(Conversion *conversion)
{
    return vector_over(conversion->arena, conversion->to, conversion->in->data, NULL, conversion->rows);
}

static const Vector *convert_to_defaults(Conversion *conversion)
{
    return vector_defaults(conversion->arena, conversion->to, conversion->rows);
}

/* Sets `*rejected` if the child's rows can be rejected without failing. */
static const Vector *convert_child(Conversion *conversion, const Vector *child, const Type *to, const u8 **rejected)
{
    bool marks = conversion->rules.on_reject != REJECT_FAILS;
    *rejected = NULL;
    return convert_vector(conversion->context, conversion->arena,
                          marks ? vector_flatten(conversion->arena, child) : child, to, conversion->rules,
                          marks ? rejected : NULL);
}

static const Vector *convert_arrays(Conversion *conversion)
{
    const Vector *in = conversion->in;
    const Type *element = conversion->to->children[0];
    /* Elements that belong to no row must not fail. */
    if (route_find(conversion->context, conversion->from->children[0], element, conversion->rules).can_fail)
        in = vector_concat(conversion->arena, in->type, &in, 1);
    Vector *out = vector_over(conversion->arena, conversion->to, in->data, NULL, in->rows);
    const u8 *rejected;
    out->children[0] = convert_child(conversion, in->children[0], element, &rejected);
    for (u32 row = 0; rejected && row < in->rows; row++) {
        Span span = vector_span(in, row);
        if (memchr(rejected + span.start, 1, span.size))
            conversion_reject(conversion, row, CANNOT_CONVERT_TYPE, "an element does not fit");
    }
    return out;
}

static const Vector *convert_arrays_to_qbits(Conversion *conversion)
{
    const Vector *in = conversion->in;
    u32 length = conversion->to->length;
    for (u32 row = 0; row < in->rows; row++) {
        u32 size = vector_span(in, row).size;
        if (size != length)
            fail(SIZES_OF_ARRAYS_DONT_MATCH, "An array of %u elements cannot become %s", size,
                 type_name(conversion->arena, conversion->to));
    }
    return convert_arrays(conversion);
}

/* Named tuples that share a name match by name, and others by position. -1 if `from` has no such field. */
static i64 source_field(const Type *from, const Type *to, u32 field)
{
    bool by_name = false;
    for (u32 i = 0; from->child_names && to->child_names && i < from->child_count; i++) {
        if (str_equal(from->child_names[i], to->child_names[field]))
            return i;
        for (u32 j = 0; j < to->child_count; j++)
            by_name = by_name || str_equal(from->child_names[i], to->child_names[j]);
    }
    if (!by_name && from->child_count != to->child_count)
        fail(TYPE_MISMATCH, "Cannot convert a tuple of %u fields to one of %u", from->child_count, to->child_count);
    return by_name ? -1 : (i64)field;
}

static const Vector *convert_tuples(Conversion *conversion)
{
    const Type *to = conversion->to;
    Vector *out = vector_new(conversion->arena, to, conversion->rows);
    for (u32 i = 0; i < to->child_count; i++) {
        i64 field = source_field(conversion->from, to, i);
        const u8 *rejected = NULL;
        out->children[i] = field < 0
                               ? vector_defaults(conversion->arena, to->children[i], conversion->rows)
                               : convert_child(conversion, conversion->in->children[field], to->children[i], &rejected);
        for (u32 row = 0; rejected && row < conversion->rows; row++) {
            if (rejected[row])
                conversion_reject(conversion, row, CANNOT_CONVERT_TYPE, "a field does not fit");
        }
    }
    return out;
}

static bool is_pair_of_arrays(const Type *type)
{
    return type->id == TYPE_TUPLE && type->child_count == 2 && type->children[0]->id == TYPE_ARRAY &&
           type->children[1]->id == TYPE_ARRAY;
}

/* From (keys, values). */
static const Vector *convert_pairs_to_map(Conversion *conversion)
{
    Arena *arena = conversion->arena;
    const Vector *keys = vector_concat(arena, conversion->from->children[0], &conversion->in->children[0], 1);
    const Vector *values = vector_concat(arena, conversion->from->children[1], &conversion->in->children[1], 1);
    if (memcmp(keys->data, values->data, conversion->rows * sizeof(Span)) != 0)
        fail(TYPE_MISMATCH, "A map needs as many values as keys");
    const Type *type = type_map(arena, keys->type->children[0], values->type->children[0]);
    Vector *pairs = vector_new(arena, type->children[0], keys->children[0]->rows);
    pairs->children[0] = keys->children[0];
    pairs->children[1] = values->children[0];
    Vector *maps = vector_over(arena, type, keys->data, NULL, conversion->rows);
    maps->children[0] = pairs;
    conversion->in = maps;
    conversion->from = type;
    return convert_arrays(conversion);
}

static Route route_between_nested(Context *context, const Type *from, const Type *to, CastRules rules)
{
    Route route = { to->layout == LAYOUT_ARRAY ? convert_arrays : convert_tuples };
    for (u32 i = 0; i < to->child_count; i++) {
        i64 field = to->layout == LAYOUT_ARRAY ? 0 : source_field(from, to, i);
        if (field >= 0)
            route.can_fail |= route_find(context, from->children[field], to->children[i], rules).can_fail;
    }
    return route;
}

static Route route_to_qbit(Context *context, const Type *from, const Type *to, CastRules rules)
{
    if (from->id == TYPE_MAP || (from->id == TYPE_QBIT && from->length != to->length))
        return (Route){ 0 };
    Route elements = route_between_nested(context, from, to, rules);
    return from->id == TYPE_QBIT ? elements : (Route){ convert_arrays_to_qbits, .can_fail = true };
}

static Route route_of_values(Context *context, const Type *from, const Type *to, CastRules rules)
{
    if (from->id == TYPE_NOTHING)
        return (Route){ convert_to_defaults };
    Route open = route_with_open_types(context, from, to);
    if (open.convert)
        return open;
    if (from->id == TYPE_VARIANT || to->id == TYPE_VARIANT)
        return route_with_variant(context, from, to);
    if (from->layout == LAYOUT_ARRAY && to->id == TYPE_QBIT)
        return route_to_qbit(context, from, to, rules);
    if (to->id == TYPE_MAP && from->id == TYPE_ARRAY && type_is_nullable_tuple(from->children[0]))
        return (Route){ 0 };
    if (from->layout >= LAYOUT_ARRAY && from->layout == to->layout)
        return route_between_nested(context, from, to, rules);
    if (to->id == TYPE_MAP && is_pair_of_arrays(from))
        return (Route){ convert_pairs_to_map, .can_fail = true };
    Type same_flags = *from;
    same_flags.nullable = to->nullable;
    same_flags.low_cardinality = to->low_cardinality;
    if (type_equal(&same_flags, to))
        return (Route){ convert_nothing_but_type, .monotonic = true };
    /* A state's bytes are checked when they are read. */
    if (from->id == TYPE_STATE || to->id == TYPE_STATE) {
        bool same_form = from->id == to->id && str_equal(from->state->form, to->state->form);
        return (Route){ same_form || from->id == TYPE_STRING || to->id == TYPE_STRING ? convert_nothing_but_type
                                                                                      : NULL };
    }
    if (type_is_string(from) || type_is_string(to))
        return route_with_text(from, to);
    if (type_is_time(from) || type_is_time(to))
        return route_with_clock_time(context, from, to, rules);
    return type_is_temporal(to) ? route_to_time(context, from, to, rules) : route_to_number(from, to, rules);
}

static ErrorCode refusal_code(const Type *from, const Type *to)
{
    if (to->id == TYPE_STATE)
        return CANNOT_CONVERT_TYPE;
    if (to->layout >= LAYOUT_ARRAY || to->id == TYPE_JSON)
        return TYPE_MISMATCH;
    if (from->layout >= LAYOUT_ARRAY)
        return ILLEGAL_TYPE_OF_ARGUMENT;
    if (from->id == TYPE_DECIMAL || to->id == TYPE_DECIMAL)
        return ILLEGAL_COLUMN;
    return to->id == TYPE_ENUM || to->id == TYPE_NOTHING ? CANNOT_CONVERT_TYPE : NOT_IMPLEMENTED;
}

Route route_find(Context *context, const Type *from, const Type *to, CastRules rules)
{
    Route route = route_of_values(context, from, to, rules);
    if (!route.convert)
        fail(refusal_code(from, to), "Cannot convert %s to %s", type_name(context->arena, from),
             type_name(context->arena, to));
    if (from->nullable && !to->nullable && !type_has_own_null(to)) {
        route.can_fail |= !rules.null_to_default;
        route.monotonic = false;
    }
    return route;
}

static const Vector *convert_flat(Conversion *conversion, Route route)
{
    Arena *arena = conversion->arena;
    const Type *to = conversion->to;
    CastRules rules = conversion->rules;
    const u8 *nulls = type_has_own_null(to) ? NULL : conversion->in->nulls;
    if (nulls && !to->nullable && !memchr(nulls, 1, conversion->rows))
        nulls = NULL;
    if (nulls && !to->nullable && !rules.null_to_default && rules.on_reject == REJECT_FAILS)
        fail(conversion->from->id == TYPE_NOTHING ? CANNOT_CONVERT_TYPE : CANNOT_INSERT_NULL_IN_ORDINARY_COLUMN,
             "Cannot convert NULL to %s, which is not Nullable", type_name(arena, to));

    /* A conversion of the fields does not know which tuples are NULL. */
    if (route.can_fail && type_is_nullable_tuple(conversion->from))
        conversion->in = vector_cover_nulls(arena, conversion->in);
    const Vector *values = conversion->in ? route.convert(conversion) : convert_to_defaults(conversion);
    if (to->nullable && conversion->rules.on_reject == REJECT_TO_NULL)
        nulls = mask_or(arena, nulls, conversion->rejected, conversion->rows);
    if (rules.lossless || rules.on_reject == REJECT_TO_NULL)
        conversion->rejected = (u8 *)mask_or(arena, conversion->rejected, to->nullable ? NULL : nulls, values->rows);
    if (!nulls)
        return values;
    if (!to->nullable)
        return vector_with_defaults(arena, values, nulls);
    return vector_with_nulls(arena, values, to, nulls);
}

const Vector *convert_vector(Context *context, Arena *arena, const Vector *vector, const Type *to, CastRules rules,
                             const u8 **rejected)
{
    Route route = route_find(context, vector->type, to, rules);
    if (route.convert == convert_nothing_but_type && !route.can_fail && to->nullable >= vector->type->nullable)
        return vector_retype(arena, vector, to);
    if (vector->rows == 0)
        return vector_defaults(arena, to, 0);
    if (vector->form == VECTOR_CONSTANT)
        return vector_repeat(arena, convert_vector(context, arena, vector->entries, to, rules, NULL), 0, vector->rows);
    if (vector->form == VECTOR_DICTIONARY) {
        vector = route.can_fail ? vector_prune_entries(arena, vector) : vector;
        const Vector *entries = convert_vector(context, arena, vector->entries, to, rules, NULL);
        return vector_dictionary(arena, entries, vector->codes, vector->rows);
    }
    Conversion conversion = { context, arena, rules, vector, vector->type, to, vector->rows };
    const Vector *out = convert_flat(&conversion, route);
    if (rejected)
        *rejected = conversion.rejected;
    return out;
}

const Vector *vector_cast_fitting(Context *context, Arena *arena, const Vector *vector, const Type *type)
{
    CastRules rules = { .exact = true, .lossless = true, .on_reject = REJECT_TO_NULL };
    const u8 *rejected = NULL;
    const Vector *values = convert_vector(context, arena, vector_flatten(arena, vector), type, rules, &rejected);
    values = vector_flatten(arena, values);
    const u8 *left_out = mask_or(arena, rejected, values->nulls, values->rows);
    if (!left_out)
        return values;
    u32 *kept = ARENA_ARRAY(arena, u32, values->rows);
    u32 count = 0;
    for (u32 row = 0; row < values->rows; row++) {
        kept[count] = row;
        count += !left_out[row];
    }
    return vector_gather(arena, values, kept, count);
}
