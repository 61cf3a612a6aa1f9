/* Linear and logistic regression by stochastic gradient descent. */
#include <math.h>

#include "sql/aggregates/inputs.h"

#define MOST_FEATURES 4096
#define MOMENTUM_DECAY 0.1
#define NESTEROV_DECAY 0.9
#define ADAM_DECAY 0.9
#define ADAM_SQUARE_DECAY 0.999
#define ADAM_EPSILON 1e-6

enum { LINEAR, LOGISTIC };
typedef enum { SGD, MOMENTUM, NESTEROV, ADAM, METHODS } Method;

typedef struct {
    f64 weight;
    f64 gradient; /* summed over the batch so far */
    f64 velocity;
    f64 square;
} Term;

typedef struct {
    u64 steps;
    u64 batched;
    Term terms[]; /* one for each feature, and then the bias */
} Model;

typedef struct {
    AggregateOps ops;
    bool is_logistic;
    u32 features;
    f64 rate;
    f64 penalty;
    u64 batch_size;
    Method method;
} RegressionOps;

static void descend(const RegressionOps *self, Model *model)
{
    if (model->batched == 0)
        return;
    model->steps++;
    f64 young = self->method == ADAM ? 1 - pow(ADAM_DECAY, (f64)model->steps) : 1;
    f64 young_square = self->method == ADAM ? 1 - pow(ADAM_SQUARE_DECAY, (f64)model->steps) : 1;
    f64 decay = self->method == NESTEROV ? NESTEROV_DECAY : self->method == MOMENTUM ? MOMENTUM_DECAY : 0;
    for (Term *term = model->terms; term <= model->terms + self->features; term++) {
        f64 gradient = term->gradient / (f64)model->batched;
        term->gradient = 0;
        if (self->method == ADAM) {
            term->velocity = ADAM_DECAY * term->velocity + (1 - ADAM_DECAY) * gradient;
            term->square = ADAM_SQUARE_DECAY * term->square + (1 - ADAM_SQUARE_DECAY) * gradient * gradient;
            term->weight += self->rate * term->velocity / (young * (sqrt(term->square / young_square) + ADAM_EPSILON));
        } else {
            term->velocity = term->velocity * decay + self->rate * gradient;
            term->weight += term->velocity;
        }
    }
    model->batched = 0;
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const RegressionOps *self = (const RegressionOps *)ops;
    const f64 *targets = units_of(work->arena, arguments[0]);
    const f64 **features = ARENA_ARRAY(work->arena, const f64 *, self->features);
    for (u32 i = 0; i < self->features; i++)
        features[i] = units_of(work->arena, arguments[i + 1]);
    f64 ahead = self->method == NESTEROV ? NESTEROV_DECAY : 0;
    for (u32 row = 0; row < rows; row++) {
        Model *model = state_at(states, row);
        Term *terms = model->terms;
        f64 guess = terms[self->features].weight + ahead * terms[self->features].velocity;
        for (u32 i = 0; i < self->features; i++)
            guess += (terms[i].weight + ahead * terms[i].velocity) * features[i][row];
        f64 slope = self->is_logistic ? targets[row] / (exp(guess * targets[row]) + 1) : 2 * (targets[row] - guess);
        terms[self->features].gradient += slope;
        for (u32 i = 0; i < self->features; i++)
            terms[i].gradient +=
                slope * features[i][row] - 2 * self->penalty * (terms[i].weight + ahead * terms[i].velocity);
        if (++model->batched >= self->batch_size)
            descend(self, model);
    }
}

/* Models are averaged by the square of the steps that each has taken, as in ClickHouse. A young one then does little to
 * drag a trained one back to where both began. */
static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    const RegressionOps *self = (const RegressionOps *)ops;
    for (u32 i = 0; i < count; i++) {
        Model *target = state_at(into, i);
        const Model *source = state_at(from, i);
        f64 age = (f64)source->steps * (f64)source->steps;
        f64 share = source->steps ? age / (age + (f64)target->steps * (f64)target->steps) : 0;
        for (u32 at = 0; at <= self->features; at++) {
            Term *own = &target->terms[at];
            const Term *other = &source->terms[at];
            *own = (Term){ own->weight * (1 - share) + other->weight * share, own->gradient + other->gradient,
                           own->velocity * (1 - share) + other->velocity * share,
                           own->square * (1 - share) + other->square * share };
        }
        target->steps += source->steps;
        target->batched += source->batched;
        if (target->batched >= self->batch_size)
            descend(self, target);
    }
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    u32 size = ((const RegressionOps *)ops)->features + 1;
    Vector *weights = vector_new(work->arena, type_of(TYPE_FLOAT64), elements_checked((u64)count * size));
    for (u32 at = 0; at < weights->rows; at++)
        ((f64 *)weights->data)[at] = ((const Model *)state_at(states, at / size))->terms[at % size].weight;
    return vector_of_rows(work->arena, ops->result, count, size, weights);
}

static const AggregateOps *bind_regression(Context *context, const Signature *signature)
{
    static const char *const names[METHODS] = { "SGD", "Momentum", "Nesterov", "Adam" };
    signature_expect_numbers(context, signature);
    Method method = SGD;
    while (!str_is(parameter_text(signature, 3, "Adam"), names[method])) {
        if (++method == METHODS)
            fail(ILLEGAL_TYPE_OF_ARGUMENT, "The method of descent must be 'SGD', 'Momentum', 'Nesterov' or 'Adam'");
    }
    AggregateOps ops = { sizeof(Model) + signature->count * sizeof(Term), add, merge, finish,
                         type_array(context->shared, type_of(TYPE_FLOAT64)) };
    return &ARENA_NEW(context->shared, RegressionOps, ops, signature->function->variant == LOGISTIC,
                      signature->count - 1, parameter_real(signature, 0, 1), parameter_real(signature, 1, 0.5),
                      parameter_natural(signature, 2, 15), method)
                ->ops;
}

const Aggregate regression_aggregates[] = {
    { ABOUT("stochasticLinearRegression",
            "Weights and a bias that predict the first argument from the others. The parameters are a rate, an L2 "
            "penalty, a batch size and a method.",
            "stochasticLinearRegression(0.25, 0, 1, 'SGD')(2, 1)", "[1,1]"),
      2, MOST_FEATURES + 1, bind_regression, LINEAR, 4 },
    { ABOUT("stochasticLogisticRegression", "As stochasticLinearRegression, for a first argument of 1 or -1.",
            "stochasticLogisticRegression(1, 0, 1, 'SGD')(1, 2)", "[1,0.5]"),
      2, MOST_FEATURES + 1, bind_regression, LOGISTIC, 4 },
    { { 0 } },
};
