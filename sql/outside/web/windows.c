#include "sql/outside/web/windows.h"

#include <stdlib.h>

#define LOOSE_WINDOWS 4
#define SHORTEST_FETCH (64 * KIB)
#define LONGEST_FETCH (8 * MIB)
#define GROWTH 4
#define ALL_EXPECTED_BYTES (64 * MIB)

typedef struct {
    Stretch limits;
    u64 offset; /* of `bytes` */
    char *bytes;
    size_t size;
    size_t capacity;
} Window;

struct Windows {
    Context *context;
    Arena *arena;
    const RemoteFile *file;
    Window loose[LOOSE_WINDOWS];
    u32 next_loose;
    Arena *expected_arena;
    LIST(Window) expected; /* in order */
};

Windows *windows_open(Context *context, Arena *arena, const RemoteFile *file)
{
    return ARENA_NEW(arena, Windows, context, arena, file);
}

static int compare_stretches(const void *a, const void *b)
{
    u64 left = ((const Stretch *)a)->start;
    u64 right = ((const Stretch *)b)->start;
    return (left > right) - (left < right);
}

void windows_expect(Windows *windows, Arena *arena, const Stretch *stretches, u32 count)
{
    windows->expected.count = windows->expected.capacity = 0;
    if (!count)
        return;
    Stretch *sorted = arena_copy(arena, stretches, count * sizeof *stretches);
    qsort(sorted, count, sizeof *sorted, compare_stretches);
    size_t most = MIN(LONGEST_FETCH, MAX(SHORTEST_FETCH, ALL_EXPECTED_BYTES / count));
    windows->expected_arena = arena;
    for (u32 i = 0; i < count; i++) {
        Stretch next = { sorted[i].start, MIN(sorted[i].end, windows->file->size) };
        if (next.start >= next.end)
            continue;
        Window *last = windows->expected.count ? &windows->expected.items[windows->expected.count - 1] : NULL;
        if (last && next.start <= last->limits.end && next.end - last->limits.start <= most / GROWTH)
            last->limits.end = MAX(last->limits.end, next.end);
        else
            LIST_ADD(arena, &windows->expected, (Window){ next });
    }
    FOR_EACH (window, windows->expected)
        window->capacity = MIN(most, window->limits.end - window->limits.start);
}

static bool holds(u64 start, u64 length, u64 offset, size_t size)
{
    return offset >= start && offset + size <= start + length;
}

static void fetch_expected(Windows *windows)
{
    RemoteRead *reads = ARENA_ARRAY(windows->expected_arena, RemoteRead, windows->expected.count);
    u32 count = 0;
    FOR_EACH (window, windows->expected) {
        window->bytes = arena_alloc(windows->expected_arena, window->capacity);
        window->offset = window->limits.start;
        reads[count++] = (RemoteRead){ windows->file, window->bytes, window->capacity, window->offset };
    }
    remote_file_read(windows->context, reads, count);
    FOR_EACH (window, windows->expected)
        window->size = window->capacity;
}

/* The last that starts at or before the range, if the range lies within it. */
static Window *find_expected(Windows *windows, u64 offset, size_t size)
{
    u32 low = 0;
    for (u32 high = windows->expected.count; low < high;) {
        u32 middle = (low + high) / 2;
        if (windows->expected.items[middle].limits.start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    Window *window = low ? &windows->expected.items[low - 1] : NULL;
    if (!window || offset + size > window->limits.end || size > window->capacity)
        return NULL;
    if (!window->bytes)
        fetch_expected(windows);
    return window;
}

/* Makes it `size` bytes from `offset` on, and fetches only what it lacks. */
static void slide(Windows *windows, Window *window, u64 offset, size_t size)
{
    char *bytes = window->bytes;
    if (size > window->capacity) {
        size_t capacity = MAX(size, MIN(2 * window->capacity, LONGEST_FETCH));
        bytes = arena_alloc(windows->arena, capacity);
        window->capacity = capacity;
    }
    size_t kept = holds(window->offset, window->size, offset, 1) ? window->offset + window->size - offset : 0;
    if (kept)
        memmove(bytes, window->bytes + (offset - window->offset), kept);
    *window = (Window){ window->limits, offset, bytes, kept, window->capacity };
    remote_file_read(windows->context, &(RemoteRead){ windows->file, bytes + kept, size - kept, offset + kept }, 1);
    window->size = size;
}

/* Reading on from where one ends makes it fetch more each time. */
static Window *load_loose(Windows *windows, u64 offset, size_t size)
{
    Window *continued = NULL;
    for (Window *window = windows->loose; window < windows->loose + LOOSE_WINDOWS; window++) {
        if (holds(window->offset, window->size, offset, size))
            return window;
        if (window->size && holds(window->offset, window->size, offset, 0))
            continued = window;
    }
    Window *window = continued ? continued : &windows->loose[windows->next_loose++ % LOOSE_WINDOWS];
    size_t wanted = continued ? MIN(window->size * GROWTH, LONGEST_FETCH) : SHORTEST_FETCH;
    slide(windows, window, offset, MIN(MAX(wanted, size), windows->file->size - offset));
    return window;
}

void windows_read(Windows *windows, char *into, size_t size, u64 offset)
{
    const RemoteFile *file = windows->file;
    if (holds(file->kept_offset, file->kept.size, offset, size)) {
        memcpy(into, file->kept.data + (offset - file->kept_offset), size);
        return;
    }
    if (size > LONGEST_FETCH) {
        remote_file_read(windows->context, &(RemoteRead){ file, into, size, offset }, 1);
        return;
    }
    Window *window = find_expected(windows, offset, size);
    if (!window)
        window = load_loose(windows, offset, size);
    else if (!holds(window->offset, window->size, offset, size))
        slide(windows, window, offset, MIN(window->capacity, window->limits.end - offset));
    memcpy(into, window->bytes + (offset - window->offset), size);
}
