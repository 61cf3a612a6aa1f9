#include "actors/local/crew.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "actors/data_folder.h"
#include "actors/host.h"
#include "actors/local/solo.h"
#include "actors/local/streams.h"
#include "actors/supervisor/supervisor.h"
#include "actors/supervisor/title.h"
#include "runtime/base/log.h"
#include "sql/engines/lookup.h"
#include "sql/statements/statement.h"
#include "sql/syntax/parser.h"

static CrewOrders *orders;
static Host through_rings;

static size_t read_input(Context *context, void *buffer, size_t capacity)
{
    if (!orders->reads_standard_input)
        return through_rings.read_input(context, buffer, capacity);
    ssize_t size;
    while ((size = stream_read(STDIN_FILENO, "standard input", buffer, capacity)) < 0)
        context_check(context);
    /* Ctrl-C also ends the program that writes to a pipe, which must not pass for the end of the data. */
    sigset_t pending;
    if (!size && sigpending(&pending) == 0 && (sigismember(&pending, SIGINT) || sigismember(&pending, SIGHUP)))
        fail(QUERY_WAS_CANCELLED, "The query was cancelled");
    return size;
}

static void write_output(Context *context, Str bytes)
{
    if (!orders->writes_standard_output) {
        through_rings.write_output(context, bytes);
        return;
    }
    while (bytes.size) {
        context_check(context);
        stream_write(STDOUT_FILENO, "standard output", &bytes);
    }
}

/* A stored table of that name comes first. */
static const Relation *find_input_table(Context *context, Str name)
{
    const Solo *solo = context->actor;
    if (!str_equal(name, orders->input.name) ||
        (solo->is_recovered && lookup_has_table(context, (TableName){ .name = name })))
        return NULL;
    if (!orders->input.path.size && !input_table_is_spooled()) {
        if (context->query->has_input || atomic_exchange(&orders->has_taken_input_table, true))
            fail(INVALID_USAGE_OF_INPUT, "Standard input has been read already. Put it in a file, and use --file");
        orders->reads_standard_input = true;
    }
    return input_table_open(context, &orders->input);
}

static void run(Context *context)
{
    Query *query = context->query;
    Job *job = context_job(context);
    query->statement = parse_query(context);
    job->attempt.writes = !statement_only_reads(query->statement);
    solo_run(context);
    host_publish_format(job);
}

static void work(Actor *self)
{
    Solo *solo = (Solo *)self;
    Attempt *attempt = &self->job->attempt;
    bool succeeded = !attempt->only_settle && actor_attempt(self, run);
    if (!succeeded) {
        job_dismiss_executors(self->job);
        succeeded = attempt->writes && solo_settle(solo) && !attempt->forbids_retry;
    }
    orders->is_recovered = solo->is_recovered;
    attempt->outcome = succeeded ? JOB_SUCCEEDED : JOB_FAILED;
}

static void solo_main(Actor *self)
{
    Solo solo = { *self, *self->host, orders->is_temporary, orders->is_recovered };
    /* An earlier planner may have died while it made the folder. */
    if (solo.is_temporary && !solo.is_recovered)
        data_folder_remove(orders->folder);
    actor_serve(&solo.actor, work);
}

static _Noreturn void supervise(u64 memory_limit, pid_t parent)
{
    supervisor_block_signals();
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    title_set(role_name(ROLE_SUPERVISOR), NULL);
    log_set_role(role_name(ROLE_SUPERVISOR));
    Host host = through_rings = solo_host(orders->folder, NULL, memory_limit);
    host.read_input = read_input;
    host.write_output = write_output;
    host.input_table = orders->input.name.size ? find_input_table : NULL;
    Cast cast = { &host, .roles[ROLE_PLANNER] = { solo_main, 1 }, .roles[ROLE_EXECUTOR].main = executor_main,
                  .ignores_interrupt = true };
    if (getppid() == parent)
        supervisor_run(&cast);
    /* This also clears up after a parent that was killed. */
    if (orders->is_temporary)
        data_folder_remove(orders->folder);
    _exit(0);
}

pid_t crew_start(CrewOrders *given, u64 memory_limit)
{
    orders = given;
    pid_t parent = getpid();
    pid_t supervisor = fork();
    if (supervisor == 0)
        supervise(memory_limit, parent);
    if (supervisor < 0)
        fail_errno(CANNOT_SCHEDULE_TASK, "Cannot start a process");
    return supervisor;
}
