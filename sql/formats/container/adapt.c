#include "sql/formats/container/adapt.h"

#include "runtime/column/selection.h"
#include "sql/formats/container/json_text.h"
#include "sql/formats/container/values.h"
#include "sql/functions/cast.h"

#define RAW_BYTES_ALIAS "raw bytes"

const Type *type_raw_bytes(Arena *arena, bool nullable)
{
    return type_aliased(arena, type_with_flags(arena, type_of(TYPE_STRING), nullable, false), RAW_BYTES_ALIAS);
}

static bool names_match(Str a, Str b, AdaptRules rules)
{
    return rules.ignores_case ? str_equal_ignoring_case(a, b) : str_equal(a, b);
}

static const Vector *arrays_over(Arena *arena, const Vector *arrays, const Type *type, const Vector *elements)
{
    Vector *result = vector_over(arena, type, arrays->data, NULL, arrays->rows);
    result->children[0] = elements;
    return result;
}

const Vector *adapt_take_part(Arena *arena, const Vector *stored, Str part, AdaptRules rules)
{
    const Type *type = stored->type;
    if (type->layout == LAYOUT_ARRAY) {
        const Vector *arrays = vector_flatten(arena, stored);
        const Vector *elements = adapt_take_part(arena, arrays->children[0], part, rules);
        return elements ? arrays_over(arena, arrays, type_array(arena, elements->type), elements) : NULL;
    }
    for (u32 i = 0; type->child_names && i < type->child_count; i++) {
        size_t size = type->child_names[i].size;
        bool ends_there = size == part.size || (size < part.size && part.data[size] == '.');
        if (!ends_there || !names_match(type->child_names[i], str_slice(part, 0, size), rules))
            continue;
        const Vector *found = vector_field(arena, stored, i);
        if (size < part.size)
            found = adapt_take_part(arena, found, str_slice(part, size + 1, part.size - size - 1), rules);
        if (found)
            return found;
    }
    return NULL;
}

static const Vector *field_named(const Vector *tuples, Str name, u32 likely, AdaptRules rules)
{
    const Type *type = tuples->type;
    for (u32 i = 0; type->child_names && i < type->child_count; i++) {
        u32 child = (likely + i) % type->child_count;
        if (names_match(type->child_names[child], name, rules))
            return tuples->children[child];
    }
    return NULL;
}

/* By name if they have one in common, and otherwise by position. */
static const Vector *adapt_tuples(Context *context, Arena *arena, const Vector *stored, const Type *wanted,
                                  AdaptRules rules)
{
    Vector *result = vector_new(arena, wanted, stored->rows);
    /* A tuple that cannot be NULL takes what the file holds for the fields of one that is. */
    if (wanted->nullable) {
        result->nulls = stored->nulls;
        stored = vector_cover_nulls(arena, stored);
    }
    if (!stored)
        return vector_defaults(arena, wanted, result->rows);
    bool by_name = false;
    for (u32 i = 0; wanted->child_names && i < wanted->child_count; i++) {
        result->children[i] = field_named(stored, wanted->child_names[i], i, rules);
        by_name |= result->children[i] != NULL;
    }
    if (!by_name && stored->type->child_count != wanted->child_count)
        fail(TYPE_MISMATCH, "Cannot read %s as %s", type_name(arena, stored->type), type_name(arena, wanted));
    for (u32 i = 0; i < wanted->child_count; i++) {
        const Vector *child = by_name ? result->children[i] : stored->children[i];
        result->children[i] = child ? adapt(context, arena, child, wanted->children[i], rules)
                                    : vector_defaults(arena, wanted->children[i], stored->rows);
    }
    return result;
}

/* Types of one kind are stored alike. */
static u32 kind_of(const Type *type)
{
    return layout_is_native_integer(type->layout) && type->id != TYPE_DECIMAL ? LAYOUT_U8 : type->layout;
}

/* The wanted alternative that is the same type, or else the only one of its kind that is not stored as itself. */
static u32 counterpart(Arena *arena, const Type *stored, u32 alternative, const Type *wanted)
{
    const Type *type = stored->children[alternative];
    u32 found = variant_alternative(arena, wanted, type);
    u32 candidates = found != 0;
    for (u32 i = 1, is_exact = found; !is_exact && i < wanted->child_count; i++) {
        if (kind_of(wanted->children[i]) == kind_of(type) && !variant_alternative(arena, stored, wanted->children[i])) {
            found = i;
            candidates++;
        }
    }
    if (candidates != 1)
        fail(CANNOT_CONVERT_TYPE, "Cannot read %s as %s", type_name(arena, stored), type_name(arena, wanted));
    return found;
}

static const Vector *adapt_variants(Context *context, Arena *arena, const Vector *stored, const Type *wanted,
                                    AdaptRules rules)
{
    const u8 *chosen = vector_flatten(arena, stored->children[0])->data;
    struct {
        LIST(u32) rows;
        const Vector *values;
        u32 alternative;
        u32 taken;
    } *parts = arena_zeroed(arena, stored->type->child_count, sizeof *parts);
    for (u32 row = 0; row < stored->rows; row++)
        LIST_ADD(arena, &parts[chosen[row]].rows, row);
    for (u32 i = 1; i < stored->type->child_count; i++) {
        parts[i].alternative = counterpart(arena, stored->type, i, wanted);
        const Vector *own = vector_gather(arena, stored->children[i], parts[i].rows.items, parts[i].rows.count);
        parts[i].values = adapt(context, arena, own, wanted->children[parts[i].alternative], rules);
    }
    Builder builder = builder_start(arena, wanted, stored->rows);
    for (u32 row = 0; row < stored->rows; row++) {
        Builder *child = variant_add_row(&builder, parts[chosen[row]].alternative);
        if (chosen[row])
            builder_add_row(child, parts[chosen[row]].values, parts[chosen[row]].taken++);
    }
    return builder_finish(&builder);
}

