#include "runtime/base/clock.h"
#include "sql/exec/stage.h"

/* Work that has gone on this long, with more to come, is worth waking other executors for. */
#define RECRUIT_AFTER_NS 300000
/* A turn usually comes within this time, which is less than a sleep and a wake-up cost. */
#define SPIN_NS 30000

struct Step {
    const Operator *operator; /* NULL for the sink */
    void *state;
};

struct Pipe {
    Context *context;
    Program *program;
    Stage *stage;
    Arena *block_arena;
    void *source_state;
    Step *steps;
    u64 batch;
    const Vector *cutoff;
    ptrdiff_t open_from; /* the steps before this one want no more rows */
    Stopwatch stopwatch;
};

Stopwatch *pipe_stopwatch(Pipe *pipe)
{
    return &pipe->stopwatch;
}

Arena *pipe_arena(Pipe *pipe)
{
    return pipe->block_arena;
}

Step *pipe_first_step(Pipe *pipe)
{
    return pipe->steps;
}

u64 pipe_batch(const Pipe *pipe)
{
    return pipe->stage->first_batch + pipe->batch;
}

u64 pipe_batch_rows(const Pipe *pipe)
{
    u64 rows = pipe->stage->sink->batch_rows;
    return rows == ONE_BATCH ? 0 : rows;
}

void pipe_expect_more(Pipe *pipe)
{
    program_recruit(pipe->context, pipe->program);
}

void pipe_stop(Pipe *pipe, const Step *next)
{
    pipe->stage->stopped = true;
    pipe->open_from = MAX(pipe->open_from, next - pipe->steps);
}

const Vector *pipe_cutoff(const Pipe *pipe)
{
    return pipe->cutoff;
}

void pipe_set_cutoff(Pipe *pipe, const Vector *cutoff)
{
    pipe->cutoff = cutoff;
}

void step_push(Step *step, Pipe *pipe, const Block *block)
{
    if (block->rows == 0)
        return;
    if (step->operator)
        step->operator->push(step->state, pipe, block, step + 1);
    else
        pipe->stage->sink->write(step->state, pipe, block);
}

void step_push_lazy(Step *step, Pipe *pipe, const LazyBlock *block)
{
    step->operator->push_lazy(step->state, pipe, block, step + 1);
}

bool step_push_piece(Step *step, Pipe *pipe, const Block *piece)
{
    Arena *outer = pipe->block_arena;
    pipe->block_arena = arena_child(outer);
    step_push(step, pipe, piece);
    arena_destroy(pipe->block_arena);
    pipe->block_arena = outer;
    context_check(pipe->context);
    return step - pipe->steps >= pipe->open_from;
}

void pipe_count_read(Pipe *pipe, u64 rows, u64 bytes)
{
    if (!pipe->stage->feed.reads_input)
        return;
    u64 most = pipe->context->settings->max_rows_to_read;
    if (atomic_fetch_add(&pipe->context->query->progress.read_rows, rows) + rows > most && most)
        fail(TOO_MANY_ROWS, "The query reads more rows than max_rows_to_read, which is %lu", most);
    most = pipe->context->settings->max_bytes_to_read;
    if (atomic_fetch_add(&pipe->context->query->progress.read_bytes, bytes) + bytes > most && most)
        fail(TOO_MANY_BYTES, "The query reads more than max_bytes_to_read, which is %lu", most);
}

static bool end_push(Pipe *pipe)
{
    arena_reset(pipe->block_arena);
    context_check(pipe->context);
    return !pipe->stage->stopped;
}

bool pipe_push(Pipe *pipe, const Block *block)
{
    pipe_count_read(pipe, block->rows, pipe->stage->feed.reads_input ? block_bytes(block) : 0);
    step_push(pipe->steps, pipe, block);
    return end_push(pipe);
}

bool pipe_push_lazy(Pipe *pipe, const LazyBlock *block)
{
    Step *first = pipe->steps;
    if (block->rows == 0)
        return end_push(pipe);
    if (first->operator&& first->operator->push_lazy) {
        step_push_lazy(first, pipe, block);
        return end_push(pipe);
    }
    Block whole = block_new(pipe->block_arena, pipe->stage->feed.column_count, block->rows);
    for (u32 i = 0; i < whole.count; i++)
        whole.columns[i] = block->fetch(block->state, pipe->block_arena, i, NULL, block->rows);
    return pipe_push(pipe, &whole);
}

