/* Functions over events in the order of their times. An event is a time, and what happened then. */
#include "runtime/column/builder.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/value_list.h"
#include "sql/exec/mask.h"

#define MOST_CONDITIONS 32
#define LONGEST_PATTERN 256
#define SPARE_STEPS 1000000
#define NO_MATCH UINT32_MAX

enum { FUNNEL, MATCH, COUNT, EVENTS };

typedef struct {
    enum { STEP_EVENT, STEP_SKIP, STEP_TIME } kind;
    u32 conditions; /* an event must meet one of these */
    u64 soonest;    /* the next event comes this long after the last, */
    u64 too_late;   /* and less than this long */
} Step;

typedef struct {
    ListOps list; /* of Pairs, or of words where times fit in 32 bits */
    int variant;
    u32 conditions;
    u64 window;
    bool forbids_repeats;
    bool forbids_others;
    bool forbids_ties;
    LIST(Step) steps;
} SequenceOps;

static void add_events(const SequenceOps *self, const AggregateWork *work, States states, const u64 *times,
                       const u32 *happenings, const u8 *mask, u32 rows)
{
    u64 *items = arena_array(work->arena, rows, self->list.width);
    for (u32 row = 0; self->list.width == sizeof(u64) && row < rows; row++)
        items[row] = times[row] << 32 | happenings[row];
    for (u32 row = 0; self->list.width == sizeof(Pair) && row < rows; row++)
        ((Pair *)items)[row] = (Pair){ times[row], happenings[row] };
    value_lists_add(work, states, items, self->list.width, mask, rows);
}

/* What happened is a bit for each condition. */
static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const SequenceOps *self = (const SequenceOps *)ops;
    u32 *happenings = ARENA_ZEROED(work->arena, u32, rows);
    for (u32 i = 0; i < self->conditions; i++) {
        const u8 *holds = mask_of_true(work->arena, arguments[i + 1]);
        for (u32 row = 0; row < rows; row++)
            happenings[row] |= (u32)holds[row] << i;
    }
    u8 *mask = self->forbids_others ? NULL : arena_alloc(work->arena, rows);
    for (u32 row = 0; mask && row < rows; row++)
        mask[row] = happenings[row] != 0;
    add_events(self, work, states, words_of(work->arena, arguments[0]), happenings, mask, rows);
}

/* For a funnel, conditions that hold together become separate events. */
static Pair *events_in_order(const SequenceOps *self, Arena *arena, const ValueList *list, Buffer *scratch, u32 *count)
{
    scratch->size = 0;
    for (u32 i = 0; i < list->count; i++) {
        u64 word = ((const u64 *)list->items)[i];
        Pair event = self->list.width == sizeof(u64) ? (Pair){ word >> 32, (u32)word } : ((const Pair *)list->items)[i];
        u32 rest = event.second & (UINT32_MAX >> (MOST_CONDITIONS - self->conditions));
        do {
            u32 taken = self->variant == FUNNEL ? rest & -rest : rest;
            /* A pattern takes events of one time in the order that they came. */
            buffer_add(scratch, &(Pair){ event.first, self->variant == FUNNEL ? taken : (u64)i << 32 | taken },
                       sizeof(Pair));
            rest ^= taken;
        } while (rest);
    }
    *count = elements_checked(scratch->size / sizeof(Pair));
    pairs_sort(arena, (Pair *)scratch->data, *count);
    return (Pair *)scratch->data;
}

static u32 funnel_level(const SequenceOps *self, const Pair *events, u32 count)
{
    Pair chains[MOST_CONDITIONS]; /* for each level reached, the times of its chain's first and last events */
    u32 level = 0;
    for (u32 i = 0; i < count && level < self->conditions; i++) {
        u64 time = events[i].first;
        u32 step = bit_width(events[i].second);
        if (step == 1) {
            chains[0] = (Pair){ time, time };
            level = MAX(level, 1);
        } else if (step == 0 || step > level + 1) {
            if (self->forbids_others && level)
                break;
        } else if (self->forbids_repeats && step <= level) {
            break;
        } else if (time - chains[step - 2].first <= self->window &&
                   (!self->forbids_ties || chains[step - 2].second < time)) {
            chains[step - 1] = (Pair){ chains[step - 2].first, time };
            level = MAX(level, step);
        }
    }
    return level;
}

typedef struct {
    const SequenceOps *self;
    const Pair *events;
    u32 count;
    u64 steps_left;
    u32 hopeless_from[LONGEST_PATTERN + 1]; /* for a STEP_SKIP: nothing from this event on matches the rest */
    u32 taken[LONGEST_PATTERN + 1];         /* the event that each STEP_EVENT has on the way being tried */
    u32 longest[LONGEST_PATTERN + 1];       /* the same on the first way to get furthest, */
    u32 longest_steps;                      /* which ends before this step */
} Search;

