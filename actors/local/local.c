#include "actors/local/local.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/data_folder.h"
#include "actors/local/crew.h"
#include "actors/local/keeper.h"
#include "actors/spill_files.h"
#include "sql/statements/statement.h"
#include "sql/syntax/parser.h"
#include "storage/catalog/folder.h"
#include "storage/catalog/writer.h"

struct Local {
    Arena *arena;
    Arena *scratch; /* for one statement */
    LocalOptions options;
    int reading_lock;
    const char *written_folder; /* once it is locked for writing */
    CrewOrders *orders;         /* NULL until the crew has started */
    pid_t supervisor;
    u64 serial;
};

static void tidy_folder(void *folder)
{
    catalog_recover(folder, CATALOG_DURABLE);
}

static void stop_crew(void *argument)
{
    Local *local = argument;
    CrewOrders *orders = local->orders;
    if (!orders)
        return;
    if (local->supervisor) {
        kill(local->supervisor, SIGTERM);
        TEMP_FAILURE_RETRY(waitpid(local->supervisor, NULL, 0));
    }
    /* The planner was killed, not asked to finish. What this cannot tidy, the next start will. */
    Error ignored;
    if (orders->is_temporary)
        data_folder_remove(orders->folder);
    else if (local->supervisor)
        guard(tidy_folder, (void *)orders->folder, &ignored);
    local->orders = NULL;
    local->supervisor = 0;
}

static void launch(void *argument)
{
    Local *local = argument;
    CrewOrders *orders = local->orders;
    const char *data_folder = local->options.data_folder;
    board_create(1, local->options.memory_limit);
    spill_files_create(orders->is_temporary ? data_folder_temporary_parent() : orders->folder);
    if (data_folder) {
        if (orders->is_temporary)
            folder_make_view(local->scratch, data_folder, orders->folder);
        board->next_transaction =
            catalog_recover(orders->folder, orders->is_temporary ? CATALOG_SCRATCH : CATALOG_DURABLE);
        orders->is_recovered = true;
    }
    local->supervisor = crew_start(orders, local->options.memory_limit);
    region_open(&board->jobs[0].region);
}

static void start_crew(Local *local)
{
    CrewOrders *orders = mmap(NULL, sizeof *orders, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (orders == MAP_FAILED)
        fail_errno(MEMORY_LIMIT_EXCEEDED, "Cannot map shared memory");
    *orders = (CrewOrders){ local->written_folder, !local->written_folder, local->options.input };
    Arena *arena = local->arena;
    if (orders->is_temporary)
        orders->folder =
            str_format(arena, "%s/stoa-local-%s", data_folder_temporary_parent(), random_query_id(arena).data).data;
    local->orders = orders;
    Error error;
    if (guard(launch, local, &error))
        return;
    stop_crew(local);
    if (!orders->is_temporary || !local->options.data_folder)
        fail_with(&error);
    fail(error.code, "Cannot read the data in %s: %s", local->options.data_folder, error.message);
}

Local *local_open(Arena *arena, const LocalOptions *options)
{
    Local *local = ARENA_NEW(arena, Local, arena, arena_child(arena), *options, .reading_lock = -1);
    if (options->data_folder)
        local->reading_lock = data_folder_lock_to_read(local->arena, options->data_folder);
    /* A child ends before the locks that are taken later do. */
    arena_defer(arena_child(arena), stop_crew, local);
    return local;
}

static bool changes_folder(Local *local, Query query)
{
    const Statement *statement = parse_query(&(Context){ &query, &query.settings, local->scratch, local->scratch });
    bool writes_file = statement->kind == STATEMENT_INSERT && statement->insert.function;
    return !statement_only_reads(statement) && !writes_file && !query.settings.readonly;
}

/* Nothing that the view's processes hold is true of the folder itself, so they are replaced. */
static void begin_writing(Local *local)
{
    const char *folder = data_folder_make(local->arena, local->options.data_folder);
    data_folder_lock_to_write(local->arena, folder, local->reading_lock);
    local->written_folder = folder;
    stop_crew(local);
}

/* A reader of data takes the line after the format's name for the first. */
static Str text_before_data(Arena *arena, const Errand *errand)
{
    bool needs_line_break = errand->data && !str_ends_with(errand->text, STR("\n"));
    return needs_line_break ? str_format(arena, "%.*s\n", STR_ARG(errand->text)) : errand->text;
}

void local_run(Local *local, Errand *errand)
{
    arena_reset(local->scratch);
    Session *session = &local->options.session;
    Query query = {
        .id = errand->id.size ? errand->id : random_query_id(local->scratch),
        .user = STR(DEFAULT_USER),
        .text = text_before_data(local->scratch, errand),
        .has_input = errand->data,
        .default_format = errand->default_format,
        .parameters = local->options.parameters,
        .session = *session,
        .settings = session->settings,
    };
    if (local->options.data_folder && !local->written_folder && changes_folder(local, query))
        begin_writing(local);
    if (!local->orders)
        start_crew(local);
    local->orders->reads_standard_input = errand->reads_standard_input;
    local->orders->writes_standard_output = errand->writes_standard_output;

    Job *job = &board->jobs[0];
    job_begin(job, &query, ++local->serial);
    bool succeeded = keeper_run(local->scratch, job, errand, &local->supervisor);
    Error error = job->attempt.query.error;
    session->temporary_id = job->attempt.query.session.temporary_id;
    if (succeeded)
        *session = job->attempt.query.session;
    job_end(job);
    if (!local->supervisor)
        stop_crew(local);
    if (!succeeded)
        fail_with(&error);
    LABEL_SET(errand->database, str_of(session->database));
}
