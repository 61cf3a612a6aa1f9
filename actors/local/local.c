#include "actors/local/local.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/data_folder.h"
#include "actors/host.h"
#include "actors/spill_files.h"
#include "actors/supervisor/supervisor.h"
#include "actors/supervisor/title.h"
#include "runtime/base/log.h"
#include "sql/statements/alter/mutation.h"
#include "sql/statements/statement.h"
#include "sql/syntax/parser.h"
#include "storage/catalog/reader.h"
#include "storage/catalog/writer.h"

typedef struct {
    Actor actor; /* first, so that a context leads here */
    Host host;
    pid_t supervisor;
    bool is_temporary;
    bool is_recovered;
    bool input_is_taken;
    CatalogWriter *writer;
} Local;

static Local *local_of(const Context *context)
{
    return context->actor;
}

static Durability durability(const Local *local)
{
    return local->is_temporary ? CATALOG_SCRATCH : CATALOG_DURABLE;
}

/* Many statements need no catalog, so the folder is left alone until one does. */
static void recover(Local *local)
{
    if (local->is_recovered)
        return;
    const char *folder = local->host.data_folder;
    if (local->is_temporary && mkdir(folder, S_IRWXU))
        fail_errno(CANNOT_OPEN_FILE, "Cannot create the folder %s", folder);
    board->next_transaction = catalog_recover(folder, durability(local));
    local->actor.context.query->transaction = board->next_transaction++;
    local->is_recovered = true;
}

static CatalogReader *catalog(Context *context)
{
    Local *local = local_of(context);
    recover(local);
    if (!local->actor.catalog)
        local->actor.catalog = catalog_reader_open(local->actor.arena, local->host.data_folder);
    return local->actor.catalog;
}

static CatalogWriter *writer(Local *local)
{
    if (!local->writer)
        local->writer = catalog_writer_open(local->actor.arena, local->host.data_folder, durability(local));
    return local->writer;
}

static bool commit(Context *context, Str change)
{
    Error refusal;
    catalog_writer_commit(writer(local_of(context)), &change, &refusal, 1);
    return host_finish_commit(context, &refusal);
}

static void abandon(Context *context)
{
    catalog_writer_settle(writer(local_of(context)), context->query->transaction);
}

static void run_aside(Context *context, u64 table_id, void body(Context *context, void *data), void *data)
{
    host_run_aside(context, table_id, body, data, abandon);
}

typedef struct {
    Context *context;
    CatalogMutation mutation;
} Mutating;

static void mutate(void *argument)
{
    Mutating *mutating = argument;
    mutation_run(mutating->context, &mutating->mutation);
}

/* The mutation borrows the waiting statement's query. */
static void run_mutation(Context *context)
{
    Query *query = context->query;
    Mutating mutating = { context };
    if (!mutation_choose(context, &mutating.mutation))
        return;
    Query waiting;
    memcpy(&waiting, query, offsetof(Query, statement));
    query->progress.written_rows = 0;
    Error error;
    if (!guard(mutate, &mutating, &error)) {
        job_dismiss_executors(context_job(context));
        /* An executor that failed has cancelled the query, but only the mutation is to fail. */
        query->failure_stage = 0;
        query->error.code = ERROR_NONE;
        context_job(context)->attempt.failure_seen_ns = 0;
        mutation_give_up(context, &mutating.mutation, &error);
    }
    waiting.transaction = query->transaction;
    memcpy(query, &waiting, offsetof(Query, statement));
    context_job(context)->attempt.is_merge = false;
    host_claim(context, (Claim){ 0 });
}

static void run(Context *context, Program *program)
{
    host_start_program(context, program);
    host_work_on_program(context);
    host_await_program(context);
}

static size_t read_input(Context *context, void *buffer, size_t capacity)
{
    ssize_t size = context->query->has_input ? TEMP_FAILURE_RETRY(read(STDIN_FILENO, buffer, capacity)) : 0;
    if (size < 0)
        fail_errno(CANNOT_READ_FROM_FILE_DESCRIPTOR, "Cannot read standard input");
    return size;
}

