#include "sql/engines/derived/skip_index.h"

#include "sql/engines/merge_tree/columns.h"
#include "sql/engines/words.h"
#include "sql/exec/evaluator.h"
#include "sql/syntax/print.h"

/* A segment of entries is small, since a scan's task wants only a few of them. */
#define SEGMENT_ENTRIES 256
#define SEGMENT_BYTES (4 * MIB)

void skip_index_add_column(Context *context, SkipIndex *index, const Type *type)
{
    LIST_ADD(context->shared, &index->columns, (PartColumn){ index->columns.count + 1, type, index->derived.name });
}

static const IndexKind *kind_named(Str name)
{
    if (str_is(name, "minmax"))
        return &minmax_index;
    if (str_is(name, "set"))
        return &set_index;
    if (word_is_among(name, "bloom_filter tokenbf_v1 ngrambf_v1 text"))
        return &bloom_index;
    fail(word_is_among(name, "hypothesis vector_similarity sparse_grams") ? NOT_IMPLEMENTED : INCORRECT_QUERY,
         "There is no index type `%s`. Use minmax, set, bloom_filter, tokenbf_v1, ngrambf_v1 or text", name.data);
}

const SkipIndex *skip_index_resolve(Context *context, const Table *table, const IndexDefinition *definition)
{
    SkipIndex *index =
        ARENA_NEW(context->shared, SkipIndex, { definition->name }, definition, kind_named(definition->type->name));
    const char *name = definition->name.data;
    if (!definition->granularity)
        fail(BAD_ARGUMENTS, "The GRANULARITY of index `%s` must be at least 1", name);
    Nodes nodes = table_key_nodes(&definition->expression);
    if (!nodes.count)
        fail(INCORRECT_QUERY, "The index `%s` has no expression", name);
    FOR_EACH (node, nodes) {
        Context strict = context_for_stored(context, *node, str_format(context->arena, "The index `%s`", name).data);
        const Expr *expr = table_analyze_stored(&strict, table, *node);
        if (expr->kind == EXPR_CONSTANT)
            fail(INCORRECT_QUERY, "The index `%s` cannot hold a constant", name);
        LIST_ADD(context->shared, &index->derived.inputs, expr);
    }
    index->kind->resolve(context, index, definition->type->arguments);
    index->derived.label =
        derived_label(context, table, node_sql(context->arena, definition->type), index->derived.inputs);
    return index;
}

typedef struct {
    const SkipIndex *index;
    PartWriter *writer;
    Arena *arena; /* of the entries that wait */
    Block entries[SEGMENT_ENTRIES];
    u32 count;
    u64 bytes;
} EntryWriter;

static void write_entries(EntryWriter *out)
{
    if (!out->count)
        return;
    Block entries = block_concat(out->arena, out->entries, out->count);
    part_writer_add(out->writer, &entries, NULL);
    arena_reset(out->arena);
    out->count = 0;
    out->bytes = 0;
}

/* Any entry is true of a granule whose rows have all been deleted. */
static Block blank_entry(Arena *arena, const SkipIndex *index)
{
    Block entry = block_new(arena, index->columns.count, 1);
    for (u32 i = 0; i < entry.count; i++)
        entry.columns[i] = vector_defaults(arena, index->columns.items[i].type, 1);
    return entry;
}

/* `values` has a row for each of `rows`. */
static void add_entries(EntryWriter *out, Arena *arena, StoredRows rows, const Block *values)
{
    const SkipIndex *index = out->index;
    const PartSegment *segment = &part_segments(rows.part)[rows.segment];
    Arena *scratch = arena_child(arena);
    for (u32 granule = 1, start = 0, end = 0; granule <= segment->granule_count; granule++, start = end) {
        u32 limit = granule * segment->granule_rows;
        if (!rows.rows)
            end = MIN(limit, rows.count);
        while (rows.rows && end < rows.count && rows.rows[end] < limit)
            end++;
        Block slice = end > start ? block_slice(scratch, values, start, end - start) : (Block){ 0 };
        Block entry = slice.rows ? index->kind->summarize(scratch, index, &slice) : blank_entry(scratch, index);
        for (u32 i = 0; i < entry.count; i++)
            entry.columns[i] = vector_retype(scratch, entry.columns[i], index->columns.items[i].type);
        out->entries[out->count++] = block_copy(out->arena, &entry);
        out->bytes += block_bytes(&entry);
        arena_reset(scratch);
        if (out->count == SEGMENT_ENTRIES || out->bytes >= SEGMENT_BYTES)
            write_entries(out);
    }
}

PartPiece skip_index_build(Context *context, const Table *table, const SkipIndex *index, PieceMaker *maker,
                           const CatalogPart *record)
{
    Arena *arena = arena_child(context->arena);
    Exprs inputs = index->derived.inputs;
    bool *wanted = ARENA_ZEROED(arena, bool, table->fields.count);
    mark_columns(context, wanted, inputs);
    Evaluator *evaluator = evaluator_create(context, arena, inputs.items, inputs.count, NULL);
    Part *part = stored_open(context, arena, record);
    PartWriter *writer = piece_begin(maker, arena, (PartOptions){ index->columns.items, index->columns.count });
    EntryWriter *out = ARENA_NEW(arena, EntryWriter, index, writer, arena_child(arena));
    Arena *scratch = arena_child(arena);
    for (u32 segment = 0; segment < part_segment_count(part); segment++) {
        context_check(context);
        StoredRows alive = stored_alive(scratch, stored_segment(part, segment));
        Block values = { 0 };
        if (alive.count) {
            Block rows = stored_read_block(scratch, table, wanted, alive);
            values = evaluator_run(evaluator, scratch, &rows);
        }
        add_entries(out, scratch, alive, &values);
        arena_reset(scratch);
    }
    write_entries(out);
    PartPiece piece = piece_finish(maker, writer, NULL);
    arena_destroy(arena);
    return piece;
}
