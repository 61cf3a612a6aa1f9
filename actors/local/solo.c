#include "actors/local/solo.h"

#include <sys/stat.h>

#include "actors/host.h"
#include "sql/statements/alter/mutation.h"
#include "sql/statements/statement.h"
#include "storage/catalog/reader.h"
#include "storage/catalog/writer.h"

static Solo *solo_of(const Context *context)
{
    return context->actor;
}

static Durability durability(const Solo *solo)
{
    return solo->is_temporary ? CATALOG_SCRATCH : CATALOG_DURABLE;
}

/* Many statements need no catalog, so the folder is left alone until one does. */
static void recover(Solo *solo)
{
    if (solo->is_recovered)
        return;
    const char *folder = solo->host.data_folder;
    if (solo->is_temporary && mkdir(folder, S_IRWXU))
        fail_errno(CANNOT_OPEN_FILE, "Cannot create the folder %s", folder);
    board->next_transaction = catalog_recover(folder, durability(solo));
    solo->actor.context.query->transaction = board->next_transaction++;
    solo->is_recovered = true;
}

static CatalogReader *catalog(Context *context)
{
    Solo *solo = solo_of(context);
    recover(solo);
    if (!solo->actor.catalog)
        solo->actor.catalog = catalog_reader_open(solo->actor.arena, solo->host.data_folder);
    return solo->actor.catalog;
}

static CatalogWriter *writer(Solo *solo)
{
    if (!solo->writer)
        solo->writer = catalog_writer_open(solo->actor.arena, solo->host.data_folder, durability(solo));
    return solo->writer;
}

static bool commit(Context *context, Str change)
{
    Error refusal;
    catalog_writer_commit(writer(solo_of(context)), &change, &refusal, 1);
    return host_finish_commit(context, &refusal);
}

static void abandon(Context *context)
{
    catalog_writer_settle(writer(solo_of(context)), context->query->transaction);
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

Host solo_host(const char *data_folder, const char *files_folder, u64 memory_limit)
{
    Host host = host_make(data_folder, files_folder, memory_limit);
    host.run = run;
    host.catalog = catalog;
    host.access_epoch = NULL;
    host.commit = commit;
    host.run_aside = run_aside;
    host.run_mutation = run_mutation;
    return host;
}

void solo_run(Context *context)
{
    Solo *solo = solo_of(context);
    if (!statement_only_reads(context->query->statement))
        recover(solo);
    statement_run(context);
    if (solo->writer && catalog_writer_has_dead_files(solo->writer))
        catalog_writer_collect(solo->writer, clock_now_ns());
}

static void settle(void *argument)
{
    Solo *solo = argument;
    Attempt *attempt = &solo->actor.job->attempt;
    if (catalog_writer_settle(writer(solo), attempt->query.transaction))
        attempt->has_committed = true;
}

bool solo_settle(Solo *solo)
{
    Error ignored;
    if (solo->is_recovered)
        guard(settle, solo, &ignored);
    return solo->actor.job->attempt.has_committed;
}
