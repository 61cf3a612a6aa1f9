#include "tools/libstoa/shape.h"

#include <ctype.h>
#include <stdlib.h>

#define DEEPEST_TYPE 256

static const struct {
    const char *names;
    size_t width;
} widths[] = {
    { " UInt8 Int8 Bool Enum8 Nothing ", 1 },
    { " UInt16 Int16 Date Enum16 BFloat16 ", 2 },
    { " UInt32 Int32 Float32 Date32 DateTime Time IPv4 Decimal32 ", 4 },
    { " UInt64 Int64 Float64 DateTime64 Time64 Decimal64 ", 8 },
    { " UInt128 Int128 UUID IPv6 Decimal128 ", 16 },
    { " UInt256 Int256 Decimal256 ", 32 },
};

static const StoaPair aliases[] = {
    { "Point", "Tuple(Float64, Float64)" }, { "Ring", "Array(Point)" },           { "LineString", "Array(Point)" },
    { "Polygon", "Array(Ring)" },           { "MultiLineString", "Array(Ring)" }, { "MultiPolygon", "Array(Polygon)" },
};

static Str after(Str text, size_t size)
{
    return str_slice(text, size, text.size - size);
}

static Str trim(Str text)
{
    while (text.size && isspace((u8)text.data[0]))
        text = after(text, 1);
    while (text.size && isspace((u8)text.data[text.size - 1]))
        text.size--;
    return text;
}

/* Of the word, or the text in quotes, that it starts with. */
static size_t token_size(Str text)
{
    size_t size = 0;
    if (text.size && strchr("'`\"", text.data[0])) {
        for (size = 1; size < text.size && text.data[size] != text.data[0]; size++)
            size += text.data[size] == '\\';
        return MIN(size + 1, text.size);
    }
    while (size < text.size && (isalnum((u8)text.data[size]) || text.data[size] == '_'))
        size++;
    return size;
}

static Str take_argument(Str *rest)
{
    size_t size = 0;
    for (size_t open = 0; size < rest->size && (open || rest->data[size] != ',');) {
        open = open + (rest->data[size] == '(') - (rest->data[size] == ')');
        size_t token = token_size(after(*rest, size));
        size += MAX(token, 1);
    }
    Str argument = str_slice(*rest, 0, size);
    *rest = after(*rest, MIN(size + 1, rest->size));
    return trim(argument);
}

static size_t fixed_width(Str family, Str arguments)
{
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        for (const char *name = widths[i].names + 1; *name; name = strchr(name, ' ') + 1) {
            if (str_equal(family, (Str){ name, strcspn(name, " ") }))
                return widths[i].width;
        }
    }
    if (str_starts_with(family, STR("Interval")))
        return sizeof(i64);
    size_t number = arguments.size ? strtoul(arguments.data, NULL, 10) : 0;
    if (str_is(family, "Decimal") && number)
        return number <= 9 ? 4 : number <= 18 ? 8 : number <= 38 ? 16 : 32;
    return str_is(family, "FixedString") && number <= UINT32_MAX ? number : 0;
}

static bool parse(Pool *pool, Str text, u32 depth, Shape *shape);

static bool add_children(Pool *pool, Shape *shape, StoaLayout layout, size_t count)
{
    shape->layout = layout;
    shape->width = layout == STOA_ARRAY ? sizeof(u64) : 0;
    shape->child_count = count;
    shape->children = pool_array(pool, count, sizeof(Shape));
    for (size_t i = 0; shape->children && i < count; i++)
        shape->children[i] = (Shape){ "" };
    return shape->children;
}

static const char *unquoted(Pool *pool, Str name)
{
    if (!strchr("`\"", name.data[0]))
        return pool_text(pool, name);
    char *copy = pool_bytes(pool, name.size);
    if (!copy)
        return NULL;
    char *end = copy;
    for (size_t i = 1; i + 1 < name.size; i++) {
        i += name.data[i] == '\\';
        *end++ = name.data[i];
    }
    *end = 0;
    return copy;
}

