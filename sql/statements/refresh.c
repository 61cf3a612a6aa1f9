#include "sql/statements/refresh.h"

#include "runtime/base/clock.h"
#include "runtime/base/hash.h"
#include "runtime/time/calendar.h"
#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/commit.h"
#include "sql/engines/indirect.h"
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/keyed/keyed.h"
#include "sql/host.h"
#include "sql/statements/insertion.h"

/* Periods of weeks start on Mondays, and this was one. */
#define FIRST_MONDAY (-3 * SECONDS_PER_DAY)
/* The clock may be set meanwhile. */
#define LONGEST_REST_SECONDS 60
/* The pause after a failure doubles, at most this often. */
#define MOST_DOUBLINGS 12

static i64 month_start(i64 month)
{
    return (i64)calendar_days((i32)(1970 + floor_divide(month, 12)), floor_modulo(month, 12) + 1, 1) * SECONDS_PER_DAY;
}

static i64 month_of(i64 moment)
{
    CivilDate date = calendar_date((i32)floor_divide(moment, SECONDS_PER_DAY));
    return (date.year - 1970) * 12L + date.month - 1;
}

static i64 add_period(i64 moment, Period period)
{
    i64 month = month_of(moment);
    return month_start(month + (i64)period.months) + (moment - month_start(month)) + (i64)period.seconds;
}

/* The first time after `now` that lies `offset` into a period. Periods are counted in UTC. */
static i64 next_in_every(const RefreshSchedule *schedule, i64 now)
{
    Period period = schedule->period;
    i64 start = period.months ? month_start(month_of(now) - month_of(now) % (i64)period.months)
                              : now - (now - FIRST_MONDAY) % (i64)period.seconds;
    i64 due = add_period(start, schedule->offset);
    return due > now ? due : add_period(add_period(start, period), schedule->offset);
}

/* 0 for never. */
static u64 next_due(const Table *table)
{
    i64 now = time(NULL);
    const Create *create = &table->definition->create;
    if (create->dictionary)
        return create->dictionary->lifetime_max ? now + MIN(create->dictionary->lifetime_max, UINT32_MAX) : 0;
    const RefreshSchedule *schedule = create->refresh;
    i64 due = schedule->is_after ? add_period(now, schedule->period) : next_in_every(schedule, now);
    u64 spread = add_period(due, schedule->spread) - due;
    return due + hash_u64(clock_now_ns()) % (spread / 2 + 1);
}

void refresh_plan_first(const Table *table, Change *change, bool at_once)
{
    u64 due = table->engine == ENGINE_DICTIONARY ? 0 : next_due(table);
    bool is_wanted = table->engine != ENGINE_DICTIONARY && at_once;
    change_add(change, (Operation){ CHANGE_PLAN_REFRESH, .table = NEW_TABLE, .refresh = { .due = due, is_wanted } });
}

static const CatalogRefresh *find_refresh(Context *context, u64 table)
{
    return catalog_find_refresh(context->host->catalog(context), context->arena, table);
}

/* Ranges are put in the order that their index needs. Of other rows, one for each key is kept. */
static NewRows dictionary_rows(Context *context, const Table *table)
{
    Dictionary dictionary = dictionary_of(table);
    NewRows rows = rows_by_position(context, dictionary_source_rows(context, table), table, table->order);
    Rel *plan = defaults_complete(context, table, rows.plan, rows.given, NULL);
    if (dictionary.has_range) {
        u32 range_start = dictionary.first_attribute - 2;
        plan = rel_new(context, REL_SORT, plan);
        for (u32 i = 0; i < dictionary.first_attribute; i++)
            LIST_ADD(context->shared, &plan->order,
                     (SortKey){ plan->fields.items[i].id, .nulls_first = i == range_start });
    } else if (!dictionary.classifies) {
        plan = keyed_one_row_each(context, plan, keyed_key_positions(context, table), dictionary.takes_last);
    }
    return rows_by_position(context, plan, table, table->order);
}

static void write_rows(Insertion *insertion, const Table *table, const Table *target)
{
    Context *context = insertion->context;
    if (table->engine == ENGINE_DICTIONARY) {
        insertion_add(insertion, table, dictionary_rows(context, table));
        return;
    }
    Rel *select = analyze_view(context, table->definition->select, table->stored.database);
    insertion_add(insertion, target, rows_by_name(context, select, target, false));
}

