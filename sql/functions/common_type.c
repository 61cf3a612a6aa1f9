/* The narrowest type that holds several others: the type of `if`, of an array's elements and of UNION. */
#include "sql/functions/cast.h"
#include "sql/functions/number.h"
#include "sql/functions/open/dynamic.h"

static const Type *common_list(Context *context, const Type *const *types, u32 count, u32 child)
{
    const Type **children = ARENA_ARRAY(context->arena, const Type *, count);
    for (u32 i = 0; i < count; i++)
        children[i] = types[i]->children[child];
    return common_type_or_null(context, children, count);
}

static bool same_names(const Type *a, const Type *b)
{
    bool same = a->child_names && b->child_names;
    for (u32 i = 0; same && i < a->child_count; i++)
        same = str_equal(a->child_names[i], b->child_names[i]);
    return same;
}

static const Type *common_nested(Context *context, const Type *const *types, u32 count)
{
    const Type *first = types[0];
    const Str *names = first->child_names;
    for (u32 i = 1; i < count; i++) {
        if (types[i]->id != first->id || types[i]->child_count != first->child_count)
            return NULL;
        names = same_names(first, types[i]) ? names : NULL;
    }
    const Type **children = ARENA_ARRAY(context->arena, const Type *, first->child_count);
    for (u32 child = 0; child < first->child_count; child++) {
        children[child] = common_list(context, types, count, child);
        if (!children[child])
            return NULL;
    }
    if (first->id == TYPE_TUPLE)
        return type_tuple(context->shared, children, names, first->child_count);
    if (first->id == TYPE_MAP)
        return type_map(context->shared, children[0]->children[0], children[0]->children[1]);
    return type_array(context->shared, children[0]);
}

static const Type *common_time(Context *context, const Type *const *types, u32 count)
{
    const Type *finest = NULL;
    bool early = false;
    for (u32 i = 0; i < count; i++) {
        const Type *type = types[i];
        if (!type_is_temporal(type))
            return NULL;
        early = early || type->id == TYPE_DATE32;
        if (type_is_datetime(type) && (!finest || type->id > finest->id || type->scale > finest->scale))
            finest = type;
    }
    if (!finest)
        return type_of(TYPE_DATE32);
    return early && finest->id == TYPE_DATETIME ? type_datetime64(context->shared, 0, NULL) : finest;
}

static const Type *common_clock_time(const Type *const *types, u32 count)
{
    const Type *finest = types[0];
    for (u32 i = 0; i < count; i++) {
        if (!type_is_time(types[i]))
            return NULL;
        finest = types[i]->id == TYPE_TIME64 && types[i]->scale >= finest->scale ? types[i] : finest;
    }
    return finest;
}

static const Type *common_decimal(Context *context, const Type *const *types, u32 count)
{
    u32 scale = 0;
    u32 whole_digits = 0;
    u32 width = 0;
    const Type *widest = NULL;
    bool same_scale = true;
    for (u32 i = 0; i < count; i++) {
        const Type *type = types[i];
        if (type->id == TYPE_DECIMAL) {
            same_scale = same_scale && (!widest || widest->scale == type->scale);
            widest = widest && widest->precision >= type->precision ? widest : type;
            scale = MAX(scale, type->scale);
            width = MAX(width, type->width);
        } else if (type_is_integer(type) && !type_is_wide(type)) {
            static const u8 digits[] = { [1] = 3, [2] = 5, [4] = 10, [8] = 19 };
            whole_digits = MAX(whole_digits, digits[type->width] + (u32)(type->id == TYPE_UINT64));
        } else {
            return NULL;
        }
    }
    if (same_scale && !whole_digits)
        return widest;
    while (decimal_digits(width) < whole_digits + scale && width < sizeof(u256))
        width *= 2;
    return decimal_digits(width) < whole_digits + scale ? NULL
                                                        : type_decimal(context->shared, decimal_digits(width), scale);
}

/* The finest unit. A month has no fixed length, so it goes only with quarters and years. */
static const Type *common_interval(const Type *const *types, u32 count)
{
    const Type *finest = types[0];
    for (u32 i = 1; i < count; i++) {
        if (types[i]->id != TYPE_INTERVAL || (types[i]->unit < UNIT_MONTH) != (finest->unit < UNIT_MONTH))
            return NULL;
        finest = types[i]->unit < finest->unit ? types[i] : finest;
    }
    return finest;
}

static const Type *common_number(const Type *const *types, u32 count)
{
    bool is_float = false;
    bool is_signed = false;
    bool is_brief = true;
    for (u32 i = 0; i < count; i++) {
        if (!type_is_number(types[i]) && types[i]->id != TYPE_ENUM && types[i]->id != TYPE_IPV4)
            return NULL;
        is_float = is_float || type_is_float(types[i]);
        is_signed = is_signed || type_is_signed(types[i]);
        is_brief = is_brief && (types[i]->id == TYPE_BFLOAT16 || types[i]->width == 1);
    }
    if (is_float && is_brief)
        return type_of(TYPE_BFLOAT16);
    u32 widest = 0;
    for (u32 i = 0; i < count; i++)
        widest = MAX(widest, types[i]->width);
    /* ClickHouse does not step from 64 bits to 128 unasked. */
    u32 largest = is_float || widest <= sizeof(u64) ? sizeof(u64) : sizeof(u256);
    for (u32 width = is_float ? sizeof(f32) : 1; width <= largest; width *= 2) {
        const Type *type =
            is_float ? type_of(width == 4 ? TYPE_FLOAT32 : TYPE_FLOAT64) : type_integer(is_signed, width);
        u32 held = 0;
        while (held < count && type_holds(type, types[held]))
            held++;
        if (held == count)
            return type->id == TYPE_UINT8 && types[0]->id == TYPE_BOOL ? types[0] : type;
    }
    return NULL;
}

