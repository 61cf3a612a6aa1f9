#include "sql/outside/web/feed.h"

#include "sql/formats/stream.h"
#include "sql/outside/web/remote_file.h"

#define CHUNK_BYTES (8 * MIB)
#define SMALL_CHUNK_BYTES (256 * KIB)
#define BATCH_BYTES (2 * CHUNK_BYTES)
#define LEAST_RING_BYTES (16 * MIB)
#define LEAST_SLOTS 6
#define MOST_SLOTS 32
#define SLOTS_AN_EXECUTOR 3

/* A slot's state is 0, or tells which chunk it is for. */
#define LOADING(chunk) (2 * (chunk) + 1)
#define LOADED(chunk) (2 * (chunk) + 2)

struct Feed {
    const Input *input;
    const u64 *first_chunks; /* by file, and then the count of all */
    size_t chunk_bytes;
    u32 slot_count;
    _Atomic u64 current; /* no earlier chunk will be read again */
    _Atomic u64 states[MOST_SLOTS];
    char *bytes;
};

static u64 fetched_size(const InputFile *file)
{
    return file->remote && !file->remote->held ? file->size : 0;
}

Feed *feed_create(Context *context, const Input *input)
{
    u64 largest = 0;
    for (u32 i = 0; i < input->file_count; i++)
        largest = MAX(largest, fetched_size(&input->files[i]));
    if (!largest)
        return NULL;
    u32 executors = context_executors(context);
    u64 slot_count = MAX(MAX(LEAST_SLOTS, SLOTS_AN_EXECUTOR * executors), LEAST_RING_BYTES / largest);
    slot_count = MIN(slot_count, MOST_SLOTS);
    size_t affordable = stream_task_bytes(context, UINT32_MAX) * executors / slot_count;
    size_t chunk_bytes = MIN(largest, MIN(CHUNK_BYTES, MAX(affordable, SMALL_CHUNK_BYTES)));
    u64 *first_chunks = ARENA_ZEROED(context->shared, u64, input->file_count + 1);
    for (u32 i = 0; i < input->file_count; i++)
        first_chunks[i + 1] = first_chunks[i] + CEIL_DIV(fetched_size(&input->files[i]), chunk_bytes);
    slot_count = MAX(1, MIN(slot_count, first_chunks[input->file_count]));
    return ARENA_NEW(context->shared, Feed, input, first_chunks, chunk_bytes, slot_count,
                     .bytes = arena_array(context->shared, slot_count, chunk_bytes));
}

static char *bytes_of(const Feed *feed, u64 chunk)
{
    return feed->bytes + chunk % feed->slot_count * feed->chunk_bytes;
}

static RemoteRead read_of(const Feed *feed, u64 chunk)
{
    u32 low = 0;
    for (u32 high = feed->input->file_count; high - low > 1;) {
        u32 middle = (low + high) / 2;
        if (feed->first_chunks[middle] <= chunk)
            low = middle;
        else
            high = middle;
    }
    const RemoteFile *file = feed->input->files[low].remote;
    u64 offset = (chunk - feed->first_chunks[low]) * feed->chunk_bytes;
    return (RemoteRead){ file, bytes_of(feed, chunk), MIN(feed->chunk_bytes, file->size - offset), offset };
}

static bool is_free_for(u64 state, u64 chunk)
{
    return state % 2 == 0 && state < LOADING(chunk);
}

/* The first chunk that has no slot yet. What a slot holds before it is behind `current`, so nobody reads that. */
static u64 end_of_reach(const Feed *feed, u64 current)
{
    return MIN(current + feed->slot_count, feed->first_chunks[feed->input->file_count]);
}

static u32 batch_of(const Feed *feed)
{
    return MIN(CEIL_DIV(feed->slot_count, 2), BATCH_BYTES / feed->chunk_bytes);
}

static void load(Context *context, Feed *feed)
{
    RemoteRead reads[MOST_SLOTS] = { 0 };
    u64 chunks[MOST_SLOTS];
    u32 count = 0;
    for (u64 chunk = feed->current, end = end_of_reach(feed, chunk); chunk < end && count < batch_of(feed); chunk++) {
        _Atomic u64 *slot = &feed->states[chunk % feed->slot_count];
        u64 state = *slot;
        if (!is_free_for(state, chunk) || !atomic_compare_exchange_strong(slot, &state, LOADING(chunk)))
            continue;
        reads[count] = read_of(feed, chunk);
        chunks[count++] = chunk;
    }
    remote_file_read(context, reads, count);
    for (u32 i = 0; i < count; i++)
        feed->states[chunks[i] % feed->slot_count] = LOADED(chunks[i]);
    event_notify(&context->query->changed);
}

size_t feed_read(Context *context, Feed *feed, const InputFile *file, char *into, size_t size, u64 offset)
{
    u64 chunk = feed->first_chunks[file - feed->input->files] + offset / feed->chunk_bytes;
    feed->current = chunk;
    for (;;) {
        u32 seen = event_read(&context->query->changed);
        u64 state = feed->states[chunk % feed->slot_count];
        if (state == LOADED(chunk))
            break;
        if (is_free_for(state, chunk))
            load(context, feed);
        else
            context_wait(context, seen);
    }
    size_t skipped = offset % feed->chunk_bytes;
    size = MIN(size, feed->chunk_bytes - skipped);
    memcpy(into, bytes_of(feed, chunk) + skipped, size);
    return size;
}

void feed_help(Context *context, Feed *feed)
{
    if (!feed)
        return;
    u32 free_count = 0;
    for (u64 chunk = feed->current, end = end_of_reach(feed, chunk); chunk < end; chunk++)
        free_count += is_free_for(feed->states[chunk % feed->slot_count], chunk);
    if (free_count >= batch_of(feed))
        load(context, feed);
}
