/* The query's spill file: extents that one executor writes and any reads back in a later stage. Only this query reads
 * them, so they may hold pointers into its region. Each is checksummed. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/base/cursor.h"
#include "sql/context.h"

/* All zeros is an empty one. */
typedef struct {
    u64 offset;
    u64 size;
} Extent;

/* Gathers extents into large writes. */
typedef struct {
    Context *context;
    Buffer bytes; /* the caller adds an extent's bytes here */
    size_t extent_start;
    LIST(Extent *) unwritten;
} SpillWriter;

SpillWriter spill_writer(Context *context, Arena *arena);
/* Makes an extent of the bytes added since the last one. It must stay where it is until the next flush fills it in. */
void spill_end_extent(SpillWriter *writer, Extent *extent);
void spill_flush(SpillWriter *writer);

/* Says that an extent will be read soon. */
void spill_read_ahead(Context *context, Extent extent);
/* The bytes are the caller's to change. */
Cursor spill_read(Context *context, Arena *arena, Extent extent);

/* An extent starts aligned for any value. These bring a writer or a reader back to that alignment. */
void spill_align(Buffer *bytes);
void spill_skip_padding(Cursor *cursor);
