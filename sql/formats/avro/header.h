/* The start of an Avro container file. Blocks of rows follow it, each ending in the header's marker. */
#pragma once

#include "sql/formats/avro/schema.h"
#include "sql/formats/container/origin.h"
#include "sql/formats/container/packer.h"

typedef struct {
    const AvroNode *record;
    Packing packing;
    char marker[AVRO_SYNC_SIZE];
    u64 size;
} AvroHeader;

/* The result is in the region. */
AvroHeader avro_header_read(Context *context, const Origin *origin);
/* Chooses the marker, and the codec by the settings. */
AvroHeader avro_header_write(Context *context, Fields fields, Buffer *out);
