#include "actors/job.h"

#include <stdlib.h>

#include "actors/budget.h"
#include "actors/spill_files.h"
#include "runtime/base/version.h"
#include "sql/access/server_settings.h"
#include "sql/syntax/secrets.h"
#include "storage/catalog/catalog.h"

/* How long a failed job's actors have to notice. One that waits for the catalog has done no wrong. */
#define GRACE_NS (100 * NS_PER_MS)
#define CATALOG_GRACE_NS (10 * NS_PER_SECOND)

void label_set(char *label, size_t capacity, Str text)
{
    size_t size = MIN(text.size, capacity - 1);
    if (size)
        memcpy(label, text.data, size);
    label[size] = 0;
}

Str label_copy(Arena *arena, const char *label, size_t capacity)
{
    return str_copy(arena, (Str){ label, strnlen(label, capacity - 1) });
}

Str error_for_client(Arena *arena, const Error *error)
{
    size_t size = strlen(error->message);
    const char *full_stop = size && strchr(".?^", error->message[size - 1]) ? "" : ".";
    return str_format(arena, "Code: %d. DB::Exception: %s%s (%s) (version " COMPATIBLE_VERSION ")\n", error->code,
                      error->message, full_stop, error_code_name(error->code));
}

Session session_initial(void)
{
    return (Session){ *server_settings(), DEFAULT_DATABASE };
}

Str random_query_id(Arena *arena)
{
    u16 words[8];
    arc4random_buf(words, sizeof words);
    return str_format(arena, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", words[0], words[1], words[2], words[3] & 0xfff,
                      0x8000 | (words[4] & 0x3fff), words[5], words[6], words[7]);
}

static Str share(RegionCursor *cursor, Str text)
{
    char *copy = region_take(cursor, text.size + 1);
    label_set(copy, text.size + 1, text);
    return (Str){ copy, text.size };
}

static void share_parameters(RegionCursor *cursor, QueryParameters *parameters)
{
    Parameter *copies = region_take(cursor, parameters->count * sizeof *copies);
    for (u32 i = 0; i < parameters->count; i++)
        copies[i] = (Parameter){ share(cursor, parameters->items[i].name), share(cursor, parameters->items[i].value) };
    *parameters = (QueryParameters){ copies, parameters->count };
}

static void share_tables(RegionCursor *cursor, ExternalTables *tables)
{
    ExternalTable *copies = region_take(cursor, tables->count * sizeof *copies);
    for (u32 i = 0; i < tables->count; i++) {
        const ExternalTable *table = &tables->items[i];
        copies[i] = (ExternalTable){ share(cursor, table->name), share(cursor, table->format),
                                     share(cursor, table->structure), share(cursor, table->data) };
    }
    *tables = (ExternalTables){ copies, tables->count };
}

static void share_request(void *argument)
{
    Job *job = argument;
    Query *query = &job->attempt.query;
    RegionCursor cursor = { &job->region };
    query->id = share(&cursor, query->id);
    query->user = share(&cursor, query->user);
    query->provenance.initial_id = share(&cursor, query->provenance.initial_id);
    query->text = share(&cursor, query->text);
    query->default_format = share(&cursor, query->default_format);
    share_parameters(&cursor, &query->parameters);
    share_tables(&cursor, &query->external_tables);
    share_parameters(&cursor, &query->envelope.form_fields);
    query->envelope.form_boundary = share(&cursor, query->envelope.form_boundary);
}

void job_begin(Job *job, const Query *query, u64 serial)
{
    /* Hold back all deletion before reading the clock, or the catalog's horizon could pass that time unseen. */
    job->began_ns = 1;
    for (u32 used = board->jobs_used; used <= job_number(job);)
        atomic_compare_exchange_weak(&board->jobs_used, &used, job_number(job) + 1);
    Attempt *attempt = &job->attempt;
    spill_file_empty(job); /* after an attempt that is being made again */
    memset(attempt, 0, sizeof *attempt);
    memcpy(&attempt->query, query, offsetof(Query, statement));
    attempt->query.started_ns = clock_now_ns();
    attempt->query.start_time = time(NULL);
    attempt->query.transaction = board->next_transaction++;
    job->began_ns = attempt->query.started_ns;
    ring_init(&attempt->input, job->region.base, JOB_RING_SIZE);
    ring_init(&attempt->output, job->region.base + JOB_RING_SIZE, JOB_RING_SIZE);
    LABEL_SET(attempt->id, query->id);
    LABEL_SET(attempt->user, query->user);
    secrets_hide(job->text, sizeof job->text, query->text);
    Error error;
    if (!guard(share_request, job, &error))
        query_cancel(&attempt->query, &error);
    job->serial = serial;
}

void job_cool(Job *job)
{
    region_release(&job->region);
    job->warm_bytes = 0;
}

void job_end(Job *job)
{
    Attempt *attempt = &job->attempt;
    job->serial = 0;
    spill_file_empty(job);
    u64 ring_bytes = MIN(attempt->input.head + attempt->output.head, 2 * JOB_RING_SIZE);
    u64 held = job->region.huge_pages * HUGE_PAGE_SIZE + job->region.small_used + ring_bytes;
    job->warm_bytes = MAX(job->warm_bytes, held);
    /* A dead process's reads may still be landing in the region's pages. */
    if (attempt->lost_actor || (job->warm_bytes >= MIB && budget_regions_too_warm()))
        job_cool(job);
    else
        region_reset(&job->region);
    job->began_ns = 0;
}

static void check_query(void *argument)
{
    Query *query = argument;
    context_check(&(Context){ query, &query->settings });
}

void job_enforce(Job *job)
{
    Attempt *attempt = &job->attempt;
    Query *query = &attempt->query;
    Error error;
    if (guard(check_query, query, &error))
        return;
    query_cancel(query, &error);
    u64 now = clock_now_ns();
    u64 seen = attempt->failure_seen_ns;
    u64 grace = attempt->is_at_catalog || attempt->only_settle ? CATALOG_GRACE_NS : GRACE_NS;
    if (seen && now < seen + grace)
        return;
    attempt->failure_seen_ns = now;
    if (seen) {
        attempt->is_doomed = true;
        doorbell_ring(&board->supervisor);
    }
}

void job_tell_gateway(Job *job)
{
    /* The one job of `stoa local` is not in the background. */
    if (job_number(job) < BACKGROUND_JOBS && board->job_count > 1)
        return;
    job->attempt.has_news = true;
    doorbell_ring(&board->gateway);
}

void job_dismiss_executors(Job *job)
{
    Event *crew = &job->attempt.crew_changed;
    job->attempt.program = NULL;
    for (u32 seen = event_read(crew); board_revoke_executors(job); seen = event_read(crew)) {
        job_enforce(job);
        event_wait(crew, seen, JOB_TICK_NS);
    }
}
