/* The inside of an open part: what footer.c parses, cache.c keeps and reader.c decodes from. */
#pragma once

#include "runtime/base/error.h"
#include "runtime/io/io.h"
#include "storage/part/remote.h"

typedef struct {
    u64 size;
    const char *inline_bytes; /* NULL if they lie at `offset` */
    u64 offset;
    u64 checksum;
} Blob;

typedef struct {
    Blob head;
    u64 pages_size;
    u64 pages_offset;
} StoredVector;

typedef struct {
    StoredVector vector;
    Str bounds;
    bool has_nulls;
    bool is_absent;
} StoredSegment;

typedef struct {
    u64 id;
    u32 signature;
    u64 bytes;
    Blob directory;
    const StoredSegment *segments; /* NULL until the directory is read */
} StoredColumn;

typedef struct {
    u32 signature;
    StoredVector vector;
    const Vector *decoded; /* NULL until it is first asked for */
} StoredKey;

struct Part {
    Arena *arena;
    const char *name;  /* a file's path */
    const char *bytes; /* NULL for a file */
    u64 size;
    const char *title;   /* of a file, or NULL */
    RemoteBytes *remote; /* in place of the file's own, or NULL */

    u64 rows;
    u32 granule_count;
    u32 first_segment; /* of the part that this one patches */
    u32 segment_count;
    const PartSegment *segments;
    u32 column_count;
    StoredColumn *columns; /* by ascending id */
    u32 key_count;
    StoredKey *keys;

    /* Only in what part_with_patches() gives, which is otherwise a copy of the first. */
    Part *const *layers;
    u32 layer_count;
};

/* Where a column's segment is stored. */
typedef struct {
    Part *layer; /* NULL if nowhere */
    const StoredColumn *column;
    const StoredSegment *segment;
} SegmentPlace;

SegmentPlace part_locate(Part *part, u64 id, u32 segment);

/* Fills in a part that has its first five fields, but for a file's size. */
void part_read_footer(Part *part);
/* Reads the column's directory the first time. */
const StoredSegment *part_stored_segments(Part *part, StoredColumn *column);
/* Offsets must lie within the part. */
void part_read_bytes(Part *part, const IoRead *reads, u32 count);
/* A checked copy. */
Str part_read_blob(Arena *arena, Part *part, const Blob *blob);
/* Adds the part's name, and the column's if given, to an error about damaged data, and passes the error on. */
_Noreturn void part_fail(const Part *part, const PartColumn *column, const Error *error);

/* The descriptor of a part that part_open() gave. It lasts until another part's is asked for. */
IoFile part_file(Part *part);
