#include "actors/gateway/query_log.h"

#include <ctype.h>
#include <stdlib.h>

#include "sql/engines/system/log_records.h"
#include "sql/syntax/secrets.h"

#define LONGEST_TEXT 100000
/* Hiding a short password makes the text longer. */
#define ROOM_FOR_HIDING 256

static void count(const QueryRecord *record)
{
    bool has_failed = record->exception_code != 0;
    tally_add(TALLY_Query, 1);
    tally_add(TALLY_FailedQuery, has_failed);
    tally_add(TALLY_QueryMemoryLimitExceeded, record->exception_code == MEMORY_LIMIT_EXCEEDED);
    tally_add(TALLY_QueryTimeMicroseconds, record->duration_us);
    tally_add(TALLY_SelectedRows, record->read_rows);
    tally_add(TALLY_SelectedBytes, record->read_bytes);
    tally_add(TALLY_ExternalProcessingCompressedBytesTotal, record->spilled_bytes);
    if (str_is(record->query_kind, "Select")) {
        tally_add(TALLY_SelectQuery, 1);
        tally_add(TALLY_FailedSelectQuery, has_failed);
        tally_add(TALLY_SelectQueryTimeMicroseconds, record->duration_us);
    } else if (str_is(record->query_kind, "Insert")) {
        tally_add(TALLY_InsertQuery, 1);
        tally_add(TALLY_FailedInsertQuery, has_failed);
        tally_add(TALLY_InsertQueryTimeMicroseconds, record->duration_us);
        tally_add(TALLY_InsertedRows, has_failed ? 0 : record->written_rows);
        tally_add(TALLY_InsertedBytes, has_failed ? 0 : record->written_bytes);
    }
}

/* Of a request that was not parsed, nothing says where its data starts, so only a little is kept. */
static Str logged_text(Arena *arena, const Request *request, const Query *query)
{
    Str text = request->query.text;
    u64 size = query->notes.text_size;
    /* Only a parser unwraps a request, and it leaves the start in the job. */
    if (request->query.envelope.layers[0] || request->query.envelope.form_boundary.size)
        text = size ? LABEL_COPY(arena, request->job->text) : STR("");
    u64 longest = query->settings.log_queries_cut_to_length;
    text.size = MIN(text.size, size ? size : LONGEST_SHOWN_TEXT);
    text.size = MIN(text.size, longest && longest < LONGEST_TEXT ? longest : LONGEST_TEXT);
    while (text.size && isspace((u8)text.data[text.size - 1]))
        text.size--;
    size_t capacity = text.size + ROOM_FOR_HIDING;
    return secrets_hide(arena_alloc(arena, capacity), capacity, text);
}

/* Query parameters are values, like an INSERT's data, and stay out. */
static Str changed_settings(Arena *arena, const Settings *settings)
{
    Buffer list = { arena };
    if (!settings->log_query_settings)
        return STR("");
    SettingChanges changes = settings_differences(arena, settings);
    FOR_EACH (change, changes) {
        if (str_starts_with(change->name, STR("param_")))
            continue;
        log_list_add(&list, change->name);
        log_list_add(&list, change->value);
    }
    return (Str){ list.data, list.size };
}

static bool is_wanted(const Settings *settings, const QueryRecord *record)
{
    f64 share = settings->log_queries_probability;
    return settings->log_queries && record->duration_us / 1000 >= settings->log_queries_min_query_duration_ms &&
           (share >= 1 || arc4random() < share * UINT32_MAX);
}

/* As in ClickHouse, one that started has a row for that too. */
static void write_rows(Arena *arena, const QueryRecord *record, u32 least_type)
{
    Buffer rows = { arena };
    if (record->type != EXCEPTION_BEFORE_START && least_type <= QUERY_START) {
        QueryRecord start = { QUERY_START, record->started_us, .interface = record->interface };
#define COPY_TEXT(name) start.name = record->name;
        QUERY_TEXTS(COPY_TEXT)
        start.exception.size = 0;
        query_record_write(&rows, &start);
    }
    if (record->type >= least_type)
        query_record_write(&rows, record);
    if (rows.size)
        journal_add(LOG_OF_QUERIES, (Str){ rows.data, rows.size });
}

static void record_request(Arena *arena, const Request *request)
{
    const Attempt *attempt = request->job ? &request->job->attempt : NULL;
    const Query *query = attempt ? &attempt->query : &request->query;
    const RequestStatus *status = &request->status;
    const Progress *progress = &status->progress;
    bool has_started = attempt && attempt->executors_asked;
    QueryRecord record = {
        .type = !status->error.code ? QUERY_FINISH
                : has_started       ? EXCEPTION_WHILE_PROCESSING
                                    : EXCEPTION_BEFORE_START,
        .started_us = (wall_clock_ns() - status->elapsed_ns) / 1000,
        .duration_us = status->elapsed_ns / 1000,
        .read_rows = progress->read_rows,
        .read_bytes = progress->read_bytes,
        .written_rows = progress->written_rows,
        .written_bytes = progress->written_bytes,
        .result_rows = progress->result_rows,
        .result_bytes = progress->result_bytes,
        .memory_usage = MAX(status->peak_memory_bytes, attempt ? request->job->region.taken : 0),
        .spilled_bytes = query->spilled_bytes,
        .exception_code = status->error.code,
        .interface = request->client.interface,
        .user = request->query.user,
        .query_id = request->query.id,
        .query_kind = LABEL_COPY(arena, query->notes.kind),
        .current_database = str_of(request->query.session.database),
        .address = request->client.address,
        .client = request->client.name,
        .initial_id = request->query.provenance.initial_id,
    };
    count(&record);
    if (!is_wanted(&query->settings, &record))
        return;
    u32 tables_size = query->notes.tables_size;
    record.query = logged_text(arena, request, query);
    record.tables = (Str){ query->notes.tables, MIN(tables_size, sizeof query->notes.tables) };
    record.log_comment = LABEL_COPY(arena, query->settings.log_comment);
    record.settings = changed_settings(arena, &query->settings);
    if (status->error.code) {
        record.exception = error_for_client(arena, &status->error);
        record.exception.size--;
    }
    write_rows(arena, &record, query_record_type(LABEL_COPY(arena, query->settings.log_queries_min_type).data));
}

void query_log_add(const Request *request)
{
    static Arena *scratch;
    const Error *error = &request->status.error;
    bool was_submitted = request->serial != 0;
    /* A request that is closed before it has a statement has not failed. */
    if (request->is_internal || (!was_submitted && error->code == QUERY_WAS_CANCELLED))
        return;
    if (error->code)
        tally_error(error, request->query.id, request->query.user);
    if (!was_submitted)
        return;
    scratch = scratch ? scratch : arena_create();
    record_request(scratch, request);
    arena_reset(scratch);
}
