/* The planner's side of a scan: reads footers, matches columns by name, and cuts row groups into tasks. */
#include <stdlib.h>

#include "sql/formats/parquet/scan.h"
#include "sql/functions/cast.h"

/* Wide rows come in shorter blocks. */
#define BLOCK_BYTES (32 * MIB)
/* A task that starts inside a row group decodes its dictionaries and one page of each column again. */
#define SHORTEST_SPLIT_TASK (2 * (u64)BLOCK_ROWS)
#define LONGEST_TASK (32 * (u64)BLOCK_ROWS)
#define MOST_TASKS_A_GROUP 256
#define TASKS_AN_EXECUTOR 2
#define LONGEST_BOUND 256

typedef struct {
    Context *context;
    Arena *scratch; /* for one file */
    const ReadRequest *request;
    ScanFile *file;
    Footer footer;
    ParquetColumns columns;
    Fields inferred;
    LIST(const ScanGroup *) groups;
    u64 rows;
} Planning;

static void read_footer(Planning *planning)
{
    ParquetFile file = parquet_file_open(planning->context, planning->scratch, &planning->file->origin);
    planning->footer = parquet_file_footer(&file, planning->scratch);
    planning->columns = schema_columns(planning->scratch, planning->footer);
}

static ParquetOrigin origin_of(Context *context, const Input *input, u32 file)
{
    if (!input->file_count)
        return parquet_spool_request(context, input);
    return (ParquetOrigin){ &input->files[file], .size = input->files[file].size };
}

static int compare_names(const void *a, const void *b)
{
    return str_compare(((const ParquetColumn *)a)->element->name, ((const ParquetColumn *)b)->element->name);
}

/* Orders the columns by name, for find_column(). */
static void index_columns(Planning *planning)
{
    ParquetColumn *columns = planning->columns.items;
    qsort(columns, planning->columns.count, sizeof *columns, compare_names);
    for (u32 i = 1; i < planning->columns.count; i++) {
        if (compare_names(&columns[i - 1], &columns[i]) == 0)
            fail(DUPLICATE_COLUMN, "Two Parquet columns are named `%.*s`", STR_ARG(columns[i].element->name));
    }
}

static void infer_fields(void *data)
{
    Planning *planning = data;
    Arena *shared = planning->context->shared;
    read_footer(planning);
    FOR_EACH (column, planning->columns) {
        Field field = { planning->inferred.count, str_copy(shared, column->element->name),
                        schema_node(shared, column, NULL)->type };
        LIST_ADD(shared, &planning->inferred, field);
    }
    index_columns(planning);
}

Fields parquet_infer(Context *context, const Format *format, Input *input)
{
    if (!input->file_count)
        parquet_hold_request(context, input);
    ScanFile file = { origin_of(context, input, 0) };
    Planning planning = { context, arena_child(context->arena), .file = &file };
    parquet_run_in(&file.origin, NULL, infer_fields, &planning);
    arena_destroy(planning.scratch);
    return planning.inferred;
}

static const ParquetColumn *find_column(Planning *planning, Str name)
{
    ParquetColumn key = { &(SchemaElement){ name } };
    const ParquetColumn *found =
        bsearch(&key, planning->columns.items, planning->columns.count, sizeof key, compare_names);
    const Settings *settings = planning->context->settings;
    if (!found && settings->input_format_parquet_case_insensitive_column_matching) {
        FOR_EACH (column, planning->columns) {
            if (!str_equal_ignoring_case(column->element->name, name))
                continue;
            if (found)
                fail(DUPLICATE_COLUMN, "Several Parquet columns match `%.*s` when case is ignored", STR_ARG(name));
            found = column;
        }
    }
    if (!found && !settings->input_format_parquet_allow_missing_columns)
        fail(THERE_IS_NO_COLUMN, "The Parquet data has no column `%.*s`", STR_ARG(name));
    return found;
}

typedef LIST(u32) Leaves;

/* Adds the leaves that the column needs. */
static ScanField plan_field(Planning *planning, u32 position, Leaves *leaves)
{
    Context *context = planning->context;
    const Fields *fields = &planning->request->fields;
    if (position >= fields->count)
        return (ScanField){ .constant = input_file_column(context->shared, planning->file->origin.file,
                                                          position - fields->count, 1) };
    const Field *wanted = &fields->items[position];
    const ParquetColumn *column = find_column(planning, wanted->name);
    if (!column)
        return (ScanField){ .constant = vector_defaults(context->shared, wanted->type, 1) };

    ScanField field = { wanted->name, .node = schema_node(context->shared, column, wanted->type),
                        .first_chunk = leaves->count };
    if (!type_equal(field.node->type, wanted->type))
        field.cast = expr_cast(context, expr_column(context, 0, field.node->type), wanted->type, CAST_EXACT);
    for (u32 i = 0; i < column->leaf_count; i++)
        LIST_ADD(planning->scratch, leaves, column->first_leaf + i);
    return field;
}

