/* The present value of cash flows, and the rate at which that is zero. */
#include <math.h>

#include "sql/functions/collections/arrays.h"
#include "sql/functions/numeric/operands.h"

#define LOWEST_RATE (-0.999999)
#define HIGHEST_RATE 100.0
#define MOST_STEPS 100
/* A present value this small counts as zero. */
#define NEGLIGIBLE 1e-6
/* Each of Newton's steps squares the error, so after one this small there is none left. */
#define LAST_STEP 1e-9

typedef struct {
    bool is_dated;
    u32 first; /* the argument that has the amounts; the dates follow it */
    f64 year_days;
    bool starts_later; /* the first amount is a period away */
    f64 guess;
} Terms;

typedef struct {
    const f64 *amounts;
    const i32 *days; /* NULL if they are a period apart */
    u32 count;
    f64 year_days;
} Flows;

/* Also gives how fast that changes with the rate. */
static f64 present_value(Flows flows, f64 rate, f64 *slope)
{
    f64 value = flows.count ? flows.amounts[0] : 0;
    f64 growth = 1;
    f64 moment = 0;
    for (u32 i = 1; i < flows.count; i++) {
        f64 time = flows.days ? ((f64)flows.days[i] - flows.days[0]) / flows.year_days : i;
        growth = flows.days ? pow(1 + rate, time) : growth * (1 + rate);
        f64 worth = flows.amounts[i] / growth;
        value += worth;
        moment += worth * time;
    }
    *slope = -moment / (1 + rate);
    return rate <= -1 ? INFINITY : value;
}