typedef struct {
    Context *context;
    const Table *table;
    const CatalogRefresh *before;
    bool is_forced; /* reads even a source that has not changed */
} Replacement;

static void replace_rows(void *data)
{
    const Replacement *replacement = data;
    Context *context = replacement->context;
    const Table *table = replacement->table;
    const CatalogRefresh *before = replacement->before;
    CatalogRefresh ended = { .requests = before->requests, .started_ns = clock_now_ns() };
    const Create *create = &table->definition->create;
    ended.stamp = create->dictionary ? dictionary_source_stamp(context, table) : 0;
    bool is_unchanged = ended.stamp && ended.stamp == before->stamp && !replacement->is_forced;
    bool keeps_rows = is_unchanged || (create->refresh && create->refresh->appends);
    const Table *target = lookup_storage_for(context, PRIVILEGE_INSERT, table, WITHOUT_PARTS);
    if (!keeps_rows && target != table)
        access_need(context, PRIVILEGE_TRUNCATE, table_name(target));
    Insertion insertion = { context, .skips_views = !keeps_rows };
    if (!is_unchanged)
        write_rows(&insertion, table, target);
    for (;;) {
        Change change = commit_begin(context);
        const CatalogRefresh *latest = find_refresh(context, table->stored.id);
        target = table_reload(context, target->stored.id, false);
        if (!latest || !target)
            fail(ABORTED, "`%s` or its table was dropped while it was being refreshed", table->stored.name.data);
        if (latest->started_ns > ended.started_ns) {
            commit_change(context, &change);
            return;
        }
        ended.due = next_due(table);
        ended.duration_ms = (clock_now_ns() - ended.started_ns) / NS_PER_MS;
        change_add(&change, (Operation){ CHANGE_END_REFRESH, .table = table->stored.id, .refresh = ended });
        change_add_about(&change, CHANGE_EXPECT_LINKS, &target->stored, target->stored.links_version);
        if (!keeps_rows)
            change_add(&change, (Operation){ CHANGE_TRUNCATE_TABLE, .database = target->stored.database,
                                             .name = target->stored.name });
        if (insertion_try_commit(&insertion, &change))
            return;
        context_check(context);
    }
}

/* The rows must not depend on who happened to ask for them. */
static void use_own_settings(Context *context, const Table *table)
{
    Settings settings = default_settings;
    settings.max_execution_time = context->settings->max_execution_time;
    const DictionaryDefinition *dictionary = table->definition->create.dictionary;
    settings_apply(&settings, dictionary ? dictionary->settings : table->definition->settings);
    context->query->settings = settings;
}

static bool needs_loading(Context *context, const Table *dictionary, const CatalogRefresh *refresh)
{
    if (!refresh->success_time)
        return true;
    if (dictionary_of(dictionary).is_direct)
        return refresh->started_ns < context->query->started_ns &&
               (!refresh->stamp || refresh->stamp != dictionary_source_stamp(context, dictionary));
    bool has_mutators = !context->host->run_mutation;
    return !has_mutators && refresh_is_wanted(&dictionary->stored, refresh);
}

typedef struct {
    Context *context;
    const Table *table;
    bool is_forced;
} Errand;

/* Another query may have loaded it while this one waited for the claim. */
static void run_errand(Context *context, void *data)
{
    const Errand *errand = data;
    const CatalogRefresh *refresh = find_refresh(context, errand->table->stored.id);
    const Table *table = table_reload(context, errand->table->stored.id, false);
    if (!refresh || !table || (!errand->is_forced && !needs_loading(context, table, refresh)))
        return;
    use_own_settings(context, table);
    access_run_as_definer(context, table->definition, replace_rows,
                          &(Replacement){ context, table, refresh, errand->is_forced });
}

static void step_aside(void *data)
{
    Errand *errand = data;
    errand->context->host->run_aside(errand->context, errand->table->stored.id, run_errand, errand);
}

static void run_aside(Errand errand)
{
    Context *context = errand.context;
    Query *query = context->query;
    Arena *level = indirect_descend(context, errand.table);
    const Settings *settings = arena_copy(level, &query->settings, sizeof query->settings);
    const Progress *progress = arena_copy(level, &query->progress, sizeof query->progress);
    Error error;
    bool succeeded = guard(step_aside, &errand, &error);
    query->settings = *settings;
    query->progress = *progress;
    arena_destroy(level);
    if (!succeeded && error.code == TOO_DEEP_RECURSION)
        fail_with(&error);
    if (!succeeded)
        fail(error.code, "%s (while loading `%s`)", error.message, errand.table->stored.name.data);
    if (next_due(errand.table))
        event_notify(context->host->mutation_news());
}

