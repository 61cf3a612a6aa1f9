#include "sql/engines/tiers/remote_piece.h"

#include <stdlib.h>

#include "sql/engines/tiers/block_cache.h"
#include "sql/engines/tiers/disks.h"
#include "sql/host.h"
#include "sql/outside/web/windows.h"
#include "storage/catalog/folder.h"
#include "storage/catalog/stub.h"
#include "storage/part/remote.h"

#define MOST_HINTS 32
#define BLOCKS_A_REQUEST 16
#define REQUESTS_AT_ONCE 8

typedef struct {
    RemoteBytes bytes;
    RemoteFile file;
    u64 hints[MOST_HINTS]; /* blocks that will be wanted soon, to be fetched with the next that is wanted now */
    u32 hint_count;
} RemotePiece;

/* Some of a block that the cache lacks. */
typedef struct {
    u64 block;
    char *into;
    size_t size;
    size_t offset;
} Miss;

typedef LIST(Miss) Misses;

/* An open part outlasts its query, so its reads are made for the last one that opened any. */
static Query *reading_query;

static RemoteFile file_of_stub(Arena *arena, const char *path, u64 size)
{
    Stub stub = stub_read(arena, path);
    const Disk *disk = disk_need(stub.disk);
    Str url = bucket_call(arena, disk->bucket, "GET", disk_key(arena, disk, stub.object), NULL).url;
    return (RemoteFile){ &disk->bucket->site, url, size };
}

static int compare_misses(const void *a, const void *b)
{
    u64 left = ((const Miss *)a)->block;
    u64 right = ((const Miss *)b)->block;
    return (left > right) - (left < right);
}

/* Takes a run of neighbouring blocks off the front. */
static RemoteRead take_run(Arena *arena, const RemotePiece *piece, Misses *rest)
{
    u64 first = rest->items->block;
    u64 last = first;
    for (; rest->count && rest->items->block <= MIN(last + 1, first + BLOCKS_A_REQUEST - 1); rest->count--)
        last = rest->items++->block;
    size_t size = MIN((last + 1) * CACHE_BLOCK_BYTES, piece->file.size) - first * CACHE_BLOCK_BYTES;
    return (RemoteRead){ &piece->file, arena_alloc(arena, size), size, first * CACHE_BLOCK_BYTES };
}

static void fetch(Arena *arena, const RemotePiece *piece, Misses misses)
{
    Context context = { reading_query, &reading_query->settings, arena_child(arena) };
    qsort(misses.items, misses.count, sizeof *misses.items, compare_misses);
    for (const Miss *miss = misses.items; misses.count; arena_reset(context.arena)) {
        RemoteRead reads[REQUESTS_AT_ONCE];
        u32 count = 0;
        do
            reads[count++] = take_run(context.arena, piece, &misses);
        while (misses.count && count < REQUESTS_AT_ONCE);
        remote_file_read(&context, reads, count);
        for (const RemoteRead *read = reads; read < reads + count; read++) {
            for (size_t done = 0; done < read->size; done += CACHE_BLOCK_BYTES) {
                Str bytes = { read->into + done, MIN(CACHE_BLOCK_BYTES, read->size - done) };
                u64 block = (read->offset + done) / CACHE_BLOCK_BYTES;
                block_cache_add(piece->file.url, block, bytes);
                for (; miss < misses.items && miss->block == block; miss++)
                    if (miss->size)
                        memcpy(miss->into, bytes.data + miss->offset, miss->size);
            }
        }
    }
}

typedef struct {
    Arena *arena;
    RemotePiece *piece;
    const IoRead *reads;
    u32 count;
} Batch;

static void read_batch(void *data)
{
    const Batch *batch = data;
    RemotePiece *piece = batch->piece;
    Misses misses = { 0 };
    for (const IoRead *read = batch->reads; read < batch->reads + batch->count; read++) {
        for (size_t done = 0; done < read->size;) {
            u64 at = read->offset + done;
            Miss wanted = { at / CACHE_BLOCK_BYTES, (char *)read->into + done,
                            MIN(read->size - done, CACHE_BLOCK_BYTES - at % CACHE_BLOCK_BYTES),
                            at % CACHE_BLOCK_BYTES };
            if (!block_cache_read(piece->file.url, wanted.block, wanted.into, wanted.size, wanted.offset))
                LIST_ADD(batch->arena, &misses, wanted);
            done += wanted.size;
        }
    }
    if (!misses.count)
        return;
    for (; piece->hint_count; piece->hint_count--) {
        u64 block = piece->hints[piece->hint_count - 1];
        if (!block_cache_read(piece->file.url, block, NULL, 0, 0))
            LIST_ADD(batch->arena, &misses, (Miss){ block });
    }
    fetch(batch->arena, piece, misses);
}

static void read_ranges(RemoteBytes *bytes, const IoRead *reads, u32 count)
{
    Batch batch = { arena_create(), (RemotePiece *)bytes, reads, count };
    Error error;
    bool succeeded = guard(read_batch, &batch, &error);
    arena_destroy(batch.arena);
    if (!succeeded)
        fail_with(&error);
}

static void note_hint(RemoteBytes *bytes, u64 offset, u64 size)
{
    RemotePiece *piece = (RemotePiece *)bytes;
    u64 end = block_cache_exists() ? CEIL_DIV(MIN(offset + size, bytes->size), CACHE_BLOCK_BYTES) : 0;
    for (u64 block = offset / CACHE_BLOCK_BYTES; block < end && piece->hint_count < MOST_HINTS; block++)
        if (!block_cache_read(piece->file.url, block, NULL, 0, 0))
            piece->hints[piece->hint_count++] = block;
}

static RemoteBytes *open_stub(Arena *arena, const char *path, const void *piece)
{
    u64 size = ((const PartPiece *)piece)->bytes;
    return &ARENA_NEW(arena, RemotePiece, { size, read_ranges, note_hint }, file_of_stub(arena, path, size))->bytes;
}

Part *remote_piece_open(Context *context, Arena *arena, const PartPiece *piece, const char *title)
{
    reading_query = context->query;
    return part_open_remote(arena, folder_part_path(arena, context->host->data_folder, piece->file), title, open_stub,
                            piece);
}

struct PieceReader {
    Str contents;
    IoFile file;
    RemoteFile remote;
    Windows *windows;
};

PieceReader *piece_reader_open(Context *context, Arena *arena, const PartPiece *piece)
{
    PieceReader *reader = ARENA_NEW(arena, PieceReader, piece->contents);
    const char *path = folder_part_path(arena, context->host->data_folder, piece->file);
    if (piece->is_remote) {
        reader->remote = file_of_stub(arena, path, piece->bytes);
        reader->windows = windows_open(context, arena, &reader->remote);
    } else if (piece->file.transaction) {
        reader->file = io_open(arena, path);
    }
    return reader;
}

void piece_reader_read(PieceReader *reader, void *into, size_t size, u64 offset)
{
    if (reader->windows)
        windows_read(reader->windows, into, size, offset);
    else if (reader->file.path)
        io_read(reader->file, into, size, offset);
    else
        memcpy(into, reader->contents.data + offset, size);
}
