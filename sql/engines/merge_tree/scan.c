/* Reads a table. Each task is one segment, or the granules of it that the indexes keep. */
#include "sql/engines/derived/skipping.h"
#include "sql/engines/merge_tree/final.h"
#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/engines/merge_tree/segment.h"
#include "sql/engines/merge_tree/selection.h"
#include "sql/engines/merge_tree/summary.h"
#include "sql/engines/merge_tree/virtual.h"

#define READ_AHEAD_TASKS 2
/* A segment with much plain text is pushed in slices of about this many bytes, which stay in the cache. */
#define SLICE_BYTES (2 * MIB)
#define SMALLEST_SLICE_ROWS 4096
#define FIRST_SLICE_ROWS 16384

typedef struct {
    Relation relation;
    const Table *table;
    bool is_final;
    const Expr *folded; /* the rows that FINAL sees, or NULL for all */
} TableRelation;

typedef struct {
    u32 part;
    u32 segment;
    u32 first_span;
    u32 span_count; /* 0 for the whole segment */
} ScanTask;

typedef struct {
    Source source;
    const Table *table;
    const Relation *relation;
    const ScanColumn *columns;
    bool last_first;
    bool may_slice;
    LIST(ScanTask) tasks;
    LIST(Span) spans; /* of rows within a segment */
    IndexUses indexes;
} Scan;

/* One executor's place in the scan. */
typedef struct {
    Context *context;
    const Scan *scan;
    Arena *part_arena;
    SegmentReader reader;
    const Skipper *skipper; /* NULL if no skip index is used */
    Arena *task_arena;
    u32 slice_rows;
} Scanner;

static void *open_scan(Context *context, Source *source)
{
    const Scan *scan = (const Scan *)source;
    return ARENA_NEW(context->arena, Scanner, context, scan, arena_child(context->arena),
                     { scan->table, scan->relation, scan->columns }, NULL, arena_child(context->arena),
                     scan->may_slice ? FIRST_SLICE_ROWS : BLOCK_ROWS);
}

static const ScanTask *task_at(const Scan *scan, u64 number)
{
    if (number >= scan->tasks.count)
        return NULL;
    return &scan->tasks.items[scan->last_first ? scan->tasks.count - 1 - number : number];
}

static StoredRows slice_of(Arena *arena, StoredRows rows, u32 start, u32 count)
{
    if (count == rows.count)
        return rows;
    const Span span = { start, count };
    return rows.rows ? (StoredRows){ rows.part, rows.segment, rows.rows + start, count }
                     : segment_rows_in(arena, rows.part, rows.segment, &span, 1);
}

/* Each slice would decode a dictionary again, so text must outweigh those. */
static void choose_slice_rows(Scanner *scanner)
{
    SegmentReader *reader = &scanner->reader;
    u64 fitting = (u64)reader->rows.count * SLICE_BYTES / MAX(reader->text_bytes, 1);
    if (reader->other_bytes > reader->text_bytes / 2)
        scanner->slice_rows = BLOCK_ROWS;
    else if (reader->text_bytes)
        scanner->slice_rows = MIN(MAX(fitting, SMALLEST_SLICE_ROWS), BLOCK_ROWS);
    else
        scanner->slice_rows = MIN(2 * scanner->slice_rows, BLOCK_ROWS);
    reader->text_bytes = reader->other_bytes = 0;
}

static void push_slices(Scanner *scanner, Pipe *pipe, StoredRows rows)
{
    SegmentReader *reader = &scanner->reader;
    bool is_wanted = true;
    for (u32 start = 0; is_wanted && start < rows.count; start += reader->rows.count) {
        u32 left = rows.count - start;
        u32 slices = MAX((left + scanner->slice_rows / 2) / scanner->slice_rows, 1);
        reader->rows = slice_of(pipe_arena(pipe), rows, start, CEIL_DIV(left, slices));
        LazyBlock block = segment_block(reader);
        is_wanted = pipe_push_lazy(pipe, &block);
        reader->ahead = 0;
        if (scanner->scan->may_slice)
            choose_slice_rows(scanner);
    }
}

static bool read_task(void *state, u64 number, Pipe *pipe)
{
    Scanner *scanner = state;
    const Scan *scan = scanner->scan;
    const ScanTask *task = task_at(scan, number);
    const CatalogPart *record = &scan->table->stored.parts.items[task->part];
    SegmentReader *reader = &scanner->reader;
    Part *part = reader->rows.part;
    if (record != reader->record) {
        arena_reset(scanner->part_arena);
        part = stored_open(scanner->context, scanner->part_arena, record);
        reader->record = record;
        if (scan->indexes.count)
            scanner->skipper = skipper_open(scanner->context, scanner->part_arena, scan->indexes, record);
    }
    const ScanTask *ahead = task_at(scan, number + READ_AHEAD_TASKS);
    reader->ahead = ahead && ahead->part == task->part && !scanner->skipper ? ahead->segment : 0;
    Arena *arena = scanner->task_arena;
    arena_reset(arena);
    const Span *spans = task->span_count ? scan->spans.items + task->first_span : NULL;
    StoredRows rows = scanner->skipper
                          ? skipper_rows_in(scanner->skipper, arena, part, task->segment, spans, task->span_count)
                          : segment_rows_in(arena, part, task->segment, spans, task->span_count);
    reader->rows = stored_alive(arena, rows);
    push_slices(scanner, pipe, reader->rows);
    return true;
}

