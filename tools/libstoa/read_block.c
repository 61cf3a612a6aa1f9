/* Decodes the Native format as it arrives. Each step waits for the bytes that it needs, and returns false on failure.
 */
#include "tools/libstoa/connection.h"
#include "tools/libstoa/shape.h"

#define DICTIONARY_VERSION 1
#define LONGEST_VARINT_BITS 64

static bool is_malformed(StoaConnection *connection)
{
    return connection_refuse(connection, UNEXPECTED_PACKET_FROM_SERVER, "The server sent a malformed block");
}

static void *checked(StoaConnection *connection, void *memory)
{
    if (UNLIKELY(!memory))
        connection_refuse(connection, MEMORY_LIMIT_EXCEEDED, "There is no memory for a block");
    return memory;
}

static bool refill(StoaConnection *connection)
{
    return stoa_read(connection, &connection->undecoded) == STOA_MORE || is_malformed(connection);
}

INLINE bool take(StoaConnection *connection, void *into, size_t size)
{
    StoaBytes *rest = &connection->undecoded;
    while (UNLIKELY(size > rest->size)) {
        into = mempcpy(into, rest->data, rest->size);
        size -= rest->size;
        if (!refill(connection))
            return false;
    }
    memcpy(into, rest->data, size);
    *rest = (StoaBytes){ rest->data + size, rest->size - size };
    return true;
}