static void write_output(Context *context, Str bytes)
{
    while (bytes.size) {
        ssize_t size = TEMP_FAILURE_RETRY(write(STDOUT_FILENO, bytes.data, bytes.size));
        if (size < 0 && errno == EPIPE)
            fail(QUERY_WAS_CANCELLED, "Standard output was closed");
        if (size < 0)
            fail_errno(CANNOT_WRITE_TO_FILE_DESCRIPTOR, "Cannot write to standard output");
        bytes = str_slice(bytes, size, bytes.size - size);
    }
}

static _Noreturn void supervise(const Local *local, pid_t parent)
{
    supervisor_block_signals();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    title_set(role_name(ROLE_SUPERVISOR), NULL);
    log_set_role(role_name(ROLE_SUPERVISOR));
    if (getppid() == parent)
        supervisor_run(&(Cast){ &local->host, .roles[ROLE_EXECUTOR].main = executor_main });
    /* This also clears up after a parent that was interrupted or killed. */
    if (local->is_temporary)
        data_folder_remove(local->host.data_folder);
    _exit(0);
}

static void stop(void *argument)
{
    Local *local = argument;
    arena_destroy(local->actor.arena);
    if (local->supervisor > 0) {
        kill(local->supervisor, SIGTERM);
        waitpid(local->supervisor, NULL, 0);
    }
    if (local->is_temporary && local->is_recovered)
        data_folder_remove(local->host.data_folder);
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static const char *choose_folder(Arena *arena, const char *wanted)
{
    if (!wanted)
        return str_format(arena, "%s/stoa-local-%s", temporary_folder(), random_query_id(arena).data).data;
    const char *folder = data_folder_make(arena, wanted);
    data_folder_lock(arena, folder);
    return folder;
}

static Local *start(Arena *arena, const LocalOptions *options)
{
    Local *local = ARENA_NEW(arena, Local, .is_temporary = !options->data_folder);
    local->host = host_make(choose_folder(arena, options->data_folder), NULL, options->memory_limit);
    local->host.run = run;
    local->host.read_input = read_input;
    local->host.write_output = write_output;
    local->host.catalog = catalog;
    local->host.commit = commit;
    local->host.run_aside = run_aside;
    local->host.run_mutation = run_mutation;
    board_create(1, options->memory_limit);
    spill_files_create(local->is_temporary ? temporary_folder() : local->host.data_folder);
    Seat *seat = supervisor_reserve_seat(ROLE_PLANNER);
    seat->duty = DUTY_SUMMONED | DUTY_STARTED;
    pid_t parent = getpid();
    local->supervisor = fork();
    if (local->supervisor == 0)
        supervise(local, parent);
    if (local->supervisor < 0)
        fail_errno(CANNOT_SCHEDULE_TASK, "Cannot start a process");
    actor_init(&local->actor, seat, &local->host);
    arena_defer(arena, stop, local);
    return local;
}

bool local_lacks_data(const Query *query)
{
    const Statement *statement = query->statement;
    return statement->kind == STATEMENT_INSERT && !statement->select &&
           statement->insert.data_start >= query->text.size;
}

static void run_statement(Context *context)
{
    Local *local = local_of(context);
    Query *query = context->query;
    query->statement = parse_query(context);
    if (local_lacks_data(query) && !local->input_is_taken && !isatty(STDIN_FILENO)) {
        query->has_input = true;
        local->input_is_taken = true;
    }
    if (!statement_only_reads(query->statement))
        recover(local);
    statement_run(context);
    if (local->writer && catalog_writer_has_dead_files(local->writer))
        catalog_writer_collect(local->writer, clock_now_ns());
}

void local_run(Arena *arena, const LocalOptions *options)
{
    Local *local = start(arena, options);
    Job *job = &board->jobs[0];
    actor_open_region(&local->actor, job);
    Query query = options->query;
    query.user = STR(DEFAULT_USER);
    Str script = options->script;
    bool is_complete;
    for (u64 serial = 1; script_next(&script, &query.text, &is_complete); serial++) {
        query.id = random_query_id(arena);
        query.settings = query.session.settings;
        job_begin(job, &query, serial);
        actor_enter(&local->actor, job);
        /* The files of a write that fails are deleted when the folder is next opened. */
        if (!actor_attempt(&local->actor, run_statement))
            fail_with(&job->attempt.query.error);
        query.session = job->attempt.query.session;
        actor_leave(&local->actor);
        job_end(job);
    }
}
