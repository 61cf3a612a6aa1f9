#include "sql/formats/read/guesswork.h"

#include "sql/host.h"

typedef enum { UNDECIDED, ACCEPTED, REJECTED } Verdict;

/* One input's guess. */
typedef struct {
    u32 file_count;
    const u32 *flags;
    Guess row;
    LIST(Proof *) proofs;
} Trial;

struct Guesswork {
    LIST(Trial *) trials;
    _Atomic Verdict verdict;

    /* The planner's own. */
    Context *context;
    void (*select)(Context *context);
    const Host *host;
    bool is_closed;  /* to new guesses */
    bool is_running; /* a program, whose failure is the query's */
};

typedef struct {
    Sink sink;
    Sink *inner;
} Gate;

typedef struct {
    Context *context;
    Sink *inner;
    void *state;
} GateKeeper;

bool guesswork_is_allowed(Context *context, const Structure *structure)
{
    const Settings *settings = context->settings;
    const Guesswork *work = context->query->guesswork;
    return work && !work->is_closed && work->verdict == UNDECIDED && structure->input->file_count &&
           !settings->input_format_allow_errors_num && settings->input_format_allow_errors_ratio == 0 &&
           !structure->format->syntax->has_expressions && strcmp(settings->schema_inference_mode, "default") == 0;
}

void guesswork_add(Context *context, const Input *input, const u32 *flags, const Guess *row)
{
    Trial *trial = ARENA_NEW(context->shared, Trial, input->file_count, flags);
    guess_merge(&(Guesser){ context->shared }, &trial->row, row);
    LIST_ADD(context->shared, &context->query->guesswork->trials, trial);
}

Proof *guesswork_proof(Context *context, const Structure *structure)
{
    Guesswork *work = context->query->guesswork;
    for (u32 i = 0; work && i < work->trials.count; i++) {
        Trial *trial = work->trials.items[i];
        if (trial->flags != structure->input->inferred_flags)
            continue;
        Proof *proof = ARENA_NEW(context->shared, Proof, { *structure });
        proof->has_gaps = structure->input->file_count != trial->file_count;
        LIST_ADD(context->shared, &trial->proofs, proof);
        return proof;
    }
    return NULL;
}

void proof_begin_task(Proof *proof)
{
    if (proof)
        proof->tasks_running++;
}

void proof_end_task(Proof *proof, bool has_read)
{
    if (proof && !has_read)
        proof->has_ended = true;
    if (proof)
        proof->tasks_running--;
}

void proof_give_up(Proof *proof)
{
    if (proof)
        proof->has_gaps = true;
}

static void settle(Guesswork *work, Verdict verdict)
{
    Verdict expected = UNDECIDED;
    atomic_compare_exchange_strong(&work->verdict, &expected, verdict);
}

void guesswork_reject(Context *context)
{
    settle(context->query->guesswork, REJECTED);
}

bool guesswork_is_rejected(const Context *context)
{
    return context->query->guesswork && context->query->guesswork->verdict == REJECTED;
}

/* The types and flags that a guess leads to, with what a survey has found, if there is one. */
static Fields conclude(Context *context, const Trial *trial, const Survey *survey, u32 **flags)
{
    Arena *arena = context->arena;
    Guess row = { 0 };
    guess_merge(&(Guesser){ arena }, &row, &trial->row);
    if (survey)
        survey_merge(context, arena, survey, &row);
    Fields fields = { ARENA_ZEROED(arena, Field, row.fields.count), row.fields.count };
    *flags = ARENA_ARRAY(arena, u32, fields.count);
    survey_conclude(context, arena, &row, fields, *flags);
    return fields;
}

static bool changes_nothing(Context *context, const Trial *trial, const Survey *survey)
{
    u32 *old_flags;
    u32 *new_flags;
    Fields old = conclude(context, trial, NULL, &old_flags);
    Fields new = conclude(context, trial, survey, &new_flags);
    bool is_same = old.count == new.count;
    for (u32 i = 0; is_same && i < old.count; i++)
        is_same = type_equal(old.items[i].type, new.items[i].type) && old_flags[i] == new_flags[i];
    return is_same;
}

