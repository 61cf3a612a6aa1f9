#include "actors/gateway/line.h"

#define LEAST_SWEEP_INTERVAL_NS (10 * NS_PER_MS)

void line_wake(void *member)
{
    Member *self = member;
    if (self->is_woken)
        return;
    self->is_woken = true;
    TAILQ_INSERT_TAIL(&self->line->woken, self, woken);
    self->line->woken_count++;
}

static void put_to_sleep(Member *member)
{
    if (!member->is_woken)
        return;
    member->is_woken = false;
    TAILQ_REMOVE(&member->line->woken, member, woken);
    member->line->woken_count--;
}

void line_set_due(Member *member, u64 due_ns)
{
    member->due_ns = due_ns;
    member->line->next_sweep_ns = MIN(member->line->next_sweep_ns, due_ns);
}

void line_add(Line *line, Member *member, u64 due_ns)
{
    member->line = line;
    TAILQ_INSERT_TAIL(&line->members, member, all);
    line_set_due(member, due_ns);
    line_wake(member);
}

void line_remove(Member *member)
{
    put_to_sleep(member);
    TAILQ_REMOVE(&member->line->members, member, all);
}

void line_note_use(Member *member)
{
    TAILQ_REMOVE(&member->line->members, member, all);
    TAILQ_INSERT_TAIL(&member->line->members, member, all);
}

static void sweep(Line *line, u64 now)
{
    u64 earliest_ns = GATEWAY_NO_TIMEOUT;
    Member *member;
    TAILQ_FOREACH (member, &line->members, all) {
        if (member->due_ns < now)
            line_wake(member);
        else
            earliest_ns = MIN(earliest_ns, member->due_ns);
    }
    line->next_sweep_ns = MAX(earliest_ns, now + LEAST_SWEEP_INTERVAL_NS);
}

u64 line_advance(Line *line)
{
    u64 now = clock_now_ns();
    if (now >= line->next_sweep_ns)
        sweep(line, now);
    for (u32 left = line->woken_count; left && line->woken_count; left--) {
        Member *member = TAILQ_FIRST(&line->woken);
        put_to_sleep(member);
        line->take_turn(member);
    }
    if (line->woken_count)
        return 0;
    u64 sweep_ns = line->next_sweep_ns;
    return sweep_ns == GATEWAY_NO_TIMEOUT ? sweep_ns : sweep_ns - MIN(sweep_ns, now);
}
