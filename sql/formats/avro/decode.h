/* Takes Avro's rows apart into columns. */
#pragma once

#include "runtime/column/builder.h"
#include "sql/formats/avro/schema.h"

/* The bytes must lie in an arena: a number is read before it is known to end within them. */
typedef struct {
    const u8 *at;
    const u8 *end;
    u64 free_items; /* how many more list elements that take no bytes are allowed */
} AvroBytes;

AvroBytes avro_bytes(Str bytes);
i64 avro_take_long(AvroBytes *bytes);
/* `columns` has a builder for each field of the record, or NULL to pass over it. Strings stay views of the bytes. */
void avro_decode_rows(AvroBytes *bytes, const AvroNode *record, Builder *const *columns, u32 rows);
