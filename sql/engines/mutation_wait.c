#include "sql/engines/mutation_wait.h"

#include "runtime/base/clock.h"
#include "sql/host.h"
#include "storage/catalog/reader.h"

/* A cancelled query is noticed this soon, and so is news whose sender died. */
#define TICK_NS (20 * NS_PER_MS)

bool mutations_await(Context *context, u64 timeout_ns, bool is_over(Context *context, Arena *scratch, void *data),
                     void *data)
{
    const Host *host = context->host;
    u64 started_ns = clock_now_ns();
    for (;;) {
        u32 seen = event_read(host->mutation_news());
        Arena *scratch = arena_child(context->arena);
        bool over = is_over(context, scratch, data);
        arena_destroy(scratch);
        if (over || (!host->run_mutation && clock_now_ns() - started_ns >= timeout_ns))
            return over;
        context_check(context);
        if (host->run_mutation)
            host->run_mutation(context);
        else
            event_wait(host->mutation_news(), seen, TICK_NS);
    }
}

u64 mutations_first_pending(Context *context, Arena *arena, u64 table)
{
    CatalogMutations next = catalog_next_mutations(context->host->catalog(context), arena);
    FOR_EACH (mutation, next)
        if (mutation->table == table)
            return mutation->number;
    return UINT64_MAX;
}

static bool has_caught_up(Context *context, Arena *scratch, void *data)
{
    const CatalogTable *table = data;
    return mutations_first_pending(context, scratch, table->id) > table->last_mutation;
}

void mutations_await_pending(Context *context, const Table *table)
{
    if (table->stored.last_mutation)
        mutations_await(context, EVENT_FOREVER, has_caught_up, (void *)&table->stored);
}
