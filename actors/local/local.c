#include "actors/local/local.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/data_folder.h"
#include "actors/local/solo.h"
#include "actors/spill_files.h"
#include "actors/supervisor/supervisor.h"
#include "actors/supervisor/title.h"
#include "runtime/base/log.h"
#include "sql/syntax/parser.h"

typedef struct {
    Solo solo; /* first, so that a context leads here */
    pid_t supervisor;
    bool input_is_taken;
} Local;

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
        supervisor_run(&(Cast){ &local->solo.host, .roles[ROLE_EXECUTOR].main = executor_main });
    /* This also clears up after a parent that was interrupted or killed. */
    if (local->solo.is_temporary)
        data_folder_remove(local->solo.host.data_folder);
    _exit(0);
}

static void stop(void *argument)
{
    Local *local = argument;
    arena_destroy(local->solo.actor.arena);
    if (local->supervisor > 0) {
        kill(local->supervisor, SIGTERM);
        waitpid(local->supervisor, NULL, 0);
    }
    if (local->solo.is_temporary && local->solo.is_recovered)
        data_folder_remove(local->solo.host.data_folder);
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
    Local *local = ARENA_NEW(arena, Local, .solo.is_temporary = !options->data_folder);
    local->solo.host = solo_host(choose_folder(arena, options->data_folder), NULL, options->memory_limit);
    local->solo.host.read_input = read_input;
    local->solo.host.write_output = write_output;
    board_create(1, options->memory_limit);
    spill_files_create(local->solo.is_temporary ? temporary_folder() : local->solo.host.data_folder);
    Seat *seat = supervisor_reserve_seat(ROLE_PLANNER);
    seat->duty = DUTY_SUMMONED | DUTY_STARTED;
    pid_t parent = getpid();
    local->supervisor = fork();
    if (local->supervisor == 0)
        supervise(local, parent);
    if (local->supervisor < 0)
        fail_errno(CANNOT_SCHEDULE_TASK, "Cannot start a process");
    actor_init(&local->solo.actor, seat, &local->solo.host);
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
    Local *local = context->actor;
    Query *query = context->query;
    query->statement = parse_query(context);
    if (local_lacks_data(query) && !local->input_is_taken && !isatty(STDIN_FILENO)) {
        query->has_input = true;
        local->input_is_taken = true;
    }
    solo_run(context);
}

void local_run(Arena *arena, const LocalOptions *options)
{
    Local *local = start(arena, options);
    Job *job = &board->jobs[0];
    actor_open_region(&local->solo.actor, job);
    Query query = options->query;
    query.user = STR(DEFAULT_USER);
    Str script = options->script;
    bool is_complete;
    for (u64 serial = 1; script_next(&script, &query.text, &is_complete); serial++) {
        query.id = random_query_id(arena);
        query.settings = query.session.settings;
        job_begin(job, &query, serial);
        actor_enter(&local->solo.actor, job);
        /* The files of a write that fails are deleted when the folder is next opened. */
        if (!actor_attempt(&local->solo.actor, run_statement))
            fail_with(&job->attempt.query.error);
        query.session = job->attempt.query.session;
        actor_leave(&local->solo.actor);
        job_end(job);
    }
}
