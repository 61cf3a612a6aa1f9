/* Encodes a block in the Native format. A failure is kept in the connection's status, and later writes do nothing. */
#include "tools/libstoa/connection.h"
#include "tools/libstoa/shape.h"

#define STAGING_BYTES (64 * KIB)
#define LONGEST_VARINT 10

/* Gathers small pieces. */
typedef struct {
    StoaConnection *connection;
    const char *column_name;
    char *bytes;
    size_t size;
} Encoder;

static void flush(Encoder *encoder)
{
    stoa_write(encoder->connection, encoder->bytes, encoder->size);
    encoder->size = 0;
}

INLINE void put(Encoder *encoder, const void *bytes, size_t size)
{
    if (UNLIKELY(size > STAGING_BYTES - encoder->size))
        flush(encoder);
    if (UNLIKELY(size > STAGING_BYTES)) {
        stoa_write(encoder->connection, bytes, size);
    } else if (size) {
        memcpy(encoder->bytes + encoder->size, bytes, size);
        encoder->size += size;
    }
}

INLINE void put_varint(Encoder *encoder, u64 value)
{
    if (UNLIKELY(STAGING_BYTES - encoder->size < LONGEST_VARINT))
        flush(encoder);
    for (; value >= 0x80; value >>= 7)
        encoder->bytes[encoder->size++] = (char)(value | 0x80);
    encoder->bytes[encoder->size++] = (char)value;
}

INLINE void put_string(Encoder *encoder, const char *data, size_t size)
{
    put_varint(encoder, size);
    put(encoder, data, size);
}

static void put_zeros(Encoder *encoder, size_t count)
{
    static const char zeros[KIB];
    for (size_t done = 0; done < count; done += sizeof zeros)
        put(encoder, zeros, MIN(count - done, sizeof zeros));
}

static bool refuse(const Encoder *encoder, const Shape *shape, const char *problem)
{
    return connection_refuse(encoder->connection, BAD_ARGUMENTS, "In column `%s`, the %s %s", encoder->column_name,
                             shape->type, problem);
}

static bool put_column(Encoder *encoder, const Shape *shape, const StoaColumn *column, size_t rows)
{
    if (!rows)
        return true;
    if (column->child_count != shape->child_count || (shape->child_count && !column->children))
        return refuse(encoder, shape, "has the wrong number of children");
    if (shape->layout != STOA_TUPLE && !column->values)
        return refuse(encoder, shape, "has no values");
    if (column->nulls && !shape->is_nullable)
        return refuse(encoder, shape, "has nulls, and is not Nullable");

    if (column->nulls)
        put(encoder, column->nulls, rows);
    else if (shape->is_nullable)
        put_zeros(encoder, rows);
    if (shape->layout == STOA_STRING) {
        const StoaBytes *strings = column->values;
        for (size_t row = 0; row < rows; row++)
            put_string(encoder, strings[row].data, column->nulls && column->nulls[row] ? 0 : strings[row].size);
    } else if (shape->layout == STOA_TUPLE) {
        put_zeros(encoder, shape->child_count ? 0 : rows);
    } else {
        put(encoder, column->values, rows * shape->width);
    }
    if (shape->layout == STOA_ARRAY && !shape_count_elements(column->values, &rows))
        return refuse(encoder, shape, "has ends that are out of order");
    for (size_t i = 0; i < shape->child_count; i++) {
        if (!put_column(encoder, &shape->children[i], &column->children[i], rows))
            return false;
    }
    return true;
}

bool stoa_write_block(StoaConnection *connection, const StoaBlock *block)
{
    Pool *pool = &connection->block;
    pool_reset(pool);
    Encoder encoder = { connection, .bytes = pool_bytes(pool, STAGING_BYTES) };
    if (!encoder.bytes)
        return connection_refuse(connection, MEMORY_LIMIT_EXCEEDED, "There is no memory for a block");
    put_varint(&encoder, block->column_count);
    put_varint(&encoder, block->rows);
    for (size_t i = 0; i < block->column_count; i++) {
        const StoaColumn *column = &block->columns[i];
        if (!column->name || !column->type)
            return connection_refuse(connection, BAD_ARGUMENTS, "Column %zu needs a name and a type", i + 1);
        char *plain_type = pool_text(pool, str_of(column->type));
        Shape shape;
        if (!plain_type || !shape_parse(pool, plain_type, &shape))
            return connection_refuse(connection, NOT_IMPLEMENTED, "A block cannot hold column `%s` of type %s",
                                     column->name, column->type);
        encoder.column_name = column->name;
        put_string(&encoder, column->name, strlen(column->name));
        put_string(&encoder, plain_type, strlen(plain_type));
        if (!put_column(&encoder, &shape, column, block->rows))
            return false;
    }
    flush(&encoder);
    return !connection->status.error.code;
}
