#include "runtime/base/arena.h"

#include <unistd.h>

#include "runtime/base/error.h"
#include "runtime/base/fuzzing.h"
#include "runtime/base/memory.h"

#define ALIGNMENT 16
#define FIRST_CHUNK (4 * KIB)
#define LARGEST_CHUNK (256 * KIB)
/* From this size an allocation has a chunk to itself, so that growing it frees the old one. For a fuzzer they all
 * have: ASan then sees any access past the padding, and a canary shows a write to it. */
#define LARGE (IS_FUZZING ? 1 : 32 * KIB)
#define CANARY 0xa5
#define LARGEST_ALLOCATION ((size_t)1 << 46)

typedef struct Chunk {
    _Alignas(64) struct Chunk *next;
    struct Chunk **link;
    size_t size;
} Chunk;

typedef struct Deferred {
    struct Deferred *next;
    void (*undo)(void *);
    void *resource;
} Deferred;

struct Arena {
    u8 *cursor;
    size_t room;
    size_t next_chunk;
    size_t size;
    Chunk *chunks;
    Deferred *deferred;
    Arena *children;
    Arena *sibling;
    Arena **link;
    void *(*take)(void *, size_t);
    void *source;
};

Arena *arena_create(void)
{
    Arena *arena = memory_take(sizeof *arena);
    *arena = (Arena){ .next_chunk = FIRST_CHUNK };
    return arena;
}

Arena *arena_child(Arena *parent)
{
    Arena *arena = arena_create();
    arena->sibling = parent->children;
    arena->link = &parent->children;
    if (arena->sibling)
        arena->sibling->link = &arena->sibling;
    parent->children = arena;
    return arena;
}

Arena *arena_borrowing(Arena *parent, void *take(void *source, size_t size), void *source)
{
    Arena *arena = arena_child(parent);
    arena->take = take;
    arena->source = source;
    return arena;
}

static void *add_chunk(Arena *arena, size_t capacity)
{
    if (capacity > LARGEST_ALLOCATION)
        fail(MEMORY_LIMIT_EXCEEDED, "Cannot allocate %zu bytes at once", capacity);
    size_t size = capacity + ARENA_PADDING;
    if (arena->take) {
        void *memory = arena->take(arena->source, size);
        arena->size += size;
        return memory;
    }
    size += sizeof(Chunk);
    Chunk *chunk = memory_take(size);
    *chunk = (Chunk){ .next = arena->chunks, .link = &arena->chunks, .size = size };
    if (chunk->next)
        chunk->next->link = &chunk->next;
    arena->chunks = chunk;
    arena->size += size;
    if (IS_FUZZING)
        memset((u8 *)chunk + size - ARENA_PADDING, CANARY, ARENA_PADDING);
    return chunk + 1;
}

static void check_canary(const Chunk *chunk)
{
    const u8 *padding = (const u8 *)chunk + chunk->size - ARENA_PADDING;
    if (padding[0] != CANARY || memcmp(padding, padding + 1, ARENA_PADDING - 1) != 0)
        panic("a write went past the end of %zu bytes at %p", chunk->size - sizeof *chunk - ARENA_PADDING, chunk + 1);
}

static void remove_chunk(Arena *arena, Chunk *chunk)
{
    if (IS_FUZZING)
        check_canary(chunk);
    *chunk->link = chunk->next;
    if (chunk->next)
        chunk->next->link = chunk->link;
    arena->size -= chunk->size;
    memory_give_back(chunk, chunk->size);
}

void arena_reset(Arena *arena)
{
    while (arena->children)
        arena_destroy(arena->children);
    while (arena->deferred) {
        Deferred *deferred = arena->deferred;
        arena->deferred = deferred->next;
        deferred->undo(deferred->resource);
    }
    while (arena->chunks)
        remove_chunk(arena, arena->chunks);
    arena->cursor = NULL;
    arena->room = 0;
    arena->size = 0;
}

void arena_destroy(Arena *arena)
{
    arena_reset(arena);
    if (arena->link)
        *arena->link = arena->sibling;
    if (arena->sibling)
        arena->sibling->link = arena->link;
    memory_give_back(arena, sizeof *arena);
}

typedef struct {
    Arena *arena;
    Deferred deferred;
} Deferral;

static void record_deferral(void *context)
{
    Deferral *deferral = context;
    deferral->arena->deferred = arena_copy(deferral->arena, &deferral->deferred, sizeof(Deferred));
}

void arena_defer(Arena *arena, void undo(void *), void *resource)
{
    ENSURE(!arena->take);
    Error error;
    if (!guard(record_deferral, &(Deferral){ arena, { arena->deferred, undo, resource } }, &error)) {
        undo(resource);
        fail_with(&error);
    }
}

static void close_descriptor(void *descriptor)
{
    close((int)(intptr_t)descriptor);
}

void arena_defer_close(Arena *arena, int descriptor)
{
    arena_defer(arena, close_descriptor, (void *)(intptr_t)descriptor);
}

size_t arena_size(const Arena *arena)
{
    return arena->size;
}

void *arena_alloc(Arena *arena, size_t size)
{
    if (size >= LARGE || IS_FUZZING)
        return add_chunk(arena, size);
    size = ROUND_UP(size, ALIGNMENT);
    if (UNLIKELY(size >= arena->room)) {
        size_t capacity = MAX(arena->next_chunk, 2 * size);
        arena->cursor = add_chunk(arena, capacity);
        arena->room = capacity;
        arena->next_chunk = MIN(2 * capacity, LARGEST_CHUNK);
    }
    void *memory = arena->cursor;
    arena->cursor += size;
    arena->room -= size;
    return memory;
}

void *arena_array(Arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        fail(MEMORY_LIMIT_EXCEEDED, "Cannot allocate %zu items of %zu bytes", count, size);
    return arena_alloc(arena, total);
}

void *arena_zeroed(Arena *arena, size_t count, size_t size)
{
    return memset(arena_array(arena, count, size), 0, count * size);
}

void *arena_copy(Arena *arena, const void *from, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, from, size) : copy;
}

void *arena_grow(Arena *arena, void *old, size_t old_size, size_t new_size)
{
    void *grown = arena_alloc(arena, new_size);
    if (old_size)
        memcpy(grown, old, old_size);
    if (old_size >= LARGE && !arena->take)
        remove_chunk(arena, (Chunk *)old - 1);
    return grown;
}
