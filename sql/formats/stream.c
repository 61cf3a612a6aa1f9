#include "sql/formats/stream.h"

#include "sql/formats/container/origin.h"
#include "sql/host.h"
#include "sql/outside/web/feed.h"

/* Tasks start at this size and double, so that a short input is shared too. */
#define FIRST_TASK_BYTES (8 * MIB)
#define LONGEST_TASK_BYTES (128 * MIB)
/* The bytes that executors hold stay within this part of the memory limit. */
#define MEMORY_SHARE 8

typedef struct {
    ByteReader base;
    Context *context;
    const Input *input;
    const InputFile *file;
    StreamPosition *position;
    Origin origin;
    OriginReader opened;
} StreamReader;

static size_t read_on(ByteReader *base, char *into, size_t capacity)
{
    StreamReader *reader = (StreamReader *)base;
    StreamPosition *position = reader->position;
    const Input *input = reader->input;
    size_t size = MIN(capacity, (reader->file ? reader->file->size : input->head.size) - position->offset);
    if (size && reader->opened.remote && position->feed) {
        size = feed_read(reader->context, position->feed, reader->file, into, size, position->offset);
    } else if (size && reader->file) {
        origin_read(&reader->opened, into, position->offset, size);
    } else if (size) {
        memcpy(into, input->head.data + position->offset, size);
    } else if (!reader->file && input->streams && !position->has_ended) {
        size = reader->context->host->read_input(reader->context, into, capacity);
        position->has_ended = !size;
        return size;
    }
    position->offset += size;
    return size;
}

ByteReader *stream_reader(Context *context, Arena *arena, const Input *input, const InputFile *file,
                          StreamPosition *position)
{
    StreamReader *reader = ARENA_NEW(arena, StreamReader, { read_on }, context, input, file, position);
    if (file) {
        reader->origin = origin_stored(file);
        reader->opened = origin_open(context, arena, &reader->origin);
    }
    return &reader->base;
}

size_t stream_task_bytes(Context *context, u64 task)
{
    u32 executors = context_executors(context);
    size_t size = MIN(FIRST_TASK_BYTES << MIN(task / executors, 8), LONGEST_TASK_BYTES);
    u64 limit = context->settings->max_memory_usage ? context->settings->max_memory_usage : context->host->memory_limit;
    return limit ? MIN(size, limit / MEMORY_SHARE / executors) : size;
}
