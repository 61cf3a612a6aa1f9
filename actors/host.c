#include "actors/host.h"

#include "actors/budget.h"
#include "actors/catalog/client.h"
#include "actors/crash_log.h"
#include "actors/spill_files.h"
#include "runtime/base/take.h"
#include "sql/engines/system/backup_history.h"
#include "sql/exec/program.h"
#include "sql/exec/spill/gauge.h"
#include "sql/formats/compression.h"
#include "storage/catalog/change.h"
#include "storage/catalog/reader.h"

/* Past this many busy executors, a query gets its first and no more. */
static u32 most_busy_executors(void)
{
    u64 affordable = board->memory_limit ? board->memory_limit / LEAST_BYTES_PER_EXECUTOR : MOST_SEATS;
    return MIN(MIN(MAX(4 * board->cores, 16), MOST_SEATS / 2), affordable);
}

void host_start_program(Context *context, Program *program)
{
    Attempt *attempt = &context_job(context)->attempt;
    attempt->executors_asked = 1;
    attempt->executors_joined = 0;
    attempt->program = program;
}

void host_await_program(Context *context)
{
    Job *job = context_job(context);
    Event *crew = &job->attempt.crew_changed;
    for (u32 seen = event_read(crew); !program_done(job->attempt.program); seen = event_read(crew)) {
        context_check(context);
        event_wait(crew, seen, JOB_TICK_NS);
    }
    job_dismiss_executors(job);
}

void host_work_on_program(Context *context)
{
    Attempt *attempt = &context_job(context)->attempt;
    Program *program = attempt->program;
    if (program && attempt->executors_joined++ < context_executors(context))
        program_work(context, program);
}

static void run(Context *context, Program *program)
{
    host_start_program(context, program);
    board_summon(context_job(context), ROLE_EXECUTOR);
    host_await_program(context);
}

static void recruit(Context *context, u32 executors)
{
    Job *job = context_job(context);
    executors = MIN(executors, context_executors(context));
    for (u32 asked = job->attempt.executors_asked; asked < executors; asked = job->attempt.executors_asked) {
        if (board_count_busy(ROLE_EXECUTOR) + job->attempt.wanted[ROLE_EXECUTOR] >= most_busy_executors())
            return;
        if (atomic_compare_exchange_strong(&job->attempt.executors_asked, &asked, asked + 1))
            board_summon(job, ROLE_EXECUTOR);
    }
}

static MemoryUse memory_use(Context *context, u64 more_bytes)
{
    return budget_use(context_job(context), more_bytes);
}

static int spill_file(Context *context)
{
    return spill_file_of(context_job(context));
}

typedef struct {
    ByteReader reader;
    Context *context;
} RingReader;

static size_t read_ring(ByteReader *reader, char *buffer, size_t capacity)
{
    Context *context = ((RingReader *)reader)->context;
    Job *job = context_job(context);
    Ring *ring = &job->attempt.input;
    while (capacity) {
        u32 seen = event_read(&context->query->changed);
        size_t size = ring_read(ring, buffer, capacity);
        if (ring_writer_is_due(ring))
            job_tell_gateway(job);
        if (size || ring_is_drained(ring))
            return size;
        if (!ring_await_bytes(ring, MIN(capacity, JOB_RING_SIZE / 4)))
            context_wait(context, seen);
    }
    return 0;
}

static size_t read_input(Context *context, void *buffer, size_t capacity)
{
    if (!context->query->has_input)
        return 0;
    RingReader source = { { read_ring }, context };
    Decompressor *decompressor = context->query->input_decompressor;
    return decompressor ? decompressor_read(decompressor, context->shared, &source.reader, buffer, capacity)
                        : read_ring(&source.reader, buffer, capacity);
}

void host_publish_format(Job *job)
{
    Attempt *attempt = &job->attempt;
    if (attempt->format[0])
        return;
    if (attempt->query.content_type)
        LABEL_SET(attempt->content_type, str_of(attempt->query.content_type));
    LABEL_SET(attempt->format, attempt->query.format);
}

/* Pieces go in whole, so that if the query fails, its output stops where an error can follow. */
static void write_output(Context *context, Str bytes)
{
    Job *job = context_job(context);
    Ring *ring = &job->attempt.output;
    host_publish_format(job);
    while (bytes.size) {
        u32 seen = event_read(&context->query->changed);
        Str piece = first_lines_within(bytes, JOB_RING_SIZE / 2);
        if (piece.size > JOB_RING_SIZE - ring_size(ring) && !ring_await_room(ring)) {
            context_wait(context, seen);
            continue;
        }
        str_take(&bytes, ring_write(ring, piece));
        if (ring_reader_is_due(ring))
            job_tell_gateway(job);
    }
}

static CatalogReader *catalog(Context *context)
{
    Actor *self = context_actor(context);
    if (!self->catalog)
        self->catalog = catalog_reader_open(self->arena, context->host->data_folder);
    return self->catalog;
}

bool host_finish_commit(Context *context, const Error *refusal)
{
    Query *query = context->query;
    if (refusal->code == CHANGE_CONFLICT)
        return false;
    if (refusal->code == ERROR_NONE)
        context_job(context)->attempt.has_committed = true;
    query->transaction = board->next_transaction++;
    query->files_named = query->files_written = 0;
    if (refusal->code != ERROR_NONE)
        fail_with(refusal);
    return true;
}

bool host_commit_locally(Context *context, Str change)
{
    Actor *self = context_actor(context);
    context_check(context);
    Error refusal;
    catalog_client_commit(self, change, &refusal);
    /* Settling deletes the refused files. It also has the last word on a change that was sent twice. */
    if (refusal.code != ERROR_NONE && refusal.code != CHANGE_CONFLICT && catalog_client_settle(self))
        refusal.code = ERROR_NONE;
    return host_finish_commit(context, &refusal);
}

static void abandon(Context *context)
{
    catalog_client_settle(context_actor(context));
}

static void run_aside(Context *context, u64 table_id, void body(Context *context, void *data), void *data)
{
    host_run_aside(context, table_id, body, data, abandon);
}

static void forbid_retry(Context *context)
{
    context_job(context)->attempt.forbids_retry = true;
}

static void announce_merge(Context *context, const MergeSubject *subject)
{
    Attempt *attempt = &context_job(context)->attempt;
    attempt->merge = *subject;
    attempt->is_merge = true;
}

static u64 access_epoch(void)
{
    return board->access_epoch;
}

static _Atomic u64 *snowflake_serial(void)
{
    return &board->snowflake_serial;
}

Host host_make(const char *data_folder, const char *files_folder, u64 memory_limit)
{
    return (Host){
        .data_folder = data_folder,
        .files_folder = files_folder,
        .memory_limit = memory_limit,
        .started_ns = clock_now_ns(),
        .monitor = &board_monitor,
        .backups = backup_history_create(),
        .run = run,
        .recruit = recruit,
        .memory_use = memory_use,
        .spill_file = spill_file,
        .snowflake_serial = snowflake_serial,
        .read_input = read_input,
        .write_output = write_output,
        .catalog = catalog,
        .access_epoch = access_epoch,
        .commit = host_commit_locally,
        .forbid_retry = forbid_retry,
        .run_aside = run_aside,
        .claim = host_claim,
        .rival_claim = host_rival_claim,
        .mutation_news = host_mutation_news,
        .interrupt_mutation = host_interrupt_mutation,
        .list_actors = host_list_actors,
        .list_crashes = crash_log_list,
        .list_queries = host_list_queries,
        .list_merges = host_list_merges,
        .announce_merge = announce_merge,
        .kill_query = host_kill_query,
    };
}
