/* Reads a part. Its rows are cut into segments of at most BLOCK_ROWS rows, and those into granules.
 * Every byte is checked as it is read; damage fails, naming the part and the column. */
#pragma once

#include "storage/part/column.h"

typedef struct Part Part;

typedef struct {
    u64 first_row;
    u32 rows;
    u32 first_granule;
    u32 granule_count;
    u32 granule_rows; /* the segment's last granule may have fewer */
} PartSegment;

/* The handle is private to the process, and lasts until `arena` ends. Recently used files stay open, so opening one
 * again makes no system call: a path must never be used for a second part. */
Part *part_open(Arena *arena, const char *path);
/* The same, but errors call it by `title` as well, until the file is opened under another. */
Part *part_open_titled(Arena *arena, const char *path, const char *title);
/* Borrows `bytes`. `name` is for messages. */
Part *part_open_bytes(Arena *arena, Str bytes, const char *name);
/* The first of `layers`, with the segments of each later one in place of its own. Borrows the array. */
Part *part_with_patches(Arena *arena, Part *const *layers, u32 count);
/* Closes the files that nothing is using, so that deleted ones free their space. For a process that goes idle. */
void part_cache_clear(void);

u64 part_rows(const Part *part);
u32 part_granule_count(const Part *part);
u32 part_segment_count(const Part *part);
/* All of them, in order. */
const PartSegment *part_segments(const Part *part);

/* The key of each granule's first row, and then of the part's last row: part_granule_count() + 1 rows.
 * `types` are those of the key that was written, or of its first `count` columns. The columns are flat, are decoded
 * once, and last no longer than the handle. */
Block part_index(Arena *arena, Part *part, const Type *const *types, u32 count);

/* The bytes of the column's segments that no patch has replaced. */
u64 part_column_bytes(Part *part, u64 id);
/* The calls after these two need a segment that is present. */
bool part_has_segment(Part *part, u64 id, u32 segment);
bool part_is_patched(Part *part, u64 id, u32 segment);

/* The listed rows of a segment, strictly ascending and counted from its start; NULL `rows` asks for all.
 * The result shares nothing with the part. Consecutive rows are decoded as a range. */
const Vector *part_read(Arena *arena, Part *part, const PartColumn *column, u32 segment, const u32 *rows, u32 count);
/* As part_read(), but gives a string column's lengths as UInt64, Nullable if the column is, and reads no text. */
const Vector *part_read_lengths(Arena *arena, Part *part, const PartColumn *column, u32 segment, const u32 *rows,
                                u32 count);
/* As part_read(), but gives the Dynamic values at one path of a JSON column. */
const Vector *part_read_path(Arena *arena, Part *part, const PartColumn *column, u32 segment, const u32 *rows,
                             u32 count, Str path);
/* Says that a segment, which may be absent, will be read soon. Costs nearly nothing while the data is cached. */
void part_read_ahead(Part *part, const PartColumn *column, u32 segment, bool lengths_only);

/* Two flat rows: a value at or below, and one at or above, every value in the segment that is not NULL. They are the
 * exact extremes, except that long strings are cut. NULL for arrays and tuples, with NaN, or if every row is NULL. */
const Vector *part_bounds(Arena *arena, Part *part, const PartColumn *column, u32 segment, bool *has_nulls);
