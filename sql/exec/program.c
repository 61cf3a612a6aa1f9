/* Stages run one after another. Executors join the open stage when they come; the last to leave it, once its work
 * has run out, finishes the sink and opens the next. So nothing ever waits for an executor that has not come. */
#include "runtime/base/clock.h"
#include "sql/exec/stage.h"
#include "sql/host.h"

#define STAGE_EXHAUSTED ((u32)1 << 31)
/* A source with this many rows asks for other executors before it starts. */
#define MANY_ROWS 100000

struct Program {
    LIST(Stage *) stages;
    _Atomic bool started;
    _Atomic bool recruited;
    _Atomic u32 opened; /* how many stages have opened; one more than there are when all have finished */
};

Program *program_create(Context *context)
{
    return ARENA_ZEROED(context->shared, Program, 1);
}

void program_add(Context *context, Program *program, const Feed *feeds, u32 count, Sink *sink)
{
    const Stage *previous = NULL;
    for (u32 i = 0; i < count; i++) {
        if (feeds[i].prelude)
            program_add(context, program, feeds[i].prelude, 1, feeds[i].prelude_sink);
        Stage *stage = ARENA_ZEROED(context->shared, Stage, 1);
        stage->feed = feeds[i];
        stage->sink = sink;
        stage->previous = previous;
        previous = stage;
        stage->finishes_sink = i + 1 == count;
        /* A stage without gates, such as the one that builds a join's table, goes on with the last sink's work. */
        if (program->stages.count)
            stage->source_meter = stage->sink_meter = program->stages.items[program->stages.count - 1]->sink_meter;
        feed_find_meters(&feeds[i], &stage->source_meter, &stage->sink_meter);
        LIST_ADD(context->shared, &program->stages, stage);
        if (feeds[i].reads_input)
            context->query->progress.total_rows_to_read += feeds[i].source->estimated_rows;
    }
}

bool program_done(const Program *program)
{
    return program->opened > program->stages.count;
}

void program_recruit(Context *context, Program *program)
{
    if (!program->recruited && context_executors(context) > 1 && !atomic_exchange(&program->recruited, true))
        context->host->recruit(context, context_executors(context));
}

/* Batches of about the size that the sink asks for, and as many for one executor as for another. */
static u64 tasks_per_batch(Context *context, const Source *source, const Sink *sink)
{
    if (sink->batch_rows == ONE_BATCH && source->task_count != TASKS_UNKNOWN)
        return MAX(1, source->task_count);
    if (!sink->batch_rows || !source->estimated_rows || source->task_count == TASKS_UNKNOWN)
        return 1;
    u64 batches = CEIL_DIV(source->estimated_rows, sink->batch_rows);
    if (source->estimated_rows >= 2 * MANY_ROWS)
        batches = ROUND_UP(batches, context_executors(context));
    return MAX(1, source->task_count / batches);
}

static void open_stage(Context *context, Program *program, u32 index)
{
    if (index < program->stages.count) {
        Stage *stage = program->stages.items[index];
        Source *source = stage->feed.source;
        Stopwatch stopwatch = { 0 };
        stopwatch_switch(&stopwatch, stage->source_meter);
        if (source->prepare)
            source->prepare(context, source);
        stopwatch_switch(&stopwatch, NULL);
        if (stage->previous)
            stage->first_batch = stage->previous->first_batch + stage->previous->turn;
        stage->tasks_per_batch = tasks_per_batch(context, source, stage->sink);
        stage->opened_ns = clock_now_ns();
        if (source->task_count > 1 && source->estimated_rows >= MANY_ROWS)
            program_recruit(context, program);
    }
    program->opened = index + 1;
    /* Until others are recruited, only the planner waits, and only for the end. */
    if (program->recruited || program_done(program))
        event_notify(&context->query->changed);
}

static bool join(Stage *stage)
{
    u32 workers = stage->workers;
    while (!(workers & STAGE_EXHAUSTED)) {
        if (atomic_compare_exchange_weak(&stage->workers, &workers, workers + 1))
            return true;
    }
    return false;
}

/* Returns whether the caller was the last one in. */
static bool leave(Stage *stage)
{
    stage->workers |= STAGE_EXHAUSTED;
    return --stage->workers == STAGE_EXHAUSTED;
}

static void take_part(Context *outer, Program *program, u32 index)
{
    Stage *stage = program->stages.items[index];
    if (!join(stage))
        return;
    Context context = *outer;
    context.arena = arena_child(outer->arena);
    stage_work(&context, program, stage);
    if (leave(stage)) {
        Stopwatch stopwatch = { 0 };
        stopwatch_switch(&stopwatch, stage->sink_meter);
        if (stage->finishes_sink && stage->sink->finish)
            stage->sink->finish(&context, stage->sink);
        stopwatch_switch(&stopwatch, NULL);
        open_stage(&context, program, index + 1);
    }
    arena_destroy(context.arena);
}

void program_work(Context *context, Program *program)
{
    if (!atomic_exchange(&program->started, true))
        open_stage(context, program, 0);
    else
        program->recruited = true;
    Event *changed = &context->query->changed;
    for (u32 index = 0; index < program->stages.count; index++) {
        for (u32 seen = event_read(changed); program->opened <= index; seen = event_read(changed))
            context_wait(context, seen);
        take_part(context, program, index);
    }
}

void program_run_pipeline(Context *context, Source *source, u32 column_count, Sink *sink)
{
    Program *program = program_create(context);
    program_add(context, program, &(Feed){ source, column_count }, 1, sink);
    context->host->run(context, program);
}