static bool is_proved(Context *context, const Trial *trial)
{
    FOR_EACH (each, trial->proofs) {
        const Proof *proof = *each;
        if (proof->has_ended && !proof->tasks_running && !proof->has_gaps)
            return changes_nothing(context, trial, &proof->survey);
    }
    return false;
}

static bool lets_through(Context *context)
{
    Guesswork *work = context->query->guesswork;
    if (work->verdict == UNDECIDED) {
        bool is_right = true;
        FOR_EACH (trial, work->trials)
            is_right = is_right && is_proved(context, *trial);
        settle(work, is_right ? ACCEPTED : REJECTED);
    }
    return work->verdict == ACCEPTED;
}

static void *open_gate(Context *context, Sink *gate)
{
    Sink *inner = ((Gate *)gate)->inner;
    return ARENA_NEW(context->arena, GateKeeper, context, inner, inner->open ? inner->open(context, inner) : inner);
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    GateKeeper *keeper = state;
    if (lets_through(keeper->context))
        keeper->inner->write(keeper->state, pipe, block);
}

static void end_batch(void *state, Pipe *pipe)
{
    GateKeeper *keeper = state;
    if (keeper->inner->end_batch && !guesswork_is_rejected(keeper->context))
        keeper->inner->end_batch(keeper->state, pipe);
}

static void close_gate(void *state)
{
    GateKeeper *keeper = state;
    if (keeper->inner->close && !guesswork_is_rejected(keeper->context))
        keeper->inner->close(keeper->state);
}

static void finish(Context *context, Sink *gate)
{
    Sink *inner = ((Gate *)gate)->inner;
    if (lets_through(context) && inner->finish)
        inner->finish(context, inner);
}

Sink *guesswork_gate(Context *context, Sink *sink)
{
    Guesswork *work = context->query->guesswork;
    if (work)
        work->is_closed = true;
    if (!work || !work->trials.count)
        return sink;
    return (Sink *)ARENA_NEW(context->shared, Gate,
                             { open_gate, write_block, end_batch, close_gate, finish, sink->batch_rows }, sink);
}

static void run_program(Context *context, Program *program)
{
    Guesswork *work = context->query->guesswork;
    work->is_running = true;
    work->host->run(context, program);
    work->is_running = false;
}

/* What it stores outlasts the query, so it rests on no guess. */
static void run_aside(Context *context, u64 table_id, void body(Context *context, void *data), void *data)
{
    Guesswork *work = context->query->guesswork;
    work->is_closed = true;
    work->host->run_aside(context, table_id, body, data);
}

static void attempt_select(void *state)
{
    Guesswork *work = state;
    work->select(work->context);
}

void guesswork_run(Context *context, void select(Context *context))
{
    Query *query = context->query;
    /* A request's data cannot be read again. */
    if (query->has_input) {
        select(context);
        return;
    }
    Guesswork *work = query->guesswork =
        ARENA_NEW(context->shared, Guesswork, .context = context, select, context->host);
    /* Copies of the context may outlive this call. */
    Host *host = arena_copy(context->arena, context->host, sizeof *host);
    host->run = run_program;
    host->run_aside = run_aside;
    context->host = host;
    Error error;
    bool has_run = guard(attempt_select, work, &error);
    context->host = work->host;
    /* The planner may have refused the SELECT only for the sake of a wrong type. */
    bool may_be_wrong = work->trials.count && work->verdict != ACCEPTED;
    if (!has_run && (work->is_running || !may_be_wrong))
        fail_with(&error);
    if (may_be_wrong) {
        *work = (Guesswork){ .host = work->host, .is_closed = true };
        query->progress.read_rows = query->progress.read_bytes = query->progress.total_rows_to_read = 0;
        query->progress.rows_before_limit = 0;
        select(context);
    }
}
