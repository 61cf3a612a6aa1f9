/* The part files that this process has opened. A query may hold any number of parts, so descriptors have a limit of
 * their own, and a part whose descriptor was closed opens its file again. */
#include "runtime/base/hash.h"
#include "storage/part/part.h"

#define BUCKETS 1024
#define MOST_DESCRIPTORS 128
#define MOST_IDLE_PARTS 256
#define LONGEST_TITLE 511

typedef struct CachedPart CachedPart;
struct CachedPart {
    Part part;
    CachedPart *next_in_bucket;
    u32 users;
    Arena *file_arena;
    IoFile file; /* has no path while it is closed */
    u32 descriptor_slot;
    char title[LONGEST_TITLE + 1];
};

static CachedPart *buckets[BUCKETS];
static u32 idle_count;
/* Slots are reused in turn. */
static CachedPart *descriptor_owners[MOST_DESCRIPTORS];
static u32 next_descriptor_slot;

static void close_file(CachedPart *cached)
{
    if (!cached || !cached->file.path)
        return;
    arena_reset(cached->file_arena);
    cached->file.path = NULL;
    descriptor_owners[cached->descriptor_slot] = NULL;
}

IoFile part_file(Part *part)
{
    CachedPart *cached = (CachedPart *)part;
    if (!cached->file.path) {
        cached->descriptor_slot = next_descriptor_slot++ % MOST_DESCRIPTORS;
        close_file(descriptor_owners[cached->descriptor_slot]);
        cached->file = io_open(cached->file_arena, part->name);
        descriptor_owners[cached->descriptor_slot] = cached;
    }
    return cached->file;
}

/* Goes round the buckets from where it last stopped. */
static void evict_until(u32 most_idle)
{
    static u32 bucket;
    while (idle_count > most_idle) {
        for (CachedPart **link = &buckets[bucket++ % BUCKETS]; *link;) {
            CachedPart *cached = *link;
            if (cached->users) {
                link = &cached->next_in_bucket;
                continue;
            }
            *link = cached->next_in_bucket;
            idle_count--;
            close_file(cached);
            arena_destroy(cached->part.arena);
        }
    }
}

void part_cache_clear(void)
{
    evict_until(0);
}

static void release(void *resource)
{
    CachedPart *cached = resource;
    idle_count += --cached->users == 0;
    evict_until(MOST_IDLE_PARTS);
}

static void set_title(CachedPart *cached, const char *title)
{
    if (title)
        *stpncpy(cached->title, title, strnlen(title, LONGEST_TITLE)) = 0;
    cached->part.title = title ? cached->title : NULL;
}

typedef struct {
    Arena *arena;
    const char *path;
    const char *title;
    RemoteOpener *open_remote;
    const void *data;
    CachedPart *cached;
} Opening;

static void open_part(void *context)
{
    Opening *opening = context;
    Arena *arena = opening->arena;
    opening->cached = ARENA_NEW(arena, CachedPart, { arena, str_copy(arena, str_of(opening->path)).data },
                                .file_arena = arena_child(arena));
    set_title(opening->cached, opening->title);
    if (opening->open_remote)
        opening->cached->part.remote = opening->open_remote(arena, opening->path, opening->data);
    part_read_footer(&opening->cached->part);
}

static CachedPart *add_part(CachedPart **bucket, Opening opening)
{
    Error error;
    if (!guard(open_part, &opening, &error)) {
        close_file(opening.cached);
        arena_destroy(opening.arena);
        fail_with(&error);
    }
    opening.cached->next_in_bucket = *bucket;
    *bucket = opening.cached;
    idle_count++;
    return opening.cached;
}

Part *part_open_remote(Arena *arena, const char *path, const char *title, RemoteOpener *open, const void *data)
{
    CachedPart **bucket = &buckets[hash_str(str_of(path)) % BUCKETS];
    CachedPart *cached = *bucket;
    while (cached && strcmp(cached->part.name, path) != 0)
        cached = cached->next_in_bucket;
    if (!cached)
        cached = add_part(bucket, (Opening){ arena_create(), path, title, open, data });
    set_title(cached, title);
    idle_count -= cached->users++ == 0;
    arena_defer(arena, release, cached);
    return &cached->part;
}

Part *part_open_titled(Arena *arena, const char *path, const char *title)
{
    return part_open_remote(arena, path, title, NULL, NULL);
}

Part *part_open(Arena *arena, const char *path)
{
    return part_open_titled(arena, path, NULL);
}
