#include "sql/formats/parquet/column_writer.h"

/* Few enough that a dictionary which does not pay is given up early. */
#define MOST_ROWS_AT_ONCE 16384

LeafWriter **column_writers_create(Arena *arena, const PageStyle *style, const ParquetNode *node, LeafWriter **leaves)
{
    if (!node->children)
        *leaves++ = leaf_writer_create(arena, style, node);
    for (u32 i = 0; node->children && i < node->type->child_count; i++)
        leaves = column_writers_create(arena, style, &node->children[i], leaves);
    return leaves;
}

static u32 definition_of(const Entries *entries, u32 entry)
{
    return entries->definitions ? entries->definitions[entry] : entries->defined;
}

/* Raises the entries whose value is not NULL by a level, and returns those values. */
static const Vector *drop_nulls(Arena *arena, const Vector *vector, Entries *entries)
{
    const u8 *nulls = vector_nulls(arena, vector);
    if (!nulls && !entries->definitions) {
        entries->defined++;
        return vector;
    }
    u32 *definitions = ARENA_ARRAY(arena, u32, entries->count);
    u32 *kept = ARENA_ARRAY(arena, u32, vector->rows);
    u32 kept_count = 0;
    for (u32 entry = 0, row = 0; entry < entries->count; entry++) {
        definitions[entry] = definition_of(entries, entry);
        if (definitions[entry] != entries->defined)
            continue;
        bool is_present = !nulls || !nulls[row];
        definitions[entry] += is_present;
        kept[kept_count] = row++;
        kept_count += is_present;
    }
    entries->definitions = definitions;
    entries->defined++;
    return vector_gather(arena, vector, kept, kept_count);
}

/* Gives each element an entry, and an empty array one too. Returns the elements, in order. */
static const Vector *open_arrays(Arena *arena, const Vector *arrays, Entries *entries, u32 repetition)
{
    const Span *spans = arrays->data;
    u64 total = 0;
    for (u32 row = 0; row < arrays->rows; row++)
        total += spans[row].size;
    if (total + entries->count > LARGEST_PAGE)
        fail(TOO_LARGE_ARRAY_SIZE, "The arrays are too large for a Parquet page");
    u32 *elements = ARENA_ARRAY(arena, u32, total);
    u32 *definitions = ARENA_ARRAY(arena, u32, total + entries->count);
    u32 *repetitions = ARENA_ARRAY(arena, u32, total + entries->count);
    u32 count = 0;
    for (u32 entry = 0, element = 0; entry < entries->count; entry++) {
        u32 definition = definition_of(entries, entry);
        Span span = definition == entries->defined ? *spans++ : (Span){ 0 };
        for (u32 i = 0; i < span.size; i++) {
            elements[element++] = span.start + i;
            definitions[count + i] = definition + 1;
            repetitions[count + i] = repetition;
        }
        definitions[count] = definition + (span.size > 0);
        repetitions[count] = entries->repetitions ? entries->repetitions[entry] : 0;
        count += MAX(1, span.size);
    }
    *entries = (Entries){ count, definitions, repetitions, entries->defined + 1 };
    return vector_gather(arena, arrays->children[0], elements, total);
}

static void shred(Arena *arena, LeafWriter *const *leaves, const ParquetNode *node, const Vector *vector,
                  Entries entries)
{
    if (!node->children) {
        if (node->element.repetition == FIELD_OPTIONAL)
            vector = drop_nulls(arena, vector, &entries);
        leaf_writer_add(leaves[node->leaf], arena, vector, entries);
        return;
    }
    const Vector *flat = vector_flatten(arena, node->type->nullable ? drop_nulls(arena, vector, &entries) : vector);
    if (node->type->layout == LAYOUT_ARRAY) {
        const Vector *elements = open_arrays(arena, flat, &entries, node->children[0].row.repetition);
        shred(arena, leaves, &node->children[0], elements, entries);
        return;
    }
    for (u32 i = 0; i < node->type->child_count; i++)
        shred(arena, leaves, &node->children[i], flat->children[i], entries);
}

void column_write(Arena *arena, LeafWriter *const *leaves, const ParquetNode *node, const Vector *vector)
{
    u32 step = MIN(MOST_ROWS_AT_ONCE, 1 + PAGE_BYTES * vector->rows / (1 + vector_bytes(vector)));
    Arena *scratch = arena_child(arena);
    for (u64 start = 0; start < vector->rows; start += step) {
        u32 rows = MIN(step, vector->rows - start);
        shred(scratch, leaves, node, vector_slice(scratch, vector, start, rows), (Entries){ rows });
        arena_reset(scratch);
    }
    arena_destroy(scratch);
}
