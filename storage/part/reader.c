#include "storage/part/reader.h"

#include <stdlib.h>

#include "storage/encoding/bounds.h"
#include "storage/encoding/segment.h"
#include "storage/part/format.h"
#include "storage/part/part.h"

Part *part_open_bytes(Arena *arena, Str bytes, const char *name)
{
    Part *part = ARENA_NEW(arena, Part, arena, str_copy(arena, str_of(name)).data, bytes.data, bytes.size);
    part_read_footer(part);
    return part;
}

Part *part_with_patches(Arena *arena, Part *const *layers, u32 count)
{
    Part *base = layers[0];
    if (count == 1)
        return base;
    for (u32 i = 1; i < count; i++) {
        const Part *patch = layers[i];
        bool fits = patch->first_segment + patch->segment_count <= base->segment_count;
        for (u32 at = 0; fits && at < patch->segment_count; at++)
            fits = patch->segments[at].rows == base->segments[patch->first_segment + at].rows;
        if (!fits)
            fail(CORRUPTED_DATA, "The patch %s does not fit the part %s", patch->name, base->name);
    }
    Part *part = arena_copy(arena, base, sizeof *base);
    part->layers = layers;
    part->layer_count = count;
    return part;
}

static Part *base_of(Part *part)
{
    return part->layer_count ? part->layers[0] : part;
}

u64 part_rows(const Part *part)
{
    return part->rows;
}

u32 part_granule_count(const Part *part)
{
    return part->granule_count;
}

u32 part_segment_count(const Part *part)
{
    return part->segment_count;
}

const PartSegment *part_segments(const Part *part)
{
    return part->segments;
}

static int compare_id(const void *id, const void *column)
{
    u64 wanted = *(const u64 *)id;
    u64 found = ((const StoredColumn *)column)->id;
    return (wanted > found) - (wanted < found);
}

static StoredColumn *find_column(const Part *part, u64 id)
{
    return bsearch(&id, part->columns, part->column_count, sizeof(StoredColumn), compare_id);
}

typedef struct {
    Part *layer;
    StoredColumn *column;
} Directory;

static void read_directory(void *context)
{
    const Directory *directory = context;
    part_stored_segments(directory->layer, directory->column);
}

static SegmentPlace locate_in(Part *layer, u64 id, u32 segment)
{
    StoredColumn *column = segment < layer->segment_count ? find_column(layer, id) : NULL;
    Error error;
    if (column && !column->segments && !guard(read_directory, &(Directory){ layer, column }, &error))
        part_fail(layer, NULL, &error);
    if (!column || column->segments[segment].is_absent)
        return (SegmentPlace){ 0 };
    return (SegmentPlace){ layer, column, &column->segments[segment] };
}

SegmentPlace part_locate(Part *part, u64 id, u32 segment)
{
    ENSURE(segment < part->segment_count);
    for (u32 i = part->layer_count; i > 1; i--) {
        Part *patch = part->layers[i - 1];
        SegmentPlace place = locate_in(patch, id, segment - patch->first_segment);
        if (place.layer)
            return place;
    }
    return locate_in(base_of(part), id, segment);
}

bool part_has_segment(Part *part, u64 id, u32 segment)
{
    return part_locate(part, id, segment).layer;
}

bool part_is_patched(Part *part, u64 id, u32 segment)
{
    const Part *layer = part_locate(part, id, segment).layer;
    return layer && layer != base_of(part);
}

u64 part_column_bytes(Part *part, u64 id)
{
    if (!part->layer_count) {
        const StoredColumn *column = find_column(part, id);
        return column ? column->bytes + column->directory.size : 0;
    }
    u64 bytes = 0;
    for (u32 segment = 0; segment < part->segment_count; segment++) {
        const StoredSegment *stored = part_locate(part, id, segment).segment;
        bytes += stored ? stored->vector.head.size + stored->vector.pages_size + stored->bounds.size : 0;
    }
    return bytes;
}

/* One call's arguments and result. Each runs under a guard, so that any error can name the part and the column. */
typedef struct {
    Arena *arena;
    Part *part; /* becomes the layer that holds the segment */
    const PartColumn *column;
    u32 segment; /* or which key */
    Rows rows;
    bool lengths_only;
    Str path;
    u32 segment_rows;
    const StoredVector *stored;
    const Vector *result;
    bool has_nulls;
} Request;

static const Vector *run(void body(void *), Request *request)
{
    Error error;
    if (!guard(body, request, &error))
        part_fail(request->part, request->column, &error);
    return request->result;
}

static void expect_layout(const Request *request, u32 signature)
{
    if (signature != layout_signature(request->column->type))
        fail(TYPE_MISMATCH, "The data was stored with another type");
}

static const StoredSegment *find_segment(Request *request)
{
    SegmentPlace place = part_locate(request->part, request->column->id, request->segment);
    if (!place.layer)
        fail(NO_SUCH_COLUMN_IN_TABLE, "The column is missing");
    request->segment_rows = request->part->segments[request->segment].rows;
    request->part = place.layer;
    expect_layout(request, place.column->signature);
    return place.segment;
}

