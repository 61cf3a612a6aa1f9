#include "sql/formats/orc/column_reader.h"

#include "runtime/column/selection.h"
#include "sql/formats/container/values.h"
#include "sql/formats/orc/leaves.h"

struct OrcReader {
    OrcValues values;
    bool has_nulls;
    RunReader present;
    OrcReader **children;
};

OrcReader *orc_reader_open(Arena *arena, OrcSource *source, const OrcLayout *layout, const OrcNode *node)
{
    Stretch present = layout->columns[node->number].streams[STREAM_PRESENT];
    OrcReader *reader = ARENA_NEW(
        arena, OrcReader, orc_values_open(arena, source, layout, node), present.end > present.start,
        { orc_stream_open(arena, source, present), RUNS_OF_BITS }, ARENA_ARRAY(arena, OrcReader *, node->child_count));
    for (u32 i = 0; i < node->child_count; i++)
        reader->children[i] = orc_reader_open(arena, source, layout, &node->children[i]);
    return reader;
}

/* A list or tuple of the children. Their types may differ from the node's in the scale of times. */
static Vector *vector_with_children(Arena *arena, const Type *usual, const void *data, const Vector **children,
                                    u32 rows)
{
    Type *type = arena_copy(arena, usual, sizeof *usual);
    const Type **types = ARENA_ARRAY(arena, const Type *, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        types[i] = children[i]->type;
    type->children = types;
    Vector *vector = vector_over(arena, type, data, NULL, rows);
    vector->children = children;
    return vector;
}

static const Vector *read_tuples(OrcReader *reader, Arena *arena, const Type *type, u32 count)
{
    const Vector **fields = ARENA_ARRAY(arena, const Vector *, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        fields[i] = orc_reader_read(reader->children[i], arena, count);
    return vector_with_children(arena, type, arena_alloc(arena, 0), fields, count);
}

static const Vector *read_lists(OrcReader *reader, Arena *arena, u32 count)
{
    const u64 *sizes = orc_read_runs(&reader->values.sizes, arena, count);
    Span *spans = ARENA_ARRAY(arena, Span, count);
    u32 total = 0;
    for (u32 i = 0; i < count; i++) {
        if (UNLIKELY(sizes[i] > ORC_MOST_VALUES - total))
            fail(INCORRECT_DATA, "The ORC data is damaged, or has over 2^26 list elements in one block");
        spans[i] = (Span){ total, sizes[i] };
        total += sizes[i];
    }
    const Type *type = reader->values.node->type;
    const Vector **elements = ARENA_ARRAY(arena, const Vector *, 1);
    *elements = type->id == TYPE_MAP ? read_tuples(reader, arena, type->children[0], total)
                                     : orc_reader_read(reader->children[0], arena, total);
    return vector_with_children(arena, type, spans, elements, count);
}

static const Vector *read_unions(OrcReader *reader, Arena *arena, u32 count)
{
    const OrcNode *node = reader->values.node;
    const u8 *tags = orc_read_runs(&reader->values.data, arena, count);
    struct {
        const Vector *values;
        u32 count;
        u32 taken;
        u32 alternative;
    } *parts = arena_zeroed(arena, node->child_count, sizeof *parts);
    for (u32 row = 0; row < count; row++) {
        orc_expect(tags[row] < node->child_count, "a union's tag is not among its types");
        parts[tags[row]].count++;
    }
    for (u32 i = 0; i < node->child_count; i++) {
        parts[i].values = orc_reader_read(reader->children[i], arena, parts[i].count);
        if (!type_equal(parts[i].values->type, node->children[i].type))
            fail(VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE, "A time in an ORC union does not fit DateTime64(9)");
        parts[i].alternative = variant_alternative(arena, node->type, node->children[i].type);
    }
    Builder builder = builder_start(arena, node->type, count);
    for (u32 row = 0; row < count; row++) {
        const Vector *values = parts[tags[row]].values;
        u32 place = parts[tags[row]].taken++;
        if (vector_is_null(values, place))
            variant_add_row(&builder, 0);
        else
            builder_add_row(variant_add_row(&builder, parts[tags[row]].alternative), values, place);
    }
    return builder_finish(&builder);
}

static const Vector *read_present(OrcReader *reader, Arena *arena, u32 count)
{
    switch (reader->values.node->kind) {
    case ORC_LIST:
    case ORC_MAP:
        return read_lists(reader, arena, count);
    case ORC_STRUCT:
        return read_tuples(reader, arena, reader->values.node->type, count);
    case ORC_UNION:
        return read_unions(reader, arena, count);
    default:
        return orc_values_read(&reader->values, arena, count);
    }
}

/* Moves each value to its place among `rows`. The other rows are NULL, or else empty. */
static const Vector *spread(Arena *arena, const Vector *values, const u32 *places, u32 rows)
{
    const Type *type = values->type;
    const Vector *dense = vector_flatten(arena, values);
    Vector *all = vector_over(arena, type, arena_zeroed(arena, rows, type->width), NULL, rows);
    if (type->layout == LAYOUT_STRING) {
        Str empty = str_copy(arena, STR(""));
        for (u32 row = 0; row < rows; row++)
            ((Str *)all->data)[row] = empty;
    }
    if (type->width)
        scatter_values(all->data, dense->data, type->width, places, dense->rows);
    for (u32 i = 0; i < type->child_count; i++)
        all->children[i] =
            type->layout == LAYOUT_ARRAY ? dense->children[i] : spread(arena, dense->children[i], places, rows);
    if (type->nullable) {
        all->nulls = memset(arena_alloc(arena, rows), 1, rows);
        scatter_values(all->nulls, dense->nulls ? dense->nulls : arena_zeroed(arena, dense->rows, 1), 1, places,
                       dense->rows);
    }
    return all;
}

static const Vector *spread_codes(Arena *arena, const Vector *dense, const u32 *places, u32 rows)
{
    u32 *codes = ARENA_ARRAY(arena, u32, rows);
    for (u32 row = 0; row < rows; row++)
        codes[row] = dense->entries->rows - 1;
    scatter_values(codes, dense->codes, sizeof *codes, places, dense->rows);
    return vector_dictionary(arena, dense->entries, codes, rows);
}

const Vector *orc_reader_read(OrcReader *reader, Arena *arena, u32 rows)
{
    const u8 *present = reader->has_nulls ? orc_read_runs(&reader->present, arena, rows) : NULL;
    u32 count = present ? count_nonzero(present, rows) : rows;
    const Vector *dense = read_present(reader, arena, count);
    if (count == rows)
        return dense;
    u32 *places = ARENA_ARRAY(arena, u32, count + SELECTION_SLACK);
    select_nonzero(places, present, rows);
    return (reader->values.dictionary ? spread_codes : spread)(arena, dense, places, rows);
}
