/* Where a backup's bytes are kept. A backup is one object, written from start to end and read in ranges.
 * Both kinds of handle end with the arena that they were opened in. */
#pragma once

#include "runtime/base/str.h"

typedef struct MediumWriter MediumWriter;
struct MediumWriter {
    void (*append)(MediumWriter *writer, Str bytes);
    /* Makes the object durable, and only then gives it its name. Fails with BACKUP_ALREADY_EXISTS if that is taken. */
    void (*publish)(MediumWriter *writer);
};

typedef struct MediumReader MediumReader;
struct MediumReader {
    u64 size;
    void (*read)(MediumReader *reader, void *into, size_t size, u64 offset);
};
