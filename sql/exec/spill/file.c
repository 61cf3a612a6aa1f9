#include "sql/exec/spill/file.h"

#include "runtime/io/io.h"
#include "sql/host.h"
#include "storage/encoding/checksum.h"

#define ALIGNMENT 16
#define WRITE_BYTES (512 * KIB)

static IoFile file_of(Context *context)
{
    return (IoFile){ context->host->spill_file(context), "the file to which the query spills" };
}

void spill_align(Buffer *bytes)
{
    memset(buffer_reserve(bytes, ALIGNMENT), 0, ALIGNMENT);
    bytes->size = ROUND_UP(bytes->size, ALIGNMENT);
}

void spill_skip_padding(Cursor *cursor)
{
    cursor_take(cursor, -(uintptr_t)cursor->at % ALIGNMENT);
}

SpillWriter spill_writer(Context *context, Arena *arena)
{
    return (SpillWriter){ context, { arena } };
}

void spill_flush(SpillWriter *writer)
{
    Context *context = writer->context;
    context_check(context);
    u64 offset = atomic_fetch_add(&context->query->spilled_bytes, writer->bytes.size);
    if (writer->bytes.size)
        io_write(file_of(context), writer->bytes.data, writer->bytes.size, offset);
    FOR_EACH (extent, writer->unwritten)
        (*extent)->offset += offset;
    writer->unwritten.count = 0;
    writer->bytes.size = writer->extent_start = 0;
}

void spill_end_extent(SpillWriter *writer, Extent *extent)
{
    Buffer *bytes = &writer->bytes;
    *extent = (Extent){ writer->extent_start, bytes->size - writer->extent_start };
    if (extent->size == 0)
        return;
    u64 checksum = checksum_of((Str){ bytes->data + extent->offset, extent->size });
    buffer_add(bytes, &checksum, sizeof checksum);
    spill_align(bytes);
    writer->extent_start = bytes->size;
    LIST_ADD(bytes->arena, &writer->unwritten, extent);
    if (bytes->size >= WRITE_BYTES)
        spill_flush(writer);
}

void spill_read_ahead(Context *context, Extent extent)
{
    if (extent.size)
        io_read_ahead(file_of(context), extent.offset, extent.size + sizeof(u64));
}

Cursor spill_read(Context *context, Arena *arena, Extent extent)
{
    context_check(context);
    char *data = arena_alloc(arena, extent.size + sizeof(u64));
    Cursor cursor = cursor_over((Str){ data, extent.size }, CHECKSUM_DOESNT_MATCH, "What the query spilled to disk");
    if (extent.size) {
        io_read(file_of(context), data, extent.size + sizeof(u64), extent.offset);
        cursor_expect(&cursor, checksum_of((Str){ data, extent.size }) == load_u64(cursor.end),
                      "its checksum is wrong");
    }
    return cursor;
}