static bool names_an_event(const Step *step)
{
    return step->kind == STEP_EVENT && step->conditions != UINT32_MAX;
}

/* Returns the event after the earliest match of the steps from `index` on. Time runs from event `base`. */
static u32 match(Search *search, u32 index, u32 at, u32 base)
{
    if (search->steps_left-- == 0)
        fail(TOO_SLOW, "The pattern has too many ways to match %u events", search->count);
    if (index == search->self->steps.count)
        return at;
    const Step *step = &search->self->steps.items[index];
    if (at == search->count)
        return step->kind != STEP_EVENT && step->soonest == 0 ? match(search, index + 1, at, base) : NO_MATCH;
    if (step->kind == STEP_EVENT) {
        if (!(search->events[at].second & step->conditions))
            return NO_MATCH;
        search->taken[index] = at;
        if (index >= search->longest_steps && names_an_event(step) && search->self->variant == EVENTS) {
            search->longest_steps = index + 1;
            memcpy(search->longest, search->taken, search->longest_steps * sizeof(u32));
        }
        return match(search, index + 1, at + 1, at);
    }
    for (u32 next = at; next < search->hopeless_from[index]; next++) {
        u64 gap = search->events[next].first - search->events[base].first;
        if (step->kind == STEP_TIME && gap >= step->too_late)
            break;
        u32 end = gap >= step->soonest ? match(search, index + 1, next, next) : NO_MATCH;
        if (end != NO_MATCH)
            return end;
    }
    if (step->kind == STEP_SKIP)
        search->hopeless_from[index] = MIN(search->hopeless_from[index], at);
    return NO_MATCH;
}

static void search_start(Search *search, const SequenceOps *self, const Pair *events, u32 count)
{
    search->self = self;
    search->events = events;
    search->count = count;
    search->steps_left = SPARE_STEPS + 4 * (u64)count * self->steps.count;
    search->longest_steps = 0;
    for (u32 i = 0; i < self->steps.count; i++)
        search->hopeless_from[i] = count;
}

static u64 count_matches(const SequenceOps *self, const Pair *events, u32 count)
{
    Search search;
    search_start(&search, self, events, count);
    u32 end = match(&search, 0, 0, 0);
    if (self->variant == MATCH)
        return end != NO_MATCH;
    u64 matches = 0;
    for (u32 at = 0; at < count && end != NO_MATCH; matches++) {
        at = MAX(end, at + 1);
        end = at < count ? match(&search, 0, at, at) : NO_MATCH;
    }
    return matches;
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const SequenceOps *self = (const SequenceOps *)ops;
    u64 *results = ARENA_ARRAY(work->arena, u64, count);
    Buffer scratch = { work->arena };
    for (u32 i = 0; i < count; i++) {
        __builtin_prefetch(((const ValueList *)state_at(states, MIN(i + 8, count - 1)))->items);
        u32 size;
        const Pair *events = events_in_order(self, work->arena, state_at(states, i), &scratch, &size);
        results[i] = self->variant == FUNNEL ? funnel_level(self, events, size) : count_matches(self, events, size);
    }
    return vector_of_words(work->arena, ops->result, results, count);
}

static const Vector *finish_events(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const SequenceOps *self = (const SequenceOps *)ops;
    Builder times = builder_start(work->arena, ops->result, count);
    Buffer scratch = { work->arena };
    Search search = { 0 };
    for (u32 i = 0; i < count; i++) {
        u32 size;
        const Pair *events = events_in_order(self, work->arena, state_at(states, i), &scratch, &size);
        search_start(&search, self, events, size);
        match(&search, 0, 0, 0);
        for (u32 step = 0; step < search.longest_steps; step++) {
            if (names_an_event(&self->steps.items[step]))
                builder_add_integer(times.children, events[search.longest[step]].first);
        }
        builder_end_array(&times);
    }
    return builder_finish(&times);
}

static bool take(Str *text, const char *prefix)
{
    size_t size = str_starts_with(*text, str_of(prefix)) ? strlen(prefix) : 0;
    *text = str_slice(*text, size, text->size - size);
    return size > 0;
}

_Noreturn static void refuse_pattern(Str rest)
{
    fail(SYNTAX_ERROR, "The pattern of events cannot be read at '%.*s'", STR_ARG(rest));
}

/* Digits and a closing bracket. */
static u64 take_number(Str *text)
{
    u64 number = 0;
    size_t size = 0;
    for (; size < MIN(text->size, 19) && text->data[size] >= '0' && text->data[size] <= '9'; size++)
        number = number * 10 + (text->data[size] - '0');
    *text = str_slice(*text, size, text->size - size);
    if (size == 0 || !take(text, ")"))
        refuse_pattern(*text);
    return number;
}

