/* The planner's side of a scan: reads footers, matches columns by name, and cuts row groups into tasks. */
#include "sql/formats/parquet/scan.h"
#include "sql/functions/open/dynamic.h"

#define LARGEST_FOOTER (256 * MIB)
#define ENCRYPTED_MAGIC "PARE"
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
    const Origin *origin;
    ScanFile *file;
    Footer footer;
    ParquetColumns columns;
    const ParquetNode **nodes; /* by column, once its type has been asked for */
    LIST(const ScanGroup *) groups;
    u64 rows;
} Planning;

static Footer read_footer(const OriginReader *file, Arena *arena)
{
    struct {
        u32 footer_size;
        char magic[PARQUET_MAGIC_SIZE];
    } tail = { 0 };
    u64 size = file->origin->size;
    if (size >= PARQUET_MAGIC_SIZE + sizeof tail)
        origin_read(file, &tail, size - sizeof tail, sizeof tail);
    if (memcmp(tail.magic, ENCRYPTED_MAGIC, PARQUET_MAGIC_SIZE) == 0)
        fail(NOT_IMPLEMENTED, "Encrypted Parquet files are not supported");
    if (memcmp(tail.magic, PARQUET_MAGIC, PARQUET_MAGIC_SIZE) != 0)
        fail(INCORRECT_DATA, "The data is not Parquet, or is cut short: it does not end with '" PARQUET_MAGIC "'");
    parquet_expect(tail.footer_size <= size - sizeof tail, "its footer is larger than the whole");
    parquet_expect(tail.footer_size <= LARGEST_FOOTER, "its footer is over 256 MiB");
    return footer_parse(arena, origin_load(file, arena, size - sizeof tail - tail.footer_size, tail.footer_size));
}

static const Type *column_type(void *state, u32 column)
{
    Planning *planning = state;
    Context *context = planning->context;
    if (!planning->nodes[column])
        planning->nodes[column] = schema_node(context->shared, &planning->columns.items[column],
                                              context->settings->input_format_parquet_local_time_as_utc);
    return planning->nodes[column]->type;
}

static StoredColumns read_columns(Planning *planning)
{
    const Settings *settings = planning->context->settings;
    OriginReader file = origin_open(planning->context, planning->scratch, planning->origin);
    planning->footer = read_footer(&file, planning->scratch);
    planning->columns = schema_columns(planning->scratch, planning->footer);
    u32 count = planning->columns.count;
    planning->nodes = ARENA_ZEROED(planning->scratch, const ParquetNode *, count);
    Str *names = ARENA_ARRAY(planning->scratch, Str, count);
    for (u32 i = 0; i < count; i++)
        names[i] = planning->columns.items[i].element->name;
    return (StoredColumns){
        "Parquet",
        { settings->input_format_parquet_case_insensitive_column_matching, !settings->input_format_null_as_default },
        settings->input_format_parquet_allow_missing_columns,
        settings->input_format_parquet_skip_columns_with_unsupported_types_in_schema_inference,
        count,
        names,
        column_type,
        planning,
    };
}

/* The node's type, with JSON for the strings that are marked so. */
static const Type *type_with_json(Arena *arena, const ParquetNode *node)
{
    const Type *type = node->type;
    if (!node->children) {
        bool is_json = type->id == TYPE_STRING && node->element.annotation.logical == LOGICAL_JSON;
        return is_json ? type_with_flags(arena, type_plain_json(arena), type->nullable, false) : type;
    }
    Type *copy = arena_copy(arena, type, sizeof *type);
    const Type **children = arena_copy(arena, type->children, type->child_count * sizeof *children);
    for (u32 i = 0; i < type->child_count; i++)
        children[i] = type_with_json(arena, &node->children[i]);
    copy->children = children;
    return copy;
}

static const Type *inferred_type(void *state, u32 column)
{
    const Planning *planning = state;
    column_type(state, column);
    return type_with_json(planning->context->shared, planning->nodes[column]);
}

static StoredColumns columns_to_infer(Context *context, Arena *scratch, const Origin *origin)
{
    StoredColumns columns = read_columns(ARENA_NEW(scratch, Planning, context, scratch, .origin = origin));
    if (context->settings->input_format_parquet_enable_json_parsing)
        columns.type = inferred_type;
    return columns;
}

Fields parquet_infer(Context *context, const Format *format, Input *input)
{
    Nullability asked = stored_asked_nullability(context->settings);
    return stored_apply_nullability(context, stored_infer(context, input, columns_to_infer), asked, NULLABLE_NEVER);
}

typedef LIST(u32) Leaves;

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
    return ARENA_NEW(shared, ScanGroup, planning->file, chunks, group->rows, (u32)MIN(1 + fitting_rows, BLOCK_ROWS),
                     leaves.count);
}

static void plan_file(void *data)
{
    Planning *planning = data;
    Context *context = planning->context;
    StoredColumns stored = read_columns(planning);
    const Matches *matches = stored_match(context, &stored, planning->request, planning->origin);
    Leaves leaves = { 0 };
    ScanSlot *slots = ARENA_ARRAY(context->shared, ScanSlot, matches->slots.count);
    for (u32 slot = 0; slot < matches->slots.count; slot++) {
        const ParquetColumn *column = &planning->columns.items[matches->slots.items[slot]];
        slots[slot] = (ScanSlot){ planning->nodes[matches->slots.items[slot]], leaves.count };
        for (u32 i = 0; i < column->leaf_count; i++)
            LIST_ADD(planning->scratch, &leaves, column->first_leaf + i);
    }
    planning->file = ARENA_NEW(context->shared, ScanFile, matches, slots);
    FOR_EACH (group, planning->footer.groups) {
        LIST_ADD(planning->context->arena, &planning->groups, plan_group(planning, group, leaves));
        planning->rows += group->rows;
    }
    arena_reset(planning->scratch);
}

static void cut_tasks(Planning *planning, ParquetScan *scan)
{
    u64 executors = context_executors(planning->context);
    u64 longest = LONGEST_TASK;
    if (executors > 1 && planning->groups.count < TASKS_AN_EXECUTOR * executors)
        longest = MIN(longest, MAX(SHORTEST_SPLIT_TASK, planning->rows / (TASKS_AN_EXECUTOR * executors)));
    LIST(ScanTask) tasks = { 0 };
    u32 evenly_shared = planning->groups.count - planning->groups.count % executors;
    FOR_EACH (group, planning->groups) {
        u64 rows = (*group)->rows;
        u64 pieces = CEIL_DIV(rows, longest);
        /* The groups that are left over would keep some executors waiting for the others. */
        if (group - planning->groups.items >= evenly_shared)
            pieces = MAX(pieces, MIN(executors, rows / SHORTEST_SPLIT_TASK));
        pieces = MIN(pieces, MOST_TASKS_A_GROUP);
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
    u32 file_count = origin_run_each(context, request->input, &planning.origin, plan_file, &planning);
    arena_destroy(planning.scratch);

    Str description = str_format(context->shared, "Files: %u\nRow groups: %u", file_count, planning.groups.count);
    Source source = { .open = parquet_scan_open,
                      .read = parquet_scan_read,
                      .estimated_rows = planning.rows,
                      .description = description };
    ParquetScan *scan = ARENA_NEW(context->shared, ParquetScan, source);
    cut_tasks(&planning, scan);
    return &scan->source;
}
