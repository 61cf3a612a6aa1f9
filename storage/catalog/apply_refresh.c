/* The operations on when a table's rows are next replaced, and on how that last went. */
#include "storage/catalog/applier.h"

void apply_plan_refresh(Applier *applier, const Operation *operation)
{
    u64 table = existing_or_new_table(applier, operation);
    if (table)
        store_run(applier->store,
                  "INSERT INTO refreshes (table_id, due, requests) VALUES (?1, ?2, ?3)"
                  " ON CONFLICT DO UPDATE SET requests = requests + ?3",
                  BOUND(AS_NUMBER(table), AS_NUMBER(operation->refresh.due), AS_NUMBER(operation->refresh.requests)));
}

void apply_end_refresh(Applier *applier, const Operation *operation)
{
    Store *store = applier->store;
    const CatalogRefresh *ended = &operation->refresh;
    Bound table = AS_NUMBER(operation->table);
    store_run(store,
              "UPDATE refreshes SET due = ?, requests = max(requests - ?, 0), end_time = unixepoch(), error = ?,"
              " failures = failures + 1 WHERE table_id = ? AND started_ns <= ?",
              BOUND(AS_NUMBER(ended->due), AS_NUMBER(ended->requests), AS_TEXT(ended->error), table,
                    AS_NUMBER(ended->started_ns)));
    if (!store_changed_rows(store))
        fail(CHANGE_CONFLICT, "The table was dropped, or has newer rows already");
    if (!ended->error.size)
        store_run(store,
                  "UPDATE refreshes SET started_ns = ?, duration_ms = ?, stamp = ?, success_time = end_time,"
                  " failures = 0 WHERE table_id = ?",
                  BOUND(AS_NUMBER(ended->started_ns), AS_NUMBER(ended->duration_ms), AS_NUMBER(ended->stamp), table));
}