INLINE bool take_varint(StoaConnection *connection, u64 *value)
{
    *value = 0;
    for (u32 shift = 0; shift < LONGEST_VARINT_BITS; shift += 7) {
        u8 byte;
        if (!take(connection, &byte, 1))
            return false;
        *value |= (u64)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return is_malformed(connection);
}

static void *take_array(StoaConnection *connection, size_t count, size_t width)
{
    void *values = checked(connection, pool_array(&connection->block, count, width));
    return values && take(connection, values, count * width) ? values : NULL;
}

INLINE bool take_string(StoaConnection *connection, StoaBytes *string)
{
    u64 size;
    if (!take_varint(connection, &size))
        return false;
    char *bytes = checked(connection, pool_bytes(&connection->block, size));
    *string = (StoaBytes){ bytes, size };
    return bytes && take(connection, bytes, size);
}

static char *take_text(StoaConnection *connection)
{
    StoaBytes text;
    if (!take_string(connection, &text))
        return NULL;
    return checked(connection, pool_text(&connection->block, (Str){ text.data, text.size }));
}

static const void *take_values(StoaConnection *connection, const Shape *shape, size_t rows)
{
    if (shape->layout != STOA_STRING)
        return take_array(connection, rows, shape->width);
    StoaBytes *strings = checked(connection, pool_array(&connection->block, rows, sizeof *strings));
    for (size_t row = 0; strings && row < rows; row++) {
        if (!take_string(connection, &strings[row]))
            return NULL;
    }
    return strings;
}

/* The versions of a column's dictionaries come before all of its values. */
static bool take_prefixes(StoaConnection *connection, const Shape *shape)
{
    u64 version = DICTIONARY_VERSION;
    if (shape->is_dictionary && !take(connection, &version, sizeof version))
        return false;
    for (size_t i = 0; i < shape->child_count; i++) {
        if (!take_prefixes(connection, &shape->children[i]))
            return false;
    }
    return version == DICTIONARY_VERSION || is_malformed(connection);
}

typedef struct {
    const char *keys;
    u64 key_count;
    const char *codes;
    u32 code_width;
} Dictionary;

/* Key 0 stands for NULL. */
INLINE bool look_up(const Dictionary *dictionary, char *values, u8 *nulls, size_t rows, size_t width)
{
    u64 mask = UINT64_MAX >> (64 - 8 * dictionary->code_width);
    for (size_t row = 0; row < rows; row++) {
        u64 code = load_u64(dictionary->codes + row * dictionary->code_width) & mask;
        if (code >= dictionary->key_count)
            return false;
        nulls[row] = !code;
        memcpy(values + row * width, dictionary->keys + code * width, width);
    }
    return true;
}

static bool take_dictionary(StoaConnection *connection, const Shape *shape, StoaColumn *column)
{
    Dictionary dictionary;
    u64 flags, rows;
    if (!take(connection, &flags, sizeof flags) || !take(connection, &dictionary.key_count, sizeof(u64)))
        return false;
    dictionary.code_width = 1 << (flags & 3);
    dictionary.keys = take_values(connection, shape, dictionary.key_count);
    if (!dictionary.keys || !take(connection, &rows, sizeof rows))
        return false;
    if (rows != column->rows)
        return is_malformed(connection);
    char *values = checked(connection, pool_array(&connection->block, rows, shape->width));
    u8 *nulls = checked(connection, pool_array(&connection->block, rows, 1));
    /* Codes are loaded as whole words, which may reach past the last. */
    char *codes = checked(connection, pool_array(&connection->block, rows + sizeof(u64), dictionary.code_width));
    if (!values || !nulls || !codes || !take(connection, codes, rows * dictionary.code_width))
        return false;
    dictionary.codes = codes;
    column->values = values;
    column->nulls = shape->is_nullable ? nulls : NULL;
    bool is_sound = shape->layout == STOA_STRING ? look_up(&dictionary, values, nulls, rows, sizeof(StoaBytes))
                                                 : look_up(&dictionary, values, nulls, rows, shape->width);
    return is_sound || is_malformed(connection);
}

static bool take_column(StoaConnection *connection, const Shape *shape, size_t rows, StoaColumn *column)
{
    StoaColumn *children = checked(connection, pool_array(&connection->block, shape->child_count, sizeof *children));
    *column = (StoaColumn){ shape->name,  shape->type, .children = children, shape->child_count, shape->layout,
                            shape->width, rows };
    if (!children)
        return false;
    if (shape->is_dictionary && rows)
        return take_dictionary(connection, shape, column);
    if (shape->is_nullable && !(column->nulls = take_array(connection, rows, 1)))
        return false;
    if (shape->layout != STOA_TUPLE && !(column->values = take_values(connection, shape, rows)))
        return false;
    if (shape->layout == STOA_TUPLE && !shape->child_count)
        return take_array(connection, rows, 1);
    if (shape->layout == STOA_ARRAY && !shape_count_elements(column->values, &rows))
        return is_malformed(connection);
    for (size_t i = 0; i < shape->child_count; i++) {
        if (!take_column(connection, &shape->children[i], rows, &children[i]))
            return false;
    }
    return true;
}

static bool take_block(StoaConnection *connection, StoaBlock *block)
{
    u64 count, rows;
    if (!take_varint(connection, &count) || !take_varint(connection, &rows))
        return false;
    StoaColumn *columns = checked(connection, pool_array(&connection->block, count, sizeof *columns));
    for (size_t i = 0; columns && i < count; i++) {
        const char *name = take_text(connection);
        char *type = name ? take_text(connection) : NULL;
        Shape shape;
        if (!type)
            return false;
        if (!shape_parse(&connection->block, type, &shape))
            return connection_refuse(connection, NOT_IMPLEMENTED,
                                     "A block cannot hold column `%s` of type %s; cast it, as with toString()", name,
                                     shape.type ? shape.type : type);
        shape.name = name;
        if ((rows && !take_prefixes(connection, &shape)) || !take_column(connection, &shape, rows, &columns[i]))
            return false;
    }
    *block = (StoaBlock){ rows, columns, count };
    return columns;
}

StoaStep stoa_read_block(StoaConnection *connection, StoaBlock *block)
{
    *block = (StoaBlock){ 0 };
    pool_reset(&connection->block);
    StoaStep step = connection->undecoded.size ? STOA_MORE : stoa_read(connection, &connection->undecoded);
    if (step != STOA_MORE)
        return step;
    const char *format = connection->status.format;
    if (strcmp(format, STOA_BLOCKS) != 0)
        connection_refuse(connection, BAD_ARGUMENTS, "The result is in %s, and blocks need the format " STOA_BLOCKS,
                          format);
    else if (take_block(connection, block))
        return STOA_MORE;
    return STOA_FAILED;
}