static void wait_until_reached(Context *context, const _Atomic u64 *counter, u64 wanted)
{
    for (u64 start = clock_now_ns(); *counter < wanted && clock_now_ns() - start < SPIN_NS;)
        continue;
    Event *changed = &context->query->changed;
    for (u32 seen = event_read(changed); *counter < wanted; seen = event_read(changed))
        context_wait(context, seen);
}

static void wait_for_batch(Pipe *pipe, u64 batch)
{
    Stage *stage = pipe->stage;
    if (stage->turn >= batch)
        return;
    stage->waiting++;
    Meter *meter = stopwatch_switch(&pipe->stopwatch, NULL);
    wait_until_reached(pipe->context, &stage->turn, batch);
    stopwatch_switch(&pipe->stopwatch, meter);
    stage->waiting--;
}

void pipe_wait_turn(Pipe *pipe)
{
    wait_for_batch(pipe, pipe->batch);
}

static void end_batch(Pipe *pipe)
{
    Stage *stage = pipe->stage;
    stage->ended[pipe->batch % BATCH_WINDOW] = pipe->batch + 1;
    u64 turn = stage->turn;
    while (stage->ended[turn % BATCH_WINDOW] == (u32)(turn + 1)) {
        if (atomic_compare_exchange_strong(&stage->turn, &turn, turn + 1))
            turn++;
    }
    if (stage->waiting)
        event_notify(&pipe->context->query->changed);
}

void turn_wait(Context *context, Turn *turn, u64 step)
{
    wait_until_reached(context, &turn->next, step);
}

void turn_pass(Context *context, Turn *turn)
{
    turn->next++;
    event_notify(&context->query->changed);
}

void links_add(Links *links, Link *link)
{
    link->next = *links;
    while (!atomic_compare_exchange_weak(links, &link->next, link))
        continue;
}

static void open_pipe(Pipe *pipe)
{
    Context *context = pipe->context;
    const Feed *feed = &pipe->stage->feed;
    Sink *sink = pipe->stage->sink;
    pipe->block_arena = arena_child(context->arena);
    pipe->source_state = feed->source->open ? feed->source->open(context, feed->source) : feed->source;
    pipe->steps = ARENA_ARRAY(context->arena, Step, feed->operators.count + 1);
    for (u32 i = 0; i < feed->operators.count; i++) {
        Operator *operator= feed->operators.items[i];
        pipe->steps[i] = (Step){ operator, operator->open(context, operator) };
    }
    pipe->steps[feed->operators.count] = (Step){ NULL, sink->open ? sink->open(context, sink) : sink };
}

static void close_pipe(Pipe *pipe)
{
    Step *step = pipe->steps;
    for (; step->operator; step++) {
        if (step->operator->close)
            step->operator->close(step->state);
    }
    if (pipe->stage->sink->close)
        pipe->stage->sink->close(step->state);
}

/* Returns false if the source has ended. */
static bool run_batch(Pipe *pipe, u64 first_task)
{
    Stage *stage = pipe->stage;
    Source *source = stage->feed.source;
    u64 end = MIN(first_task + stage->tasks_per_batch, source->task_count);
    bool more = true;
    /* The first task is read even after a stop, since a stream's later tasks may be waiting for it. */
    for (u64 task = first_task; more && task < end && (task == first_task || !stage->stopped); task++) {
        more = source->read(pipe->source_state, task, pipe) || source->task_count != TASKS_UNKNOWN;
        end_push(pipe);
        bool tasks_remain = source->task_count != TASKS_UNKNOWN && end < source->task_count;
        if (tasks_remain && !stage->stopped && clock_now_ns() - stage->opened_ns > RECRUIT_AFTER_NS)
            pipe_expect_more(pipe);
    }
    stopwatch_switch(&pipe->stopwatch, stage->sink_meter);
    if (stage->sink->end_batch)
        stage->sink->end_batch(pipe->steps[stage->feed.operators.count].state, pipe);
    return more;
}

void stage_work(Context *context, Program *program, Stage *stage)
{
    Pipe pipe = { context, program, stage };
    for (bool more = true; more && !stage->stopped;) {
        pipe.batch = stage->claimed++;
        u64 first_task = pipe.batch * stage->tasks_per_batch;
        if (first_task >= stage->feed.source->task_count)
            break;
        stopwatch_switch(&pipe.stopwatch, stage->source_meter);
        if (!pipe.steps)
            open_pipe(&pipe);
        if (pipe.batch >= BATCH_WINDOW)
            wait_for_batch(&pipe, pipe.batch - BATCH_WINDOW + 1);
        more = run_batch(&pipe, first_task);
        end_batch(&pipe);
    }
    if (pipe.steps)
        close_pipe(&pipe);
    stopwatch_switch(&pipe.stopwatch, NULL);
}
