#include "sql/engines/merge_tree/expiry_rules.h"
#include "sql/exec/evaluator.h"

struct ExpiryClock {
    const Table *table;
    ExpiryRules rules;
    Evaluator *times;
    bool *reads;
    i64 *latest; /* for each rule */
    Expiry expiry;
};

ExpiryClock *expiry_clock_create(Context *context, Arena *arena, const Table *table)
{
    ExpiryRules rules = expiry_rules(context, arena, table);
    if (!rules.count)
        return NULL;
    Exprs times = { 0 };
    FOR_EACH (rule, rules)
        LIST_ADD(arena, &times, rule->due);
    bool *reads = ARENA_ZEROED(arena, bool, table->fields.count);
    mark_columns(context, reads, times);
    return ARENA_NEW(arena, ExpiryClock, table, rules, evaluator_create(context, arena, times.items, times.count, NULL),
                     reads, ARENA_ARRAY(arena, i64, rules.count), { expiry_signature(arena, table) });
}

void expiry_clock_start(ExpiryClock *clock, i64 applied_at)
{
    clock->expiry.applied_at = applied_at;
    clock->expiry.next_due = NEVER_DUE;
    for (u32 i = 0; i < clock->rules.count; i++)
        clock->latest[i] = INT64_MIN;
}

const Codec *expiry_clock_see(ExpiryClock *clock, Arena *arena, const Block *rows)
{
    Expiry *expiry = &clock->expiry;
    i64 done_until = expiry->applied_at ? expiry->applied_at : INT64_MIN;
    const Codec *codec = NULL;
    Block all_times = evaluator_run(clock->times, arena, rows);
    for (u32 i = 0; i < clock->rules.count; i++) {
        const ExpiryRule *rule = &clock->rules.items[i];
        const i64 *times = vector_flatten(arena, all_times.columns[i])->data;
        i64 next = NEVER_DUE;
        i64 latest = INT64_MIN;
        for (u32 row = 0; row < rows->rows; row++) {
            next = MIN(next, times[row] > done_until ? times[row] : NEVER_DUE);
            latest = MAX(latest, times[row]);
        }
        /* A segment has one codec, so it waits for its last row. */
        if (rule->action == EXPIRE_BY_RECOMPRESSING) {
            next = latest > done_until ? latest : NEVER_DUE;
            codec = latest > done_until ? codec : &rule->codec;
        }
        if (rule->action != EXPIRE_BY_MOVING)
            expiry->next_due = MIN(expiry->next_due, next);
        clock->latest[i] = MAX(clock->latest[i], latest);
    }
    return codec;
}

void expiry_clock_read(ExpiryClock *clock, Arena *arena, StoredRows rows)
{
    if (!rows.count)
        return;
    Block block = stored_read_block(arena, clock->table, clock->reads, rows);
    expiry_clock_see(clock, arena, &block);
}

Expiry expiry_clock_stop(const ExpiryClock *clock)
{
    Expiry expiry = clock->expiry;
    expiry.all_due = NEVER_DUE;
    for (u32 i = 0, moving = 0; i < clock->rules.count; i++) {
        if (clock->rules.items[i].action == EXPIRE_ROW)
            expiry.all_due = MIN(expiry.all_due, clock->latest[i]);
        if (clock->rules.items[i].action == EXPIRE_BY_MOVING)
            expiry.move_due[moving++] = clock->latest[i];
    }
    return expiry;
}