static Step take_step(Str *text, u32 conditions)
{
    if (take(text, ".*"))
        return (Step){ STEP_SKIP };
    if (take(text, "."))
        return (Step){ STEP_EVENT, UINT32_MAX };
    if (take(text, "(?t<")) {
        bool or_equal = take(text, "=");
        return (Step){ STEP_TIME, .too_late = take_number(text) + or_equal };
    }
    if (take(text, "(?t>")) {
        bool or_equal = take(text, "=");
        return (Step){ STEP_TIME, .soonest = take_number(text) + !or_equal, UINT64_MAX };
    }
    if (take(text, "(?t==")) {
        u64 gap = take_number(text);
        return (Step){ STEP_TIME, .soonest = gap, gap + 1 };
    }
    if (!take(text, "(?"))
        refuse_pattern(*text);
    u64 number = take_number(text);
    if (number == 0 || number > conditions)
        fail(BAD_ARGUMENTS, "The pattern names event %lu, but there are %u conditions", number, conditions);
    return (Step){ STEP_EVENT, 1U << (number - 1) };
}

static void read_pattern(Context *context, SequenceOps *self, Str text)
{
    LIST_ADD(context->shared, &self->steps, (Step){ STEP_SKIP });
    while (text.size) {
        if (self->steps.count > LONGEST_PATTERN)
            fail(BAD_ARGUMENTS, "A pattern of events has at most %d steps", LONGEST_PATTERN);
        Step step = take_step(&text, self->conditions);
        if (step.kind == STEP_TIME && self->steps.items[self->steps.count - 1].kind == STEP_TIME)
            fail(BAD_ARGUMENTS, "A condition on time must follow an event");
        LIST_ADD(context->shared, &self->steps, step);
    }
}

static void read_modes(SequenceOps *self, const Signature *signature)
{
    self->window = parameter_natural(signature, 0, 0);
    for (u32 i = 1; i < signature->parameters.count; i++) {
        Str mode = parameter_text(signature, i, "");
        if (str_is(mode, "strict_deduplication"))
            self->forbids_repeats = true;
        else if (str_is(mode, "strict_order"))
            self->forbids_others = true;
        else if (str_is(mode, "strict_increase"))
            self->forbids_ties = true;
        else
            fail(str_is(mode, "strict_once") || str_is(mode, "allow_reentry") ? NOT_IMPLEMENTED : BAD_ARGUMENTS,
                 "windowFunnel has no mode '%.*s'", STR_ARG(mode));
    }
}

static const AggregateOps *bind_sequence(Context *context, const Signature *signature)
{
    const Type *time = signature->types[0];
    signature_need_parameters(signature, 1);
    signature_expect(context, signature, 0, time->layout <= LAYOUT_U64, "an unsigned integer, Date or DateTime");
    signature_expect_conditions(context, signature, 1);
    SequenceOps *self =
        ARENA_NEW(context->shared, SequenceOps, list_ops(time->layout == LAYOUT_U64 ? sizeof(Pair) : sizeof(u64)),
                  signature->function->variant, signature->count - 1);
    if (self->variant == FUNNEL)
        read_modes(self, signature);
    else
        read_pattern(context, self, parameter_text(signature, 0, ""));
    self->list.ops.add = add;
    self->list.ops.finish = finish;
    self->list.ops.result = type_of(self->variant == COUNT ? TYPE_UINT64 : TYPE_UINT8);
    if (self->variant == EVENTS) {
        self->list.ops.finish = finish_events;
        self->list.ops.result = type_array(context->shared, time);
    }
    return &self->list.ops;
}

const Aggregate sequence_aggregates[] = {
    { ABOUT("windowFunnel", "How many of the conditions held one after another, within a window of time.",
            "windowFunnel(3)(number, number = 1, number = 2, number = 7) FROM numbers(9)", "2"),
      2, MOST_CONDITIONS + 1, bind_sequence, FUNNEL, 5 },
    { ABOUT("sequenceMatch", "Whether events match a pattern of (?1), dots, .* and conditions on time such as (?t>5).",
            "sequenceMatch('(?1)(?t>3)(?2)')(number, number = 1, number = 7) FROM numbers(9)", "1"),
      2, MOST_CONDITIONS + 1, bind_sequence, MATCH, 1 },
    { ABOUT("sequenceCount", "How often events match a pattern, without overlap.",
            "sequenceCount('(?1)(?2)')(number, number % 3 = 0, number % 3 = 1) FROM numbers(9)", "3"),
      2, MOST_CONDITIONS + 1, bind_sequence, COUNT, 1 },
    { ABOUT("sequenceMatchEvents", "The times of the events that match as much of a pattern as any do.",
            "sequenceMatchEvents('(?1)(?2)(?1)')(number, number = 1, number = 7) FROM numbers(9)", "[1,7]"),
      3, MOST_CONDITIONS + 1, bind_sequence, EVENTS, 1 },
    { { 0 } },
};
