#include "sql/formats/partitions.h"

#include <stdlib.h>

#include "sql/access/access.h"
#include "sql/exec/program.h"
#include "sql/exec/spill/blocks.h"
#include "sql/formats/container/dictionary.h"
#include "sql/formats/folders.h"

#define WILDCARD "{_partition_id}"
#define MOST_PARTITIONS 100000

/* One block's rows for one key. */
typedef struct {
    Link link;
    Str key;
    u64 batch;
    u64 sequence;
    u32 rows;
    Extent extent;
} Share;

typedef struct {
    Sink sink;
    FileArguments file;
    Links shares;
} PartitionSink;

typedef struct {
    Context *context;
    PartitionSink *sink;
    SpillWriter spill;
    ChunkDictionary keys; /* in the region */
    u64 sequence;
} Sorter;

static const char *find_wildcard(Str path)
{
    return memmem(path.data, path.size, WILDCARD, strlen(WILDCARD));
}

bool path_has_partition(Str path)
{
    return find_wildcard(path);
}

static void *open_sorter(Context *context, Sink *sink)
{
    return ARENA_NEW(context->arena, Sorter, context, (PartitionSink *)sink, spill_writer(context, context->arena),
                     { { context->shared }, sizeof(Str) });
}

static void sort_block(void *state, Pipe *pipe, const Block *block)
{
    Sorter *sorter = state;
    Arena *arena = pipe_arena(pipe);
    Block values = { block->rows, block->count - 1, block->columns };
    const Vector *keys = block->columns[values.count];
    Str *texts = ARENA_ARRAY(arena, Str, block->rows);
    for (u32 row = 0; row < block->rows; row++)
        texts[row] = vector_is_null(keys, row) ? STR(FOLDER_NULL) : vector_str(keys, row);
    u32 *codes = ARENA_ARRAY(arena, u32, block->rows);
    chunk_dictionary_encode(&sorter->keys, texts, block->rows, codes);
    if (sorter->keys.count > MOST_PARTITIONS)
        fail(TOO_MANY_PARTS, "PARTITION BY would write more than %d files", MOST_PARTITIONS);
    LIST(u32) *rows = arena_zeroed(arena, sorter->keys.count, sizeof *rows);
    for (u32 row = 0; row < block->rows; row++)
        LIST_ADD(arena, &rows[codes[row]], row);
    for (u32 code = 0; code < sorter->keys.count; code++) {
        if (!rows[code].count)
            continue;
        Share *share = ARENA_NEW(sorter->context->shared, Share, .key = ((const Str *)sorter->keys.entries.data)[code],
                                 pipe_batch(pipe), sorter->sequence++, rows[code].count);
        Block part = block_gather(arena, &values, rows[code].items, rows[code].count);
        spill_put_block(&sorter->spill.bytes, arena, &part);
        spill_end_extent(&sorter->spill, &share->extent);
        links_add(&sorter->sink->shares, &share->link);
    }
}

static void close_sorter(void *state)
{
    spill_flush(&((Sorter *)state)->spill);
}

Sink *partitions_sink(Context *context, FileArguments file)
{
    if (!file.store)
        access_need(context, PRIVILEGE_WRITE_ON_FILE, EVERYTHING);
    else if (!file.store->exists)
        fail(NOT_IMPLEMENTED, "PARTITION BY can write to file() and s3(), and not to url()");
    return (Sink *)ARENA_NEW(context->shared, PartitionSink, { open_sorter, sort_block, .close = close_sorter }, file);
}

typedef struct {
    Source source;
    const Share *const *shares;
    Context *context; /* in an executor's copy */
} ShareSource;

static void *open_shares(Context *context, Source *source)
{
    return ARENA_NEW(context->arena, ShareSource, *source, ((const ShareSource *)source)->shares, context);
}

static bool read_share(void *state, u64 task, Pipe *pipe)
{
    const ShareSource *source = state;
    Cursor cursor = spill_read(source->context, pipe_arena(pipe), source->shares[task]->extent);
    Block block = spill_take_block(pipe_arena(pipe), &cursor);
    return pipe_push(pipe, &block);
}

static int compare_shares(const void *left, const void *right)
{
    const Share *a = *(const Share *const *)left;
    const Share *b = *(const Share *const *)right;
    int order = str_compare(a->key, b->key);
    if (order)
        return order;
    return (a->batch != b->batch ? a->batch < b->batch : a->sequence < b->sequence) ? -1 : 1;
}

/* A key may name folders, but none that leads elsewhere. */
static bool is_safe_key(Str key)
{
    bool is_safe = !memchr(key.data, 0, key.size) && !str_ends_with(key, STR("/"));
    while (key.size && is_safe) {
        Str part = str_take_until(&key, '/');
        is_safe = part.size && !str_is(part, ".") && !str_is(part, "..");
    }
    return is_safe;
}

/* As the value in a folder `name=value`, from which a reader must get the same key back. */
static void add_escaped(Buffer *path, Str key)
{
    for (size_t i = 0; i < key.size; i++) {
        if (key.data[i] == '%' || key.data[i] == '/')
            buffer_printf(path, "%%%02X", key.data[i]);
        else
            buffer_add_byte(path, key.data[i]);
    }
}

static Str path_for(Arena *arena, Str pattern, Str key)
{
    if (!is_safe_key(key) || (!key.size && str_starts_with(pattern, STR(WILDCARD "/"))))
        fail(BAD_ARGUMENTS, "The partition '%.*s' cannot be part of a path", STR_ARG(key));
    Buffer path = { arena };
    for (const char *found; (found = find_wildcard(pattern));) {
        size_t before = found - pattern.data;
        buffer_add(&path, pattern.data, before);
        pattern = str_slice(pattern, before + strlen(WILDCARD), pattern.size - before - strlen(WILDCARD));
        if (before && found[-1] == '=' && str_starts_with(pattern, STR("/")))
            add_escaped(&path, key);
        else
            buffer_add_str(&path, key);
    }
    buffer_add_str(&path, pattern);
    return buffer_finish(&path);
}

void partitions_write(Context *context, Sink *sink)
{
    const PartitionSink *self = (const PartitionSink *)sink;
    LIST(const Share *) shares = { 0 };
    for (const Link *link = self->shares; link; link = link->next)
        LIST_ADD(context->shared, &shares, (const Share *)link);
    if (shares.count)
        qsort(shares.items, shares.count, sizeof *shares.items, compare_shares);
    LIST(FileArguments) files = { 0 };
    LIST(ShareSource) sources = { 0 };
    for (u32 i = 0; i < shares.count; i++) {
        if (!i || !str_equal(shares.items[i]->key, shares.items[i - 1]->key)) {
            FileArguments file = self->file;
            file.path = path_for(context->arena, file.path, shares.items[i]->key);
            LIST_ADD(context->arena, &files, file);
            LIST_ADD(context->shared, &sources, (ShareSource){ { NULL, open_shares, read_share }, shares.items + i });
        }
        sources.items[sources.count - 1].source.task_count++;
        sources.items[sources.count - 1].source.estimated_rows += shares.items[i]->rows;
    }
    /* Whatever can be known to fail does so before any file has changed. */
    for (u32 writes = 0; writes <= 1; writes++) {
        for (u32 i = 0; i < files.count; i++) {
            Context own = *context;
            own.arena = arena_child(context->arena);
            Sink *file = file_sink(&own, files.items[i]);
            if (writes)
                program_run_pipeline(&own, &sources.items[i].source, self->file.fields.count, file);
            arena_destroy(own.arena);
        }
    }
}