static const Vector *wide_of_fixed_strings(Arena *arena, const Vector *strings, const Type *type)
{
    Vector *wide = vector_new(arena, type, strings->rows);
    wide->nulls = strings->nulls;
    /* A NULL's string may be shorter, but its padding can be read. */
    for (size_t row = 0; row < strings->rows; row++)
        memcpy((u8 *)wide->data + row * type->width, ((const Str *)strings->data)[row].data, type->width);
    if (type->id != TYPE_DECIMAL)
        wide_swap_bytes(type, wide->data, wide->data, wide->rows);
    return wide;
}

static bool holds_raw_values(const Vector *stored, const Type *wanted)
{
    const char *alias = stored->type->alias;
    bool is_raw = alias && strcmp(alias, RAW_BYTES_ALIAS) == 0;
    for (u32 row = 0; is_raw && row < stored->rows; row++)
        is_raw = vector_str(stored, row).size == wanted->width || vector_is_null(stored, row);
    return is_raw;
}

static bool has_same_bits(const Type *stored, const Type *wanted, AdaptRules rules)
{
    if (!layout_is_native_integer(stored->layout) || !layout_is_native_integer(wanted->layout) ||
        stored->width != wanted->width || stored->id == TYPE_DECIMAL || wanted->id == TYPE_DECIMAL)
        return false;
    if (wanted->id == TYPE_IPV4)
        return type_is_integer(stored);
    if (rules.lacks_unsigned)
        return stored->id >= TYPE_INT8 && stored->id <= TYPE_INT64 && wanted->id <= TYPE_UINT64;
    return rules.keeps_bits && stored->width >= sizeof(u32) && (type_is_integer(stored) || type_is_integer(wanted));
}

/* What a cast would take for another meaning. */
static const Vector *reinterpret(Arena *arena, const Vector *stored, const Type *wanted, AdaptRules rules)
{
    const Type *from = stored->type;
    const Type *to = type_with_flags(arena, wanted, from->nullable, wanted->low_cardinality);
    bool is_wide = wanted->layout >= NATIVE_LAYOUTS && layout_is_fixed(wanted->layout) && wanted->id != TYPE_DECIMAL;
    bool is_fixed = is_wide && from->id == TYPE_FIXED_STRING && from->length == wanted->width;
    if (is_fixed || ((is_wide || wanted->layout == LAYOUT_I256) && holds_raw_values(stored, wanted)))
        return wide_of_fixed_strings(arena, vector_flatten(arena, stored), to);
    if (from->id == TYPE_ENUM && wanted->id == TYPE_ENUM) {
        const Type *text = type_with_flags(arena, type_of(TYPE_STRING), from->nullable, false);
        const Vector *flat = vector_flatten(arena, stored);
        return vector_over(arena, text, enum_names(arena, flat), flat->nulls, flat->rows);
    }
    return has_same_bits(from, wanted, rules) ? vector_retype(arena, stored, to) : stored;
}

const Vector *adapt(Context *context, Arena *arena, const Vector *stored, const Type *wanted, AdaptRules rules)
{
    const Type *type = stored->type;
    if (type_equal(type, wanted))
        return vector_retype(arena, stored, wanted);
    if (wanted->id == TYPE_NOTHING)
        return vector_defaults(arena, wanted, stored->rows);
    if (type->layout == LAYOUT_ARRAY && wanted->layout == LAYOUT_ARRAY && wanted->id != TYPE_QBIT) {
        const Vector *arrays = vector_flatten(arena, stored);
        return arrays_over(arena, arrays, wanted,
                           adapt(context, arena, arrays->children[0], wanted->children[0], rules));
    }
    if (type->id == TYPE_TUPLE && wanted->id == TYPE_TUPLE)
        return adapt_tuples(context, arena, vector_flatten(arena, stored), wanted, rules);
    if (type->id == TYPE_VARIANT && wanted->id == TYPE_VARIANT)
        return adapt_variants(context, arena, vector_flatten(arena, stored), wanted, rules);
    if (type->id == TYPE_STRING && wanted->id == TYPE_DYNAMIC)
        return dynamics_of_json_text(arena, context->settings, stored, wanted);
    if (rules.refuses_nulls && !wanted->nullable && !type_has_own_null(wanted)) {
        const u8 *nulls = vector_nulls(arena, stored);
        if (nulls && count_nonzero(nulls, stored->rows))
            fail(CANNOT_INSERT_NULL_IN_ORDINARY_COLUMN,
                 "Cannot read NULL as %s while input_format_null_as_default is 0", type_name(arena, wanted));
    }
    return vector_cast(context, arena, reinterpret(arena, stored, wanted, rules), wanted, CAST_EXACT);
}

const Vector *adapt_bounds(Context *context, Arena *arena, const Vector *bounds, const Type *wanted)
{
    const Type *type = bounds->type;
    if (type_equal(type_plain(arena, type), type_plain(arena, wanted)))
        return vector_retype(arena, bounds, wanted);
    bool keeps_order = (type_is_integer(type) && type_is_integer(wanted) && wanted->id != TYPE_BOOL) ||
                       (type_is_date(type) && type_is_date(wanted)) ||
                       (type_is_datetime(type) && type_is_datetime(wanted));
    const Vector *fitting = keeps_order ? vector_cast_fitting(context, arena, bounds, wanted) : NULL;
    return fitting && fitting->rows == bounds->rows ? fitting : NULL;
}
