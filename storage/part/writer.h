/* Writes a part: one immutable file, or the same bytes in memory. See docs/storage-format.md.
 * A writer dies with its arena and keeps no rows. It never deletes a file, not even an unfinished one. */
#pragma once

#include "storage/part/reader.h"

#define GRANULE_ROWS 8192

typedef struct {
    const PartColumn *columns; /* borrowed */
    u32 column_count;
    /* NULL keeps the part in memory. The file must not exist. */
    const char *path;
    /* With a path: a part of at most this many bytes stays in memory, and no file is made. */
    size_t memory_limit_bytes;
    u32 granule_rows;  /* 0 is GRANULE_ROWS */
    u64 granule_bytes; /* wide rows get fewer to stay near this, which is at most, and by default, 10 MB */
    bool skip_sync;
    u32 first_segment; /* of a patch: the first that it covers in its part */
} PartOptions;

typedef struct {
    u64 rows;
    u64 size_bytes;
    u64 uncompressed_bytes;
    u32 segment_count;
    u32 granule_count;
    Str bytes; /* in the writer's arena; `data` is NULL if the part went to its file */
} PartSummary;

typedef struct PartWriter PartWriter;

PartWriter *part_writer_start(Arena *arena, const PartOptions *options);
/* Appends rows, already in order: `block` has the options' columns, and `keys` the primary key's for the same rows
 * (NULL or no columns if there is no key). Vectors may have any form, so a permutation or a merge can be passed as
 * vector_dictionary(). Each call ends a segment: pass multiples of BLOCK_ROWS rows until the last. */
void part_writer_add(PartWriter *writer, const Block *block, const Block *keys);
/* Appends a segment of another part as it is stored there, with `keys` as its part_index(). */
void part_writer_copy(PartWriter *writer, Part *from, u32 segment, const Block *keys);
/* For a patch: appends the segment of `part` that it replaces next. `vectors` has an item for each column, NULL where
 * that stays as it is. With no `vectors` at all, takes over what the part's own patches hold. */
void part_writer_patch(PartWriter *writer, Part *part, const Vector *const *vectors);
/* Needs at least one row. Syncs the file, but not its folder. */
PartSummary part_writer_finish(PartWriter *writer);
