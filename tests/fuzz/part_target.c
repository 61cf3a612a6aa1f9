/* An input is a part. A column's type follows from its id, and the key is the first column. */
#include "runtime/column/compare.h"
#include "runtime/column/document.h"
#include "storage/part/writer.h"
#include "tests/fuzz/target.h"

#define TYPE_COUNT 64
#define OPEN_TYPE_EVERY 16
#define SEED_COUNT 400
#define LONGEST_SEED (100 * KIB)
#define MOST_SEGMENTS_READ 4

static const PartColumn *known_columns(void)
{
    static PartColumn columns[TYPE_COUNT];
    static Arena *lasting;
    if (lasting)
        return columns;
    lasting = arena_create();
    random_seed(1);
    for (u32 id = 0; id < TYPE_COUNT; id++)
        columns[id] = (PartColumn){ id, random_type(lasting), STR("x") };
    for (u32 id = 0; id < TYPE_COUNT; id += OPEN_TYPE_EVERY) {
        columns[id].type = type_json(lasting, DEFAULT_DYNAMIC_TYPES, &(JsonOf){ .max_paths = id / OPEN_TYPE_EVERY });
        columns[id + 1].type = &plain_dynamic_type;
    }
    return columns;
}

static const Str paths[] = { { "a", 1 }, { "a.b", 3 }, { "c", 1 }, { "d", 1 } };

/* An Int64 or a String. */
static void add_random_dynamic(Buffer *out)
{
    bool is_number = random_below(3);
    buffer_add_sized(out, (Str){ (char[]){ is_number ? CODE_INT64 : CODE_STRING }, 1 });
    buffer_add(out, &(u64){ random_below(1000) }, is_number ? sizeof(u64) : random_below(sizeof(u64)));
}

static const Vector *random_open_values(Arena *arena, const Type *type, u32 rows)
{
    Vector *vector = vector_new(arena, type, rows);
    Str *values = vector->data;
    Buffer bytes = { arena };
    for (u32 row = 0; row < rows; row++) {
        size_t start = bytes.size;
        if (type->id == TYPE_DYNAMIC && random_below(4))
            add_random_dynamic(&bytes);
        for (u32 i = 0; type->id == TYPE_JSON && i < COUNT_OF(paths); i += 1 + random_below(2)) {
            buffer_add_sized(&bytes, paths[i]);
            size_t value = sized_begin(&bytes);
            add_random_dynamic(&bytes);
            sized_end(&bytes, value);
        }
        values[row].size = bytes.size - start;
    }
    strings_place(values, rows, &bytes);
    return vector;
}

/* Copying follows every code, span and string. */
static void touch(Arena *arena, const Vector *vector, u32 rows)
{
    ENSURE(vector->rows == rows);
    vector_copy(arena, vector);
}

static void read_segment(Arena *arena, Part *part, const PartColumn *column, u32 segment)
{
    u32 rows = part_segments(part)[segment].rows;
    u32 count;
    const u32 *listed = random_rows(arena, rows, &count);
    /* Chosen rows come first: their paths must not rely on checks that a whole read makes. */
    touch(arena, part_read(arena, part, column, segment, listed, count), count);
    touch(arena, part_read(arena, part, column, segment, (u32[]){ rows - 1 }, 1), 1);
    if (column->type->id == TYPE_JSON)
        touch(arena, part_read_path(arena, part, column, segment, listed, count, PICK(paths)), count);
    if (column->type->layout == LAYOUT_STRING && !type_is_open(column->type))
        touch(arena, part_read_lengths(arena, part, column, segment, listed, count), count);
    touch(arena, part_read(arena, part, column, segment, NULL, rows), rows);
    bool has_nulls;
    const Vector *bounds = part_bounds(arena, part, column, segment, &has_nulls);
    if (bounds)
        value_compare(bounds, 0, bounds, 1, false);
}

static bool run(Arena *arena, Str input)
{
    const PartColumn *columns = known_columns();
    Part *part = part_open_bytes(arena, input, "input");
    random_seed(input.size);
    const PartColumn *key = NULL;
    for (const PartColumn *column = columns; column < columns + TYPE_COUNT; column++) {
        for (u32 segment = 0; segment < MIN(part_segment_count(part), MOST_SEGMENTS_READ); segment++) {
            if (!part_has_segment(part, column->id, segment))
                continue;
            key = key ? key : column;
            read_segment(arena, part, column, segment);
        }
    }
    if (!key)
        return false;
    Block index = part_index(arena, part, &key->type, 1);
    touch(arena, index.columns[0], part_granule_count(part) + 1);
    part_column_bytes(part_with_patches(arena, (Part *[]){ part, part }, 2), key->id);
    return true;
}

static Str random_part(Arena *arena)
{
    static const u32 most_rows[] = { 3, 40, 40, 300, 300, 300, 1500, 1500, 1500, 20000 };
    PartColumn columns[2];
    u32 count = 1 + (random_below(8) == 0);
    u32 first = random_below(TYPE_COUNT - count + 1);
    for (u32 i = 0; i < count; i++) {
        columns[i] = known_columns()[first + i];
        columns[i].codec.kind = random_below(8) ? CODEC_DEFAULT : CODEC_LZ4 + random_below(2);
    }
    PartWriter *writer = part_writer_start(arena, &(PartOptions){ columns, count, .granule_rows = 256 });
    for (u32 segments = 1 + (random_below(8) == 0); segments; segments--) {
        u64 most = PICK(most_rows);
        Block block = block_new(arena, count, 1 + random_below(most));
        for (u32 i = 0; i < count; i++)
            block.columns[i] = (type_is_open(columns[i].type) ? random_open_values
                                                              : random_vector)(arena, columns[i].type, block.rows);
        part_writer_add(writer, &block, &(Block){ block.rows, 1, block.columns });
    }
    return part_writer_finish(writer).bytes;
}

static Inputs make_seeds(Arena *arena)
{
    Inputs seeds = { 0 };
    known_columns();
    for (u32 i = 0; i < SEED_COUNT; i++) {
        Arena *scratch = arena_child(arena);
        random_seed(i);
        Str part = random_part(scratch);
        if (part.size <= LONGEST_SEED)
            LIST_ADD(arena, &seeds, str_copy(arena, part));
        arena_destroy(scratch);
    }
    return seeds;
}

static Str mutate(Arena *arena, Str input, Str other)
{
    return mutate_binary_bytes(arena, input);
}

const FuzzTarget part_target = { "part", run, make_seeds, mutate };
