/* Random numbers. None is fit for secrets. */
#include <math.h>
#include <sys/random.h>

#include "runtime/base/hash.h"
#include "sql/functions/numeric/operands.h"

/* Beyond this, a count's neighbours are not distinct floats. */
#define LARGEST_PARAMETER 1e15

/* Numbers are the hashes of a counter that starts anywhere, so that no two processes give the same ones. */
static u64 new_counter(void)
{
    u64 counter;
    if (getrandom(&counter, sizeof counter, 0) != sizeof counter)
        fail_errno(UNKNOWN_EXCEPTION, "Cannot get random bytes");
    return counter;
}

static const Vector *run_random(const Batch *batch)
{
    u64 counter = new_counter();
    const Type *type = batch->call->result;
    size_t count = CEIL_DIV((size_t)batch->rows * type->width, sizeof(u64));
    u64 *words = ARENA_ARRAY(batch->arena, u64, count);
    for (size_t i = 0; i < count; i++)
        words[i] = hash_u64(counter + i);
    return vector_over(batch->arena, type, words, NULL, batch->rows);
}

static void bind_random(Context *context, Call *call)
{
    call->result = type_of(*(const TypeId *)call->data);
    call->count = 0;
}

static void bind_random_constant(Context *context, Call *call)
{
    call->replacement = expr_integer(context, type_of(TYPE_UINT32), new_counter());
}

/* Strictly between 0 and 1. */
INLINE f64 unit(u64 *counter)
{
    return (f64)(i64)(hash_u64((*counter)++) >> 11 | 1) * 0x1p-53;
}

/* Marsaglia's polar method. */
static f64 standard_normal(u64 *counter)
{
    for (;;) {
        f64 x = 2 * unit(counter) - 1;
        f64 y = 2 * unit(counter) - 1;
        f64 square = x * x + y * y;
        if (square < 1)
            return x * sqrt(-2 * log(square) / square);
    }
}

/* Marsaglia and Tsang's method. */
static f64 standard_gamma(u64 *counter, f64 shape)
{
    if (shape < 1)
        return standard_gamma(counter, shape + 1) * pow(unit(counter), 1 / shape);
    f64 base = shape - 1.0 / 3;
    for (;;) {
        f64 x = standard_normal(counter);
        f64 root = 1 + x / sqrt(9 * base);
        f64 cube = root * root * root;
        f64 chance = unit(counter);
        if (root > 0 &&
            (chance < 1 - 0.0331 * x * x * x * x || log(chance) < x * x / 2 + base * (1 - cube + log(cube))))
            return base * cube;
    }
}

/* Of many trials, the middle one is drawn first, which settles half of them. */
static f64 binomial(u64 *counter, f64 trials, f64 chance)
{
    f64 successes = 0;
    u64 left = (u64)trials;
    while (left > 64) {
        u64 rank = left / 2 + 1;
        f64 below = standard_gamma(counter, (f64)rank);
        f64 middle = below / (below + standard_gamma(counter, (f64)(left + 1 - rank)));
        bool succeeds = middle < chance;
        successes += succeeds ? (f64)rank : 0;
        left = succeeds ? left - rank : rank - 1;
        chance = succeeds ? (chance - middle) / (1 - middle) : chance / middle;
    }
    for (; left; left--)
        successes += unit(counter) < chance;
    return successes;
}

/* Of many events, the time of a late one is drawn first. */
static f64 poisson(u64 *counter, f64 mean, f64 unused)
{
    f64 events = 0;
    while (mean > 32) {
        f64 rank = floor(mean * 7 / 8);
        f64 time = standard_gamma(counter, rank);
        if (time >= mean)
            return events + binomial(counter, rank - 1, mean / time);
        events += rank;
        mean -= time;
    }
    f64 product = unit(counter) * exp(mean);
    while (product > 1) {
        product *= unit(counter);
        events++;
    }
    return events;
}

// clang-format off
static f64 canonical(u64 *counter, f64 a, f64 b) { return unit(counter); }
static f64 uniform(u64 *counter, f64 low, f64 high) { return low + unit(counter) * (high - low); }
static f64 bernoulli(u64 *counter, f64 chance, f64 b) { return unit(counter) < chance; }
static f64 normal(u64 *counter, f64 mean, f64 deviation) { return mean + deviation * standard_normal(counter); }
static f64 log_normal(u64 *counter, f64 mean, f64 deviation) { return exp(normal(counter, mean, deviation)); }
static f64 exponential(u64 *counter, f64 rate, f64 b) { return -log(unit(counter)) / rate; }
static f64 chi_squared(u64 *counter, f64 degrees, f64 b) { return 2 * standard_gamma(counter, degrees / 2); }
// clang-format on

static f64 student(u64 *counter, f64 degrees, f64 unused)
{
    f64 spread = sqrt(chi_squared(counter, degrees, 0) / degrees);
    return standard_normal(counter) / spread;
}

static f64 fisher(u64 *counter, f64 above, f64 below)
{
    f64 numerator = chi_squared(counter, above, 0) / above;
    return numerator / (chi_squared(counter, below, 0) / below);
}

static f64 negative_binomial(u64 *counter, f64 successes, f64 chance)
{
    f64 mean = successes ? standard_gamma(counter, successes) * (1 - chance) / chance : 0;
    return poisson(counter, fmin(mean, LARGEST_PARAMETER), 0);
}

typedef enum { ANY_NUMBER, ABOVE_FIRST, POSITIVE, AMOUNT, CHANCE } Domain;