static void add_run(Arena *shared, Scan *scan, const Part *part, const GranuleRun *run)
{
    u32 last = segment_of_granule(part, run->end - 1);
    for (u32 number = segment_of_granule(part, run->first); number <= last; number++) {
        const PartSegment *segment = &part_segments(part)[number];
        Span span = segment_span(segment, run->first, run->end);
        const ScanTask *previous = scan->tasks.count ? &scan->tasks.items[scan->tasks.count - 1] : NULL;
        if (!previous || previous->part != run->part || previous->segment != number)
            LIST_ADD(shared, &scan->tasks, (ScanTask){ run->part, number, scan->spans.count });
        if (span.size < segment->rows) {
            LIST_ADD(shared, &scan->spans, span);
            scan->tasks.items[scan->tasks.count - 1].span_count++;
        }
        scan->source.estimated_rows += span.size;
    }
}

/* A part that is kept whole is not opened. */
static void add_tasks(Context *context, Scan *scan, const GranuleSelection *selection)
{
    Arena *part_arena = arena_child(context->arena);
    const CatalogPart *opened = NULL;
    const Part *part = NULL;
    FOR_EACH (run, selection->runs) {
        const CatalogPart *record = &scan->table->stored.parts.items[run->part];
        Summary summary = summary_of(record);
        if (run->end - run->first == summary.granule_count) {
            for (u32 segment = 0; segment < summary.segment_count; segment++)
                LIST_ADD(context->shared, &scan->tasks, (ScanTask){ run->part, segment });
            scan->source.estimated_rows += record->rows;
            continue;
        }
        if (record != opened) {
            arena_reset(part_arena);
            part = stored_open(context, part_arena, record);
            opened = record;
        }
        add_run(context->shared, scan, part, run);
    }
    arena_destroy(part_arena);
}

static void refuse_ephemeral(const TableRelation *self, const ScanRequest *request)
{
    u32 first_ephemeral = self->table->fields.count + virtual_count(self->table);
    for (const ScanColumn *column = request->columns; column < request->columns + request->column_count; column++)
        if (column->position >= first_ephemeral)
            fail(NO_SUCH_COLUMN_IN_TABLE, "The column `%s` is EPHEMERAL, so it has no values to read",
                 self->relation.fields.items[column->position].name.data);
}

/* With row numbers, a block is all of a segment's rows: a patch is made from it. */
static bool may_slice(const Relation *relation, const ScanRequest *request)
{
    bool reads_text = false;
    for (const ScanColumn *column = request->columns; column < request->columns + request->column_count; column++) {
        if (column->row_numbers)
            return false;
        const Type *type = relation->fields.items[column->position].type;
        reads_text |= type_is_string(type) && !type->low_cardinality && !column->lengths_only;
    }
    return reads_text;
}

static Source *scan_table(Context *context, const Relation *relation, const ScanRequest *request)
{
    const TableRelation *self = (const TableRelation *)relation;
    if (request->column_count)
        refuse_ephemeral(self, request);
    /* Under FINAL, a row that an index rules out may still replace one that passes. */
    IndexUses indexes = skipping_choose(context, self->table, self->is_final ? NULL : request->condition);
    if (self->is_final)
        return final_scan(context, self->table, relation, request, self->folded);
    GranuleSelection selection = select_granules(context, self->table, request->condition, PRUNE_BY_ANYTHING);
    Scan *scan = ARENA_NEW(context->shared, Scan, { .open = open_scan, .read = read_task }, self->table, relation);
    scan->columns = arena_copy(context->shared, request->columns, request->column_count * sizeof(ScanColumn));
    scan->last_first = request->last_first;
    scan->may_slice = may_slice(relation, request);
    add_tasks(context, scan, &selection);
    scan->source.task_count = scan->tasks.count;
    scan->indexes = indexes;
    scan->source.kept = selection.kept;
    bool is_explained = indexes.count && context->explains;
    scan->source.description =
        is_explained ? skipping_describe(context, self->table, indexes, &selection) : selection.description;
    return &scan->source;
}

const Relation *merge_tree_fold_only(Context *context, const Relation *relation, const Expr *condition)
{
    const TableRelation *self = (const TableRelation *)relation;
    if (relation->scan != scan_table || !self->is_final || !engine_takes_final(self->table->engine))
        return NULL;
    Exprs columns = expr_columns(context, condition);
    FOR_EACH (column, columns)
        if ((*column)->column >= self->table->fields.count)
            fail(NOT_IMPLEMENTED, "PREWHERE cannot read a virtual column under FINAL");
    TableRelation *copy = arena_copy(context->shared, self, sizeof *self);
    copy->folded = condition;
    return &copy->relation;
}

const Table *merge_tree_scanned(const Relation *relation)
{
    const TableRelation *self = (const TableRelation *)relation;
    return relation && relation->scan == scan_table && !self->is_final ? self->table : NULL;
}

const Relation *merge_tree_relation(Context *context, const Table *table, bool final)
{
    final = final && !final_changes_nothing(context, table);
    Relation relation = {
        table->stored.database, table->stored.name,        { table->fields.items, table->fields.count },
        .has_lengths = !final,  .has_row_numbers = !final, .scan = scan_table
    };
    for (u32 i = 0; i < virtual_count(table); i++)
        LIST_ADD(context->shared, &relation.fields, virtual_field(context, table, i));
    FOR_EACH (field, table->declared)
        if (table_default_kind(table, field->id) == DEFAULT_EPHEMERAL)
            LIST_ADD(context->shared, &relation.fields, (Field){ relation.fields.count, field->name, field->type });
    relation.hidden_count = relation.fields.count - table->fields.count;
    FOR_EACH (part, table->stored.parts)
        relation.estimated_rows += part->rows;
    return &ARENA_NEW(context->shared, TableRelation, relation, table, final)->relation;
}
