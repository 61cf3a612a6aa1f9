#include "sql/engines/merge_tree/new_piece.h"

#include "runtime/io/io.h"
#include "sql/host.h"
#include "storage/catalog/folder.h"

/* The disk writes this many files while the next are encoded, before any is waited for. */
#define MOST_UNSYNCED_FILES 64
/* Past this, small pieces get files too: inline ones stay in the region, and all go into one commit. */
#define MOST_INLINE_BYTES (2 * MIB)
#define COPY_BYTES MIB

struct PieceMaker {
    Context *context;
    const Table *table;
    Arena *unsynced_arena;
    LIST(IoFile) unsynced;
    size_t inline_bytes;
    PartFileId file; /* of the current piece */
};

PieceMaker *piece_maker_create(Context *context, Arena *arena, const Table *table)
{
    return ARENA_NEW(arena, PieceMaker, context, table, arena_child(arena));
}

static const char *path_of(const PieceMaker *maker, Arena *arena)
{
    return folder_part_path(arena, maker->context->host->data_folder, maker->file);
}

PartWriter *piece_begin(PieceMaker *maker, Arena *arena, PartOptions options)
{
    Query *query = maker->context->query;
    maker->file = (PartFileId){ query->transaction, ++query->files_named };
    options.path = path_of(maker, arena);
    options.memory_limit_bytes = maker->inline_bytes < MOST_INLINE_BYTES ? LARGEST_INLINE_PART : 0;
    options.granule_rows = maker->table->settings.index_granularity;
    options.granule_bytes = maker->table->settings.granule_bytes;
    options.skip_sync = true;
    return part_writer_start(arena, &options);
}

void piece_maker_sync(PieceMaker *maker)
{
    FOR_EACH (file, maker->unsynced)
        io_sync(*file);
    arena_reset(maker->unsynced_arena);
    maker->unsynced.count = maker->unsynced.capacity = 0;
}

/* The file is opened again before the writer closes it, so that the kernel cannot forget a failed write. */
static void begin_sync(PieceMaker *maker, u64 size)
{
    if (maker->unsynced.count == MOST_UNSYNCED_FILES)
        piece_maker_sync(maker);
    IoFile file = io_open(maker->unsynced_arena, path_of(maker, maker->unsynced_arena));
    io_write_behind(file, 0, size);
    LIST_ADD(maker->unsynced_arena, &maker->unsynced, file);
}

PartPiece piece_finish(PieceMaker *maker, PartWriter *writer, PartSummary *written)
{
    PartSummary summary = part_writer_finish(writer);
    if (written)
        *written = summary;
    PartPiece piece = { .bytes = summary.size_bytes };
    if (summary.bytes.data) {
        piece.contents = str_copy(maker->context->shared, summary.bytes);
        maker->inline_bytes += piece.bytes;
        return piece;
    }
    piece.file = maker->file;
    maker->context->query->files_written++;
    if (!maker->table->stored.transient)
        begin_sync(maker, piece.bytes);
    return piece;
}

PartPiece piece_copy(PieceMaker *maker, u64 size, void read(void *data, void *into, size_t size), void *data)
{
    Context *context = maker->context;
    if (size <= LARGEST_INLINE_PART && maker->inline_bytes < MOST_INLINE_BYTES) {
        char *contents = arena_alloc(context->shared, size);
        read(data, contents, size);
        maker->inline_bytes += size;
        return (PartPiece){ .bytes = size, .contents = { contents, size } };
    }
    maker->file = (PartFileId){ context->query->transaction, ++context->query->files_named };
    Arena *scope = arena_child(context->arena);
    IoFile file = io_create(scope, path_of(maker, scope));
    char *buffer = arena_alloc(scope, MIN(size, COPY_BYTES));
    for (u64 offset = 0; offset < size; offset += COPY_BYTES) {
        size_t length = MIN(size - offset, COPY_BYTES);
        read(data, buffer, length);
        io_write(file, buffer, length, offset);
        io_write_behind(file, offset, length);
    }
    context->query->files_written++;
    begin_sync(maker, size);
    arena_destroy(scope);
    return (PartPiece){ .bytes = size, .file = maker->file };
}