static Str keep_bound(Arena *arena, Str bound)
{
    return bound.data && bound.size <= LONGEST_BOUND ? str_copy(arena, bound) : (Str){ 0 };
}

static const ScanGroup *plan_group(Planning *planning, const RowGroup *group, Leaves leaves)
{
    Arena *shared = planning->context->shared;
    ColumnChunk *chunks = ARENA_ARRAY(shared, ColumnChunk, leaves.count);
    f64 bytes = 1;
    for (u32 i = 0; i < leaves.count; i++) {
        chunks[i] = group->chunks.items[leaves.items[i]];
        ChunkStatistics *statistics = &chunks[i].statistics;
        statistics->minimum = keep_bound(shared, statistics->minimum);
        statistics->maximum = keep_bound(shared, statistics->maximum);
        bytes += MAX((f64)chunks[i].uncompressed_size, (f64)chunks[i].value_count * sizeof(u32));
    }
    f64 fitting_rows = BLOCK_BYTES / bytes * (f64)group->rows;
    return ARENA_NEW(shared, ScanGroup, planning->file, chunks, group->rows, (u32)MIN(1 + fitting_rows, BLOCK_ROWS));
}

static void plan_file(void *data)
{
    Planning *planning = data;
    const ScanRequest *scan = planning->request->scan;
    read_footer(planning);
    index_columns(planning);
    Leaves leaves = { 0 };
    ScanField *fields = ARENA_ARRAY(planning->context->shared, ScanField, scan->column_count);
    for (u32 i = 0; i < scan->column_count; i++)
        fields[i] = plan_field(planning, scan->columns[i].position, &leaves);
    planning->file->fields = fields;
    FOR_EACH (group, planning->footer.groups) {
        LIST_ADD(planning->context->arena, &planning->groups, plan_group(planning, group, leaves));
        planning->rows += group->rows;
    }
}

static void cut_tasks(Planning *planning, ParquetScan *scan)
{
    u64 executors = context_executors(planning->context);
    u64 longest = LONGEST_TASK;
    if (executors > 1 && planning->groups.count < TASKS_AN_EXECUTOR * executors)
        longest = MIN(longest, MAX(SHORTEST_SPLIT_TASK, planning->rows / (TASKS_AN_EXECUTOR * executors)));
    LIST(ScanTask) tasks = { 0 };
    FOR_EACH (group, planning->groups) {
        u64 rows = (*group)->rows;
        u64 pieces = MIN(CEIL_DIV(rows, longest), MOST_TASKS_A_GROUP);
        u64 step = ROUND_UP(CEIL_DIV(rows, pieces), (*group)->block_rows);
        for (u64 first = 0; first < rows; first += step)
            LIST_ADD(planning->context->shared, &tasks, (ScanTask){ *group, first, MIN(step, rows - first) });
    }
    scan->tasks = tasks.items;
    scan->source.task_count = tasks.count;
}

Source *parquet_plan_scan(Context *context, const Format *format, const ReadRequest *request)
{
    Planning planning = { context, arena_child(context->arena), request };
    u32 file_count = MAX(1, request->input->file_count);
    for (u32 i = 0; i < file_count; i++) {
        planning.file = ARENA_NEW(context->shared, ScanFile, origin_of(context, request->input, i));
        /* A request without data has no rows, but an empty file is one that was cut short. */
        if (planning.file->origin.size || planning.file->origin.file)
            parquet_run_in(&planning.file->origin, NULL, plan_file, &planning);
        arena_reset(planning.scratch);
    }
    arena_destroy(planning.scratch);

    Str description = str_format(context->shared, "Files: %u\nRow groups: %u", file_count, planning.groups.count);
    Source source = { .open = parquet_scan_open,
                      .read = parquet_scan_read,
                      .estimated_rows = planning.rows,
                      .description = description };
    ParquetScan *scan = ARENA_NEW(context->shared, ParquetScan, source, request->scan->column_count);
    cut_tasks(&planning, scan);
    return &scan->source;
}
