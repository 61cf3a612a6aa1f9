/* exponentialMovingAverage. */
#include <math.h>

#include "sql/aggregates/inputs.h"

/* What the values so far add up to at the latest of their times, or at 0 if that is later, as in ClickHouse. */
typedef struct {
    f64 sum;
    f64 time;
} Faded;

typedef struct {
    AggregateOps ops;
    f64 half_life;
} FadingOps;

static void join(const FadingOps *self, Faded *into, Faded more)
{
    if (into->time > more.time)
        into->sum += more.sum * exp2((more.time - into->time) / self->half_life);
    else if (into->time < more.time)
        *into = (Faded){ into->sum * exp2((into->time - more.time) / self->half_life) + more.sum, more.time };
    else
        into->sum += more.sum;
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const f64 *values = reals_of(work->arena, arguments[0]);
    const f64 *times = reals_of(work->arena, arguments[1]);
    for (u32 row = 0; row < rows; row++)
        join((const FadingOps *)ops, state_at(states, row), (Faded){ values[row], times[row] });
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    for (u32 i = 0; i < count; i++)
        join((const FadingOps *)ops, state_at(into, i), *(const Faded *)state_at(from, i));
}

/* The weights are those of a value in every unit of time there has ever been. */
static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    f64 weights = 1 / (1 - exp2(-1 / ((const FadingOps *)ops)->half_life));
    Vector *means = states_values(work->arena, ops->result, states, count);
    for (u32 i = 0; i < count; i++)
        ((f64 *)means->data)[i] /= weights;
    return means;
}

static const AggregateOps *bind_moving_average(Context *context, const Signature *signature)
{
    signature_need_parameters(signature, 1);
    for (u32 i = 0; i < signature->count; i++) {
        const Type *type = signature->types[i];
        signature_expect(context, signature, i, type_is_number(type) || type->id == TYPE_DECIMAL, "a number");
    }
    AggregateOps ops = { sizeof(Faded), add, merge, finish, type_of(TYPE_FLOAT64) };
    return &ARENA_NEW(context->shared, FadingOps, ops, parameter_real(signature, 0, 0))->ops;
}

const Aggregate moving_average_aggregates[] = {
    { ABOUT("exponentialMovingAverage", "The mean of values at times, whose weights halve in each half-life.",
            "exponentialMovingAverage(1)(8, number) FROM numbers(3)", "7"),
      2, 2, bind_moving_average, .max_parameters = 1 },
    { { 0 } },
};
