#include "sql/formats/parquet/column_reader.h"

#include "runtime/column/compare.h"
#include "sql/formats/parquet/convert.h"
#include "sql/formats/parquet/page_index.h"

struct ColumnReader {
    const ParquetNode *node;
    Arena *arena;
    PageSource *source;
    const ColumnChunk *chunks;
    LIST(LeafReader *) leaves;
    u64 next_row;
    PageIndex pages; /* of a flat column, once its bounds have been asked for */
    u32 page;        /* the first that may hold the rows that were last asked about */
};

static void open_leaves(ColumnReader *reader, Arena *arena, PageSource *source, const ParquetNode *node,
                        const ColumnChunk *chunks)
{
    if (!node->children)
        LIST_ADD(arena, &reader->leaves, leaf_reader_open(arena, source, node, &chunks[node->leaf]));
    for (u32 i = 0; node->children && i < node->type->child_count; i++)
        open_leaves(reader, arena, source, &node->children[i], chunks);
}

ColumnReader *column_reader_open(Arena *arena, PageSource *source, const ParquetNode *node, const ColumnChunk *chunks)
{
    ColumnReader *reader = ARENA_NEW(arena, ColumnReader, node, arena, source, chunks);
    open_leaves(reader, arena, source, node, chunks);
    return reader;
}

static bool starts_row(const LeafBlock *leaf, u32 entry, Levels row)
{
    return (!leaf->repetitions || leaf->repetitions[entry] <= row.repetition) &&
           leaf->definitions[entry] >= row.definition;
}

/* Any leaf below a list tells its sizes. Returns the number of elements. */
static u32 fill_spans(Span *spans, u32 rows, const ParquetNode *node, const LeafBlock *leaf)
{
    u32 row = 0;
    u32 elements = 0;
    for (u32 entry = 0; entry < leaf->entry_count; entry++) {
        if (starts_row(leaf, entry, node->row)) {
            parquet_expect(row < rows, "the parts of a nested column have different sizes");
            spans[row++] = (Span){ elements, 0 };
        }
        if (starts_row(leaf, entry, node->children[0].row)) {
            parquet_expect(row, "an element belongs to no list");
            spans[row - 1].size++;
            elements++;
        }
    }
    parquet_expect(row == rows, "the parts of a nested column have different sizes");
    return elements;
}

/* Any leaf below a tuple tells where it is NULL. */
static u8 *absent_tuples(Arena *arena, u32 rows, const ParquetNode *node, const LeafBlock *leaf)
{
    u8 *absent = ARENA_ZEROED(arena, u8, rows);
    for (u32 entry = 0, row = 0; entry < leaf->entry_count && row < rows; entry++) {
        if (starts_row(leaf, entry, node->row))
            absent[row++] = leaf->definitions[entry] < node->largest.definition;
    }
    return absent;
}

static const Vector *assemble(Arena *arena, const ParquetNode *node, const LeafBlock *leaves, u32 rows)
{
    const LeafBlock *leaf = &leaves[node->leaf];
    if (!node->children) {
        parquet_expect(leaf->values->rows == rows, "the parts of a nested column have different sizes");
        return leaf->values;
    }
    Vector *vector = vector_new(arena, node->type, rows);
    if (node->type->nullable && leaf->definitions)
        vector->nulls = absent_tuples(arena, rows, node, leaf);
    u32 child_rows = node->type->layout == LAYOUT_ARRAY ? fill_spans(vector->data, rows, node, leaf) : rows;
    for (u32 i = 0; i < node->type->child_count; i++)
        vector->children[i] = assemble(arena, &node->children[i], leaves, child_rows);
    return vector;
}

const Vector *column_reader_read(ColumnReader *reader, Arena *arena, u64 first_row, u32 rows)
{
    ENSURE(first_row >= reader->next_row);
    LeafBlock *leaves = ARENA_ARRAY(arena, LeafBlock, reader->leaves.count);
    for (u32 i = 0; i < reader->leaves.count; i++) {
        leaf_reader_skip(reader->leaves.items[i], first_row - reader->next_row);
        leaves[i] = leaf_reader_read(reader->leaves.items[i], arena, rows);
    }
    reader->next_row = first_row + rows;
    return assemble(arena, reader->node, leaves, rows);
}

static bool has_integers(const ParquetNode *node)
{
    return node->element.physical == PHYSICAL_INT32 || node->element.physical == PHYSICAL_INT64;
}

static const Vector *bounds_of(Arena *arena, const ParquetNode *node, const ChunkStatistics *statistics)
{
    const Str ends[] = { statistics->minimum, statistics->maximum };
    Vector *bounds = vector_new(arena, node->type, COUNT_OF(ends));
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (!ends[i].data || (has_integers(node) && ends[i].size != physical_width(&node->element)))
            return NULL;
        if (has_integers(node))
            convert_plain(node, (u8 *)bounds->data + i * node->type->width, ends[i].data, 1);
        else
            ((Str *)bounds->data)[i] = ends[i];
    }
    return value_compare(bounds, 0, bounds, 1, false) <= 0 ? bounds : NULL;
}

/* A chunk with no index counts as one page. So does a remote one, whose index would cost requests and save none. */
static void load_page_index(ColumnReader *reader)
{
    if (!reader->source->file.remote)
        reader->pages = page_index_read(&reader->source->file, reader->arena, reader->chunks);
    if (!reader->pages.count)
        LIST_ADD(reader->arena, &reader->pages, (PageEntry){ .statistics = reader->chunks->statistics });
}

const Vector *column_reader_bounds(ColumnReader *reader, Arena *arena, u64 first_row, u32 rows, bool *has_nulls)
{
    const ParquetNode *node = reader->node;
    *has_nulls = true;
    if (node->children || (!has_integers(node) && node->type->id != TYPE_STRING))
        return NULL;
    if (!reader->pages.count)
        load_page_index(reader);
    const PageEntry *pages = reader->pages.items;
    while (reader->page + 1 < reader->pages.count && pages[reader->page + 1].first_row <= first_row)
        reader->page++;
    const Vector *ends[2] = { 0 };
    bool may_be_null = false;
    for (u32 i = reader->page; i < reader->pages.count && pages[i].first_row < first_row + rows; i++) {
        may_be_null |= pages[i].is_all_null || pages[i].statistics.null_count != 0;
        if (pages[i].is_all_null && node->type->nullable)
            continue;
        const Vector *own = bounds_of(arena, node, &pages[i].statistics);
        if (!own)
            return NULL;
        if (!ends[0] || value_compare(own, 0, ends[0], 0, false) < 0)
            ends[0] = vector_slice(arena, own, 0, 1);
        if (!ends[1] || value_compare(own, 1, ends[1], 0, false) > 0)
            ends[1] = vector_slice(arena, own, 1, 1);
    }
    *has_nulls = node->type->nullable && may_be_null;
    return ends[0] ? vector_concat(arena, node->type, ends, COUNT_OF(ends)) : NULL;
}