typedef struct {
    f64 (*draw)(u64 *counter, f64 a, f64 b);
    TypeId result;
    Domain domains[2];
    f64 parameters[2];
} Distribution;

static const Vector *run_distribution(const Batch *batch)
{
    const Distribution *distribution = batch->call->data;
    f64 *values = ARENA_ARRAY(batch->arena, f64, batch->rows);
    u64 counter = new_counter();
    for (u32 row = 0; row < batch->rows; row++)
        values[row] = distribution->draw(&counter, distribution->parameters[0], distribution->parameters[1]);
    return batch_result_of(batch, values, LAYOUT_F64);
}

static void bind_distribution(Context *context, Call *call)
{
    Distribution *distribution = arena_copy(context->shared, call->data, sizeof *distribution);
    for (u32 i = 0; i < call->function->min_arguments; i++) {
        call_expect(context, call, i, type_is_native_number(call->types[i]) && !call->types[i]->nullable, "a number");
        f64 value = distribution->parameters[i] = vector_f64(call_require_constant(context, call, i), 0);
        struct {
            bool holds;
            const char *wanted;
        } rules[] = {
            [ANY_NUMBER] = { isfinite(value), "finite" },
            [ABOVE_FIRST] = { isfinite(value) && value >= distribution->parameters[0], "finite and at least the first" },
            [POSITIVE] = { value > 0 && value <= LARGEST_PARAMETER, "above 0 and at most 1e15" },
            [AMOUNT] = { value >= 0 && value <= LARGEST_PARAMETER, "from 0 to 1e15" },
            [CHANCE] = { value >= 0 && value <= 1, "from 0 to 1" },
        }, rule = rules[distribution->domains[i]];
        if (!rule.holds)
            fail(BAD_ARGUMENTS, "Argument %u of %s must be %s, not %g", i + 1, call->function->name, rule.wanted,
                 value);
    }
    call->result = type_of(distribution->result);
    call->data = distribution;
    call->count = 0;
}

// clang-format off
/* One more argument is allowed, and ignored. */
#define DISTRIBUTION(name, count, text, sql, ...)                                                      \
    { name, count, (count) + 1, bind_distribution, run_distribution, &(const Distribution){ __VA_ARGS__ }, \
      .takes_nulls = true, .drops_low_cardinality = true, .varies = true, .doc = text, .example = { name sql, "1" } }

const Function random_functions[] = {
    { "rand", 0, 1, bind_random, run_random, &(const TypeId){ TYPE_UINT32 }, "rand32", .any_case = true,
      .takes_nulls = true, .drops_low_cardinality = true, .varies = true,
      .doc = "A random UInt32, not fit for secrets.", .example = { "toTypeName(rand())", "UInt32" } },
    { "rand64", 0, 1, bind_random, run_random, &(const TypeId){ TYPE_UINT64 }, .takes_nulls = true,
      .drops_low_cardinality = true, .varies = true,
      .doc = "A random UInt64, not fit for secrets.", .example = { "toTypeName(rand64())", "UInt64" } },
    { "randConstant", 0, 1, bind_random_constant, .takes_nulls = true, .describes_query = true,
      .doc = "A random UInt32 that is the same in every row.", .example = { "isConstant(randConstant())", "1" } },
    DISTRIBUTION("randCanonical", 0, "A random float between 0 and 1.", "() < 1", canonical, TYPE_FLOAT64),
    DISTRIBUTION("randUniform", 2, "A random float between two bounds.", "(2, 3) >= 2",
                 uniform, TYPE_FLOAT64, { ANY_NUMBER, ABOVE_FIRST }),
    DISTRIBUTION("randNormal", 2, "A draw from the normal distribution with a mean and a deviation.", "(1, 0)",
                 normal, TYPE_FLOAT64, { ANY_NUMBER, ANY_NUMBER }),
    DISTRIBUTION("randLogNormal", 2, "e to the power of a normal draw.", "(0, 0)",
                 log_normal, TYPE_FLOAT64, { ANY_NUMBER, ANY_NUMBER }),
    DISTRIBUTION("randExponential", 1, "A draw from the exponential distribution with a rate.", "(2) > 0",
                 exponential, TYPE_FLOAT64, { POSITIVE }),
    DISTRIBUTION("randChiSquared", 1, "A draw from the chi-squared distribution.", "(3) > 0",
                 chi_squared, TYPE_FLOAT64, { POSITIVE }),
    DISTRIBUTION("randStudentT", 1, "A draw from Student's t-distribution.", "(3) < inf",
                 student, TYPE_FLOAT64, { POSITIVE }),
    DISTRIBUTION("randFisherF", 2, "A draw from the F-distribution.", "(3, 4) > 0",
                 fisher, TYPE_FLOAT64, { POSITIVE, POSITIVE }),
    DISTRIBUTION("randBernoulli", 1, "1 with a given chance, else 0.", "(1)", bernoulli, TYPE_UINT8, { CHANCE }),
    DISTRIBUTION("randBinomial", 2, "The successes among some trials with a given chance.", "(1000, 1) = 1000",
                 binomial, TYPE_UINT64, { AMOUNT, CHANCE }),
    DISTRIBUTION("randNegativeBinomial", 2, "The failures before some successes with a given chance.", "(5, 1) = 0",
                 negative_binomial, TYPE_UINT64, { AMOUNT, CHANCE }),
    DISTRIBUTION("randPoisson", 1, "A draw from the Poisson distribution with a mean.", "(1000) > 500",
                 poisson, TYPE_UINT64, { AMOUNT }),
    { 0 },
};
// clang-format on