/* Of at least one type, none of them Nullable, LowCardinality or Nothing. */
static const Type *common_plain(Context *context, const Type *const *types, u32 count)
{
    u32 equal = 0;
    u32 strings = 0;
    u32 enums = 0;
    u32 decimals = 0;
    u32 documents = 0;
    for (u32 i = 0; i < count; i++) {
        documents += types[i]->id == TYPE_JSON;
        equal += type_equal(types[i], types[0]);
        strings += type_is_string(types[i]);
        enums += types[i]->id == TYPE_ENUM;
        decimals += types[i]->id == TYPE_DECIMAL;
    }
    if (equal == count)
        return types[0];
    if (documents)
        return documents == count ? type_plain_json(context->shared) : NULL;
    if (types[0]->id == TYPE_VARIANT || types[0]->id == TYPE_QBIT)
        return NULL;
    if (types[0]->layout >= LAYOUT_ARRAY)
        return common_nested(context, types, count);
    if (strings)
        return strings + enums == count ? type_of(TYPE_STRING) : NULL;
    if (type_is_temporal(types[0]))
        return common_time(context, types, count);
    if (types[0]->id == TYPE_INTERVAL)
        return common_interval(types, count);
    if (type_is_time(types[0]))
        return common_clock_time(types, count);
    return decimals ? common_decimal(context, types, count) : common_number(types, count);
}

const Type *common_type_or_null(Context *context, const Type *const *types, u32 count)
{
    const Type **plain = ARENA_ARRAY(context->arena, const Type *, count);
    u32 plain_count = 0;
    bool nullable = false;
    bool low_cardinality = count > 0;
    for (u32 i = 0; i < count; i++) {
        if (types[i]->id == TYPE_DYNAMIC)
            return types[i];
        nullable = nullable || types[i]->nullable;
        low_cardinality = low_cardinality && types[i]->low_cardinality;
        if (types[i]->id != TYPE_NOTHING)
            plain[plain_count++] = type_plain(context->shared, types[i]);
    }
    const Type *type = plain_count ? common_plain(context, plain, plain_count) : type_of(TYPE_NOTHING);
    if (!type || (nullable && !type_can_be_nullable(type)))
        return NULL;
    return type_with_flags(context->shared, type, nullable, low_cardinality);
}

const Type *common_type(Context *context, const Type *const *types, u32 count)
{
    const Type *type = common_type_or_null(context, types, count);
    if (type)
        return type;
    Buffer names = { context->arena };
    for (u32 i = 0; i < count && names.size < sizeof(Error); i++) {
        buffer_add_text(&names, i ? ", " : "");
        type_write_name(&names, types[i]);
    }
    fail(NO_COMMON_TYPE, "No one type holds all of %s", buffer_finish(&names).data);
}

static const Type **adjusted_types(Context *context, const Expr *const *exprs, u32 count)
{
    const Type **types = ARENA_ARRAY(context->arena, const Type *, count);
    bool any_signed = false;
    for (u32 i = 0; i < count; i++) {
        types[i] = exprs[i]->type;
        any_signed = any_signed || (type_is_integer(types[i]) && type_is_signed(types[i]));
    }
    for (u32 i = 0; any_signed && i < count; i++) {
        if (exprs[i]->kind == EXPR_CONSTANT && types[i]->id == TYPE_UINT64 &&
            vector_integer(exprs[i]->value, 0) > UINT32_MAX)
            types[i] = type_with_flags(context->shared, type_of(TYPE_INT64), types[i]->nullable, false);
    }
    return types;
}

const Type *common_type_of(Context *context, const Expr *const *exprs, u32 count)
{
    return common_type(context, adjusted_types(context, exprs, count), count);
}

const Type *common_type_or_variant(Context *context, const Expr *const *exprs, u32 count)
{
    if (!context->settings->use_variant_as_common_type)
        return common_type_of(context, exprs, count);
    const Type *common = common_type_or_null(context, adjusted_types(context, exprs, count), count);
    if (common)
        return common;
    LIST(const Type *) alternatives = { 0 };
    for (u32 i = 0; i < count; i++) {
        const Type *type = exprs[i]->type;
        bool is_variant = type->id == TYPE_VARIANT;
        for (u32 tag = is_variant; type->id != TYPE_NOTHING && tag < (is_variant ? type->child_count : 1); tag++) {
            const Type *own =
                is_variant ? type->children[tag] : type_with_flags(context->shared, type, false, type->low_cardinality);
            u32 known = 0;
            while (known < alternatives.count && !type_equal(alternatives.items[known], own))
                known++;
            if (known == alternatives.count && known < UINT8_MAX)
                LIST_ADD(context->arena, &alternatives, own);
        }
    }
    return type_variant(context->shared, alternatives.items, alternatives.count);
}