static void read_pages(void *source, IoRead *reads, u32 count)
{
    const Request *request = source;
    for (u32 i = 0; i < count; i++)
        reads[i].offset += request->stored->pages_offset;
    part_read_bytes(request->part, reads, count);
}

static void decode(Request *request, const StoredVector *stored, u32 rows)
{
    request->stored = stored;
    Segment segment = { request->column->type,
                        rows,
                        part_read_blob(request->arena, request->part, &stored->head),
                        { read_pages, request, stored->pages_size } };
    if (request->path.data)
        request->result = segment_decode_path(request->arena, &segment, request->rows, request->path);
    else
        request->result =
            (request->lengths_only ? segment_decode_lengths : segment_decode)(request->arena, &segment, request->rows);
}

static void read_segment(void *context)
{
    Request *request = context;
    const StoredSegment *stored = find_segment(request);
    decode(request, &stored->vector, request->segment_rows);
}

static Rows chosen_rows(const Part *part, u32 segment, const u32 *rows, u32 count)
{
    return rows_listed(rows, rows ? count : part->segments[segment].rows);
}

const Vector *part_read(Arena *arena, Part *part, const PartColumn *column, u32 segment, const u32 *rows, u32 count)
{
    return run(read_segment, &(Request){ arena, part, column, segment, chosen_rows(part, segment, rows, count) });
}

const Vector *part_read_lengths(Arena *arena, Part *part, const PartColumn *column, u32 segment, const u32 *rows,
                                u32 count)
{
    return run(read_segment, &(Request){ arena, part, column, segment, chosen_rows(part, segment, rows, count), true });
}

const Vector *part_read_path(Arena *arena, Part *part, const PartColumn *column, u32 segment, const u32 *rows,
                             u32 count, Str path)
{
    return run(read_segment,
               &(Request){ arena, part, column, segment, chosen_rows(part, segment, rows, count), .path = path });
}

static void read_ahead(void *context)
{
    Request *request = context;
    const StoredVector *stored = &find_segment(request)->vector;
    Part *part = request->part;
    if (stored->head.inline_bytes || part->bytes)
        return;
    u64 numbers_size = (u64)request->segment_rows * sizeof(u32);
    u64 size = stored->head.size + MIN(stored->pages_size, request->lengths_only ? numbers_size : UINT64_MAX);
    if (part->remote)
        part->remote->read_ahead(part->remote, stored->head.offset, size);
    else
        io_read_ahead(part_file(part), stored->head.offset, size);
}

void part_read_ahead(Part *part, const PartColumn *column, u32 segment, bool lengths_only)
{
    /* A segment whose rows are all deleted may still have a type that its column has left. */
    const StoredColumn *stored = part->bytes ? NULL : part_locate(part, column->id, segment).column;
    if (stored && stored->signature == layout_signature(column->type))
        run(read_ahead, &(Request){ NULL, part, column, segment, .lengths_only = lengths_only });
}

static void read_bounds(void *context)
{
    Request *request = context;
    const StoredSegment *stored = find_segment(request);
    request->has_nulls = stored->has_nulls;
    if (request->segment_rows == 1) {
        request->rows = rows_all(1);
        decode(request, &stored->vector, 1);
        request->result = bounds_of(request->arena, vector_flatten(request->arena, request->result));
    } else if (stored->bounds.size) {
        request->rows = rows_all(2);
        decode(request, &(StoredVector){ { stored->bounds.size, stored->bounds.data } }, 2);
        request->result = vector_flatten(request->arena, request->result);
    }
}

const Vector *part_bounds(Arena *arena, Part *part, const PartColumn *column, u32 segment, bool *has_nulls)
{
    Request request = { arena, part, column, segment };
    run(read_bounds, &request);
    *has_nulls = request.has_nulls;
    return request.result;
}

static void read_key(void *context)
{
    Request *request = context;
    if (request->segment >= request->part->key_count)
        fail(CORRUPTED_DATA, "The part's key has too few columns");
    StoredKey *key = &request->part->keys[request->segment];
    expect_layout(request, key->signature);
    if (!key->decoded) {
        Arena *lasting = request->part->arena;
        decode(request, &key->vector, request->rows.count);
        const Vector *copy = vector_copy(lasting, vector_flatten(request->arena, request->result));
        key->decoded = vector_retype(lasting, copy, type_copy(lasting, request->column->type));
    }
    request->result = vector_retype(request->arena, key->decoded, request->column->type);
}

Block part_index(Arena *arena, Part *part, const Type *const *types, u32 count)
{
    Block index = block_new(arena, count, part->granule_count + 1);
    for (u32 i = 0; i < count; i++) {
        PartColumn key = { .type = types[i], .name = STR("<primary index>") };
        index.columns[i] = run(read_key, &(Request){ arena, base_of(part), &key, i, rows_all(index.rows) });
    }
    return index;
}