void refresh_aside(Context *context, const Table *table)
{
    run_aside((Errand){ context, table, true });
}

/* These only ask about types, and often come before the source has its rows. */
static bool reads_no_rows(const Context *context)
{
    const Statement *statement = context->query->statement;
    if (!statement)
        return false;
    if (statement->kind == STATEMENT_CREATE_TABLE)
        return !statement->select;
    if (statement->kind == STATEMENT_CREATE_VIEW)
        return !statement->create.populate && !statement->create.refresh;
    return statement->kind == STATEMENT_DESCRIBE;
}

const Table *refresh_loaded_dictionary(Context *context, const Table *dictionary)
{
    const CatalogRefresh *refresh = find_refresh(context, dictionary->stored.id);
    if (refresh && !reads_no_rows(context) && needs_loading(context, dictionary, refresh))
        run_aside((Errand){ context, dictionary });
    const Table *loaded = table_reload(context, dictionary->stored.id, true);
    /* CREATE OR REPLACE may have put another in its place. */
    return loaded ? loaded : refresh_loaded_dictionary(context, dictionary_lookup(context, table_name(dictionary)));
}

bool refresh_is_wanted(const CatalogTable *table, const CatalogRefresh *refresh)
{
    bool is_stopped = table->stopped & STOPPED_REFRESH && !dictionary_is_stored(table);
    return refresh->requests || (refresh->due && refresh->due <= (u64)time(NULL) && !is_stopped);
}

bool refresh_choose(Context *context, CatalogRefresh *chosen, u64 *rest_ns)
{
    CatalogReader *catalog = context->host->catalog(context);
    CatalogRefreshes refreshes = catalog_list_refreshes(catalog, context->arena);
    u64 now = time(NULL);
    const CatalogRefresh *longest_waiting = NULL;
    *rest_ns = EVENT_FOREVER;
    FOR_EACH (refresh, refreshes) {
        if (!refresh->requests && refresh->due > now)
            *rest_ns = MIN(*rest_ns, MIN(refresh->due - now, LONGEST_REST_SECONDS) * NS_PER_SECOND);
        if (!refresh->requests && (!refresh->due || refresh->due > now))
            continue;
        const CatalogTable *table = catalog_get_table(catalog, context->arena, refresh->table, WITHOUT_PARTS);
        if (!table || !refresh_is_wanted(table, refresh))
            continue;
        if (context->host->rival_claim(context, table->id).table_id)
            *rest_ns = NS_PER_SECOND;
        else if (!longest_waiting || refresh->end_time < longest_waiting->end_time)
            longest_waiting = refresh;
    }
    if (!longest_waiting)
        return false;
    context->host->claim(context, (Claim){ longest_waiting->table });
    *chosen = *longest_waiting;
    return true;
}

void refresh_run(Context *context, const CatalogRefresh *chosen)
{
    const CatalogRefresh *refresh = find_refresh(context, chosen->table);
    const Table *table = table_reload(context, chosen->table, false);
    if (!refresh || !table || !refresh_is_wanted(&table->stored, refresh))
        return;
    use_own_settings(context, table);
    access_run_as_definer(context, table->definition, replace_rows, &(Replacement){ context, table, refresh });
}

void refresh_give_up(Context *context, const CatalogRefresh *chosen, const Error *error)
{
    const Table *table = table_reload(context, chosen->table, false);
    if (!table)
        return;
    u64 retry = time(NULL) + (2ULL << MIN(chosen->failures, MOST_DOUBLINGS));
    u64 due = next_due(table);
    CatalogRefresh failed = { .due = MIN(due, retry),
                              .requests = chosen->requests,
                              .started_ns = clock_now_ns(),
                              .error = str_format(context->arena, "Code: %d. %s (%s)", error->code, error->message,
                                                  error_code_name(error->code)) };
    Change change = commit_begin(context);
    change_add(&change, (Operation){ CHANGE_END_REFRESH, .table = chosen->table, .refresh = failed });
    commit_try(context, &change);
}