static f64 rate_by_halving(Flows flows)
{
    f64 slope;
    f64 low = LOWEST_RATE;
    f64 high = HIGHEST_RATE;
    f64 at_low = present_value(flows, low, &slope);
    if (!(at_low * present_value(flows, high, &slope) < 0))
        return NAN;
    for (u32 step = 0; step < MOST_STEPS; step++) {
        f64 middle = (low + high) / 2;
        if ((present_value(flows, middle, &slope) < 0) == (at_low < 0))
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Newton's method first, so that of several rates the guess chooses one. */
static f64 rate_of_return(Flows flows, f64 guess)
{
    bool gains = false;
    bool loses = false;
    for (u32 i = 0; i < flows.count; i++) {
        gains |= flows.amounts[i] > 0;
        loses |= flows.amounts[i] < 0;
        if (flows.days && i && flows.days[i] <= flows.days[i - 1])
            return NAN;
    }
    if (!gains || !loses)
        return NAN;
    f64 rate = guess;
    for (u32 step = 0; step < MOST_STEPS && rate >= LOWEST_RATE && rate <= HIGHEST_RATE; step++) {
        f64 slope;
        f64 value = present_value(flows, rate, &slope);
        f64 next = rate - value / slope;
        if (fabs(value) < NEGLIGIBLE && fabs(next - rate) < LAST_STEP)
            return next;
        rate = next < LOWEST_RATE ? (rate + LOWEST_RATE) / 2 : next > HIGHEST_RATE ? (rate + HIGHEST_RATE) / 2 : next;
    }
    return rate_by_halving(flows);
}

static const Vector *run_flows(const Batch *batch)
{
    const Terms *terms = batch->call->data;
    const Vector *amounts = batch->arguments[terms->first];
    const Vector *dates = batch->arguments[terms->first + terms->is_dated];
    const f64 *all_amounts = vector_flatten(batch->arena, elements_under(amounts))->data;
    const i32 *all_days = terms->is_dated ? vector_flatten(batch->arena, elements_under(dates))->data : NULL;
    f64 *results = ARENA_ARRAY(batch->arena, f64, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Span span = vector_span(amounts, row);
        Span days = vector_span(dates, row);
        if (days.size != span.size)
            fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s needs a date for each amount", batch->call->function->name);
        Flows flows = { all_amounts + span.start, all_days ? all_days + days.start : NULL, span.size,
                        terms->year_days };
        if (terms->first == 0) {
            context_check(batch->context);
            results[row] = rate_of_return(flows, terms->guess);
            continue;
        }
        if (!span.size && !terms->is_dated)
            fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s needs at least one amount", batch->call->function->name);
        f64 rate = batch_double(batch, 0, row);
        f64 slope;
        results[row] = present_value(flows, rate, &slope) / (terms->starts_later && rate > -1 ? 1 + rate : 1);
    }
    return batch_values(batch, results);
}

static const Vector *option_of(Context *context, const Call *call, u32 index, bool suits, const char *wanted)
{
    call_expect(context, call, index, suits && call_constant(call, index), wanted);
    return call_constant(call, index);
}

static f64 days_of_year(Context *context, const Call *call, u32 index)
{
    const char *wanted = "the constant 'ACT_365F' or 'ACT_365_25'";
    Str name = vector_str(option_of(context, call, index, call->types[index]->id == TYPE_STRING, wanted), 0);
    call_expect(context, call, index, str_is(name, "ACT_365F") || str_is(name, "ACT_365_25"), wanted);
    return str_is(name, "ACT_365F") ? 365 : 365.25;
}

/* Reads and drops the arguments that may be left out. */
static void take_options(Context *context, Call *call, Terms *terms)
{
    u32 next = call->function->min_arguments;
    if (terms->first == 0 && next < call->count) {
        terms->guess =
            vector_f64(option_of(context, call, next, type_is_float(call->types[next]), "a constant float"), 0);
        next++;
    }
    if (next < call->count && terms->is_dated) {
        terms->year_days = days_of_year(context, call, next);
    } else if (next < call->count) {
        bool suits = type_is_integer(call->types[next]) && type_is_native_number(call->types[next]);
        terms->starts_later = !vector_integer(option_of(context, call, next, suits, "a constant Bool"), 0);
    }
    call->count = call->function->min_arguments;
}

static void bind_flows(Context *context, Call *call)
{
    Terms *terms = arena_copy(context->shared, call->data, sizeof *terms);
    terms->year_days = 365;
    terms->guess = 0.1;
    call->result = type_of(TYPE_FLOAT64);
    if (terms->first)
        call_expect(context, call, 0, type_is_float(call->types[0]), "a float");
    call_take_doubles(context, call, terms->first);
    const Type *amount = call_take_array(context, call, terms->first);
    call_expect(context, call, terms->first,
                type_is_native_number(amount) && type_is_signed(amount) && !amount->nullable,
                "an array of signed numbers");
    call_cast_argument(context, call, terms->first, type_array(context->shared, call->result));
    if (terms->is_dated) {
        const Type *date = call_take_array(context, call, terms->first + 1);
        call_expect(context, call, terms->first + 1, type_is_date(date) && !date->nullable, "an array of dates");
        call_cast_argument(context, call, terms->first + 1, type_array(context->shared, type_of(TYPE_DATE32)));
    }
    take_options(context, call, terms);
    call->data = terms;
    call->can_fail = true;
    call->costly = true;
}

#define DATES "[toDate('2021-01-01'), toDate('2022-01-01')]"

// clang-format off
const Function finance_functions[] = {
    { "financialNetPresentValue", 2, 3, bind_flows, run_flows, &(const Terms){ false, 1 },
      .doc = "What amounts a period apart are worth now, at a rate. The first is a period away if a third argument is false.",
      .example = { "financialNetPresentValue(0.25, [-100, 150])", "20" } },
    { "financialNetPresentValueExtended", 3, 4, bind_flows, run_flows, &(const Terms){ true, 1 },
      .doc = "What amounts on dates are worth on the first, at a yearly rate. Takes 'ACT_365F' or 'ACT_365_25'.",
      .example = { "financialNetPresentValueExtended(0.25, [-100, 150], " DATES ")", "20" } },
    { "financialInternalRateOfReturn", 1, 2, bind_flows, run_flows, &(const Terms){ false, 0 },
      .doc = "The rate at which financialNetPresentValue is 0, or NaN. Takes a guess.",
      .example = { "round(financialInternalRateOfReturn([-100, 150]), 6)", "0.5" } },
    { "financialInternalRateOfReturnExtended", 2, 4, bind_flows, run_flows, &(const Terms){ true, 0 },
      .doc = "The rate at which financialNetPresentValueExtended is 0, or NaN. Takes a guess, and then the kind of year.",
      .example = { "round(financialInternalRateOfReturnExtended([-100, 150], " DATES "), 6)", "0.5" } },
    { 0 },
};
// clang-format on