static bool parse_fields(Pool *pool, Str arguments, u32 depth, Shape *shape)
{
    size_t count = 0;
    for (Str rest = arguments; rest.size; take_argument(&rest))
        count++;
    if (!add_children(pool, shape, STOA_TUPLE, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        Shape *field = &shape->children[i];
        Str text = take_argument(&arguments);
        Str name = str_slice(text, 0, token_size(text));
        Str type = trim(after(text, name.size));
        if (name.size && token_size(type)) {
            field->name = unquoted(pool, name);
            text = type;
        }
        if (!field->name || !parse(pool, text, depth + 1, field))
            return false;
    }
    return true;
}

static bool parse_rows_of_fields(Pool *pool, Str arguments, u32 depth, Shape *shape)
{
    char *type = pool_bytes(pool, sizeof "Tuple()" + arguments.size);
    if (!type || !add_children(pool, shape, STOA_ARRAY, 1))
        return false;
    memcpy(mempcpy(stpcpy(type, "Tuple("), arguments.data, arguments.size), ")", sizeof ")");
    shape->children->type = type;
    return parse_fields(pool, arguments, depth, shape->children);
}

static bool parse_dictionary(Pool *pool, Str text, Str inner, u32 depth, Shape *shape)
{
    memset((char *)text.data, ' ', inner.data - text.data);
    ((char *)text.data)[text.size - 1] = ' ';
    shape->is_dictionary = true;
    return parse(pool, inner, depth + 1, shape) && shape->layout <= STOA_STRING;
}

static bool parse(Pool *pool, Str text, u32 depth, Shape *shape)
{
    text = trim(text);
    if (!shape->type)
        shape->type = pool_text(pool, text);
    Str family = str_slice(text, 0, token_size(text));
    Str arguments = trim(after(text, family.size));
    if (!shape->type || depth > DEEPEST_TYPE)
        return false;
    if (arguments.size && !(str_starts_with(arguments, STR("(")) && str_ends_with(arguments, STR(")"))))
        return false;
    if (arguments.size)
        arguments = trim(str_slice(arguments, 1, arguments.size - 2));

    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (str_is(text, aliases[i].name))
            return parse(pool, str_of(aliases[i].value), depth + 1, shape);
    }
    if (str_is(family, "Nullable")) {
        shape->is_nullable = true;
        return parse(pool, arguments, depth + 1, shape);
    }
    if (str_is(family, "SimpleAggregateFunction")) {
        take_argument(&arguments);
        return parse(pool, arguments, depth + 1, shape);
    }
    if (str_is(family, "LowCardinality"))
        return parse_dictionary(pool, text, arguments, depth, shape);
    if (str_is(family, "Array"))
        return add_children(pool, shape, STOA_ARRAY, 1) && parse(pool, arguments, depth + 1, shape->children);
    if (str_is(family, "Map") || str_is(family, "Nested"))
        return parse_rows_of_fields(pool, arguments, depth, shape);
    if (str_is(family, "Tuple"))
        return parse_fields(pool, arguments, depth, shape);
    shape->layout = str_is(family, "String") ? STOA_STRING : STOA_FIXED;
    shape->width = shape->layout == STOA_STRING ? sizeof(StoaBytes) : fixed_width(family, arguments);
    return shape->width;
}

bool shape_parse(Pool *pool, char *type, Shape *shape)
{
    *shape = (Shape){ "" };
    return parse(pool, str_of(type), 0, shape);
}

bool shape_count_elements(const u64 *ends, size_t *rows)
{
    bool is_sorted = true;
    for (size_t row = 1; row < *rows; row++)
        is_sorted &= ends[row - 1] <= ends[row];
    *rows = *rows ? ends[*rows - 1] : 0;
    return is_sorted;
}
