#include "sql/exec/set_rows.h"

#include "sql/exec/spill/collector.h"
#include "sql/exec/spill/scatter.h"

/* On their way into a set, the rows are converted, put together, made a constant, made distinct and indexed. */
#define SET_COPIES 4
#define SET_BYTES_PER_ROW 24
#define STRETCH_ROWS 1024
#define READ_BYTES MIB

typedef struct {
    Relation relation;
    const Spilled *rows;
    SetMembers members;
} SpilledSet;

typedef struct {
    Source source;
    const SpilledSet *set;
    u32 column_count;
} SetSource;

typedef struct {
    Context *context;
    const SetSource *source;
} SetReader;

/* Any split will do, and whole stretches are the quickest to write and read. */
static const u64 *hash_stretches(const void *unused, Arena *arena, const Block *block)
{
    u64 *hashes = ARENA_ARRAY(arena, u64, block->rows);
    for (u32 row = 0; row < block->rows; row++)
        hashes[row] = hash_u64(row / STRETCH_ROWS);
    return hashes;
}

static void *open_reader(Context *context, Source *source)
{
    return ARENA_NEW(context->arena, SetReader, context, (const SetSource *)source);
}

static bool read_members(void *state, u64 task, Pipe *pipe)
{
    const SetReader *self = state;
    const SpilledSet *set = self->source->set;
    Arena *task_arena = arena_child(self->context->arena);
    ShareReader reader = share_open(self->context, task_arena, set->rows, spilled_share(set->rows, task));
    for (Block rows; (rows = share_read(&reader, pipe_arena(pipe), READ_BYTES)).rows;) {
        const Vector *members = in_members(self->context, pipe_arena(pipe), set->members, &rows);
        if (!pipe_push(pipe, &(Block){ members->rows, self->source->column_count, &members }))
            break;
    }
    arena_destroy(task_arena);
    return true;
}

static Source *scan(Context *context, const Relation *relation, const ScanRequest *request)
{
    Source source = { NULL, open_reader, read_members, PARTITIONS, relation->estimated_rows };
    return &ARENA_NEW(context->shared, SetSource, source, (const SpilledSet *)relation, request->column_count)->source;
}

SetRows set_rows_collect(Context *context, const Rel *plan, SetMembers members)
{
    Collector *collector = collector_create(
        context, (Collector){ .hash = hash_stretches, .copies = SET_COPIES, SET_BYTES_PER_ROW, { SPILL_JOIN } });
    plan_run_inner(context, plan, &collector->sink);
    if (!collector->gauge.spills)
        return (SetRows){ collector->blocks };
    Relation relation = { .name = STR("set"), .estimated_rows = collector->spilled.rows, .scan = scan };
    LIST_ADD(context->shared, &relation.fields, (Field){ 0, STR("member"), members.type });
    return (SetRows){ .spilled =
                          &ARENA_NEW(context->shared, SpilledSet, relation, &collector->spilled, members)->relation };
}
