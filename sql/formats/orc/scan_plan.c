/* The planner's side of a scan: reads tails, and matches columns by name. */
#include "sql/formats/orc/scan.h"

/* Wide rows come in shorter blocks. */
#define BLOCK_BYTES (32 * MIB)

typedef struct {
    Context *context;
    Arena *scratch; /* for one file */
    const ReadRequest *request;
    const Origin *origin;
    OrcSource source;
    OrcTail tail;
    OrcSchema schema;
    OrcNode *nodes; /* for the fields of a row, once their types have been asked for */
    LIST(OrcTask) tasks;
    u64 rows;
} Planning;

static const Type *field_type(void *state, u32 field)
{
    Planning *planning = state;
    if (!planning->nodes[field].type)
        planning->nodes[field] = orc_node(planning->context->shared, &planning->schema,
                                          planning->tail.columns.items[0].children.items[field]);
    return planning->nodes[field].type;
}

static StoredColumns read_columns(Planning *planning)
{
    const Settings *settings = planning->context->settings;
    planning->source = orc_source(planning->context, planning->scratch);
    planning->source.file = origin_open(planning->context, planning->scratch, planning->origin);
    planning->tail = orc_read_tail(planning->scratch, &planning->source);
    planning->schema = (OrcSchema){ planning->tail.columns };
    const OrcColumn *row = planning->tail.columns.items;
    planning->nodes = ARENA_ZEROED(planning->scratch, OrcNode, row->names.count);
    return (StoredColumns){
        "ORC",
        { settings->input_format_orc_case_insensitive_column_matching, !settings->input_format_null_as_default,
          .lacks_unsigned = true },
        settings->input_format_orc_allow_missing_columns,
        settings->input_format_orc_skip_columns_with_unsupported_types_in_schema_inference,
        row->names.count,
        row->names.items,
        field_type,
        planning,
    };
}

static StoredColumns columns_to_infer(Context *context, Arena *scratch, const Origin *origin)
{
    Planning *planning = ARENA_NEW(scratch, Planning, context, scratch, .origin = origin);
    StoredColumns columns = read_columns(planning);
    const OrcTail *tail = &planning->tail;
    planning->schema.infers = true;
    if (context->settings->input_format_orc_dictionary_as_low_cardinality && tail->stripes.count)
        planning->schema.encodings =
            orc_read_layout(scratch, &planning->source, tail->stripes.items, tail->columns.count).columns;
    return columns;
}

Fields orc_infer(Context *context, const Format *format, Input *input)
{
    Nullability asked = stored_asked_nullability(context->settings);
    return stored_apply_nullability(context, stored_infer(context, input, columns_to_infer), asked, asked);
}

/* Only the statistics tell how large the values are when decoded. */
static u32 choose_block_rows(const OrcTail *tail, const OrcNode *nodes, u32 count)
{
    f64 bytes = 1;
    for (const OrcNode *node = nodes; node < nodes + count; node++) {
        for (u32 i = node->number; i < MIN(node->end, tail->statistics.count); i++)
            bytes += (f64)tail->statistics.items[i].values * sizeof(u64) + (f64)tail->statistics.items[i].string_bytes;
    }
    if (tail->statistics.count < tail->columns.count)
        bytes += (f64)tail->stripe_statistics.start;
    return (u32)MIN(1 + BLOCK_BYTES / bytes * (f64)tail->rows, BLOCK_ROWS);
}

static bool has_range(const OrcNode *node)
{
    return (node->kind >= ORC_BYTE && node->kind <= ORC_LONG) || node->kind == ORC_DATE;
}

/* `all` is room for those of every column. */
static const OrcStatistics *keep_statistics(Arena *arena, const OrcFile *file, Str message, OrcStatistics *all)
{
    u32 known = orc_parse_stripe_statistics(message, all, file->column_count);
    OrcStatistics *kept = ARENA_ZEROED(arena, OrcStatistics, file->matches->slots.count);
    for (u32 slot = 0; slot < file->matches->slots.count; slot++) {
        const OrcNode *node = &file->nodes[slot];
        if (has_range(node) && node->number < known)
            kept[slot] = all[node->number];
    }
    return kept;
}

static void plan_file(void *data)
{
    Planning *planning = data;
    Context *context = planning->context;
    StoredColumns stored = read_columns(planning);
    const OrcTail *tail = &planning->tail;
    const Matches *matches = stored_match(context, &stored, planning->request, planning->origin);
    OrcNode *nodes = ARENA_ARRAY(context->shared, OrcNode, matches->slots.count);
    bool has_ranges = false;
    for (u32 slot = 0; slot < matches->slots.count; slot++) {
        nodes[slot] = planning->nodes[matches->slots.items[slot]];
        has_ranges |= has_range(&nodes[slot]);
    }
    const OrcFile *file = ARENA_NEW(context->shared, OrcFile, matches, nodes, tail->codec, tail->columns.count,
                                    choose_block_rows(tail, nodes, matches->slots.count));
    OrcMessages messages = { 0 };
    if (has_ranges)
        messages = orc_read_stripe_statistics(planning->scratch, &planning->source, tail);
    OrcStatistics *all = ARENA_ARRAY(planning->scratch, OrcStatistics, file->column_count);
    for (u32 i = 0; i < tail->stripes.count; i++) {
        OrcTask task = { file, tail->stripes.items[i] };
        if (messages.count)
            task.statistics = keep_statistics(context->shared, file, messages.items[i], all);
        LIST_ADD(context->shared, &planning->tasks, task);
    }
    planning->rows += tail->rows;
    arena_reset(planning->scratch);
}

Source *orc_plan_scan(Context *context, const Format *format, const ReadRequest *request)
{
    Planning planning = { context, arena_child(context->arena), request };
    u32 file_count = origin_run_each(context, request->input, &planning.origin, plan_file, &planning);
    arena_destroy(planning.scratch);
    Source source = { .open = orc_scan_open,
                      .read = orc_scan_read,
                      .task_count = planning.tasks.count,
                      .estimated_rows = planning.rows,
                      .description =
                          str_format(context->shared, "Files: %u\nStripes: %u", file_count, planning.tasks.count) };
    return &ARENA_NEW(context->shared, OrcScan, source, planning.tasks.items)->source;
}
