/* A statistic of each pair of arguments. The state is that statistic's for each pair, the lower triangle row by row. */
#include "sql/aggregates/inputs.h"

#define MOST_VARIABLES 1024

enum { CORRELATION, COVARIANCE_OF_POPULATION, COVARIANCE_OF_SAMPLE };

typedef struct {
    AggregateOps ops;
    const AggregateOps *inner; /* its state is stored as it is */
    u32 variables;
} MatrixOps;

/* `column` is at most `line`. */
static States pair_states(const MatrixOps *self, States states, size_t line, size_t column)
{
    states.base += (line * (line + 1) / 2 + column) * ops_stride(self->inner);
    return states;
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const MatrixOps *self = (const MatrixOps *)ops;
    const Vector **reals = ARENA_ARRAY(work->arena, const Vector *, self->variables);
    AggregateWork brief = { work->context, arena_child(work->arena) };
    for (u32 line = 0; line < self->variables; line++) {
        reals[line] =
            vector_over(work->arena, type_of(TYPE_FLOAT64), reals_of(work->arena, arguments[line]), NULL, rows);
        for (u32 column = 0; column <= line; column++) {
            const Vector *pair[] = { reals[line], reals[column] };
            self->inner->add(self->inner, &brief, pair_states(self, states, line, column), pair, rows);
            arena_reset(brief.arena);
        }
    }
    arena_destroy(brief.arena);
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    const MatrixOps *self = (const MatrixOps *)ops;
    for (u32 line = 0; line < self->variables; line++) {
        for (u32 column = 0; column <= line; column++)
            self->inner->merge(self->inner, work, pair_states(self, into, line, column),
                               pair_states(self, from, line, column), count);
    }
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const MatrixOps *self = (const MatrixOps *)ops;
    size_t size = self->variables;
    Vector *cells = vector_new(work->arena, type_of(TYPE_FLOAT64), elements_checked(count * size * size));
    for (size_t line = 0; line < size; line++) {
        for (size_t column = 0; column <= line; column++) {
            const f64 *values =
                self->inner->finish(self->inner, work, pair_states(self, states, line, column), count)->data;
            for (size_t i = 0; i < count; i++) {
                f64 *matrix = (f64 *)cells->data + i * size * size;
                matrix[line * size + column] = values[i];
                matrix[column * size + line] = values[i];
            }
        }
    }
    const Vector *lines = vector_of_rows(work->arena, ops->result->children[0], count * size, size, cells);
    return vector_of_rows(work->arena, ops->result, count, size, lines);
}

static const AggregateOps *bind_matrix(Context *context, const Signature *signature)
{
    static const char *const statistics[] = { "corr", "covarPop", "covarSamp" };
    u32 variables = signature->count;
    for (u32 i = 0; i < variables; i++)
        signature_expect(context, signature, i, type_is_native_number(signature->types[i]),
                         "a number of at most 64 bits");
    const Type *real = type_of(TYPE_FLOAT64);
    const Aggregate *statistic = aggregate_find(str_of(statistics[signature->function->variant]));
    const AggregateOps *inner =
        statistic->bind(context, &(Signature){ statistic, .count = 2, .types = (const Type *[]){ real, real } });
    AggregateOps ops = { variables * (variables + 1) / 2 * ops_stride(inner), add, merge, finish,
                         type_array(context->shared, type_array(context->shared, real)) };
    return &ARENA_NEW(context->shared, MatrixOps, ops, inner, variables)->ops;
}

const Aggregate matrix_aggregates[] = {
    { ABOUT("corrMatrix", "corr of each pair of arguments.", "corrMatrix(number, -number) FROM numbers(3)",
            "[[1,-1],[-1,1]]"),
      1, MOST_VARIABLES, bind_matrix, CORRELATION },
    { ABOUT("covarPopMatrix", "covarPop of each pair of arguments.",
            "covarPopMatrix(number, 2 * number) FROM numbers(2)", "[[0.25,0.5],[0.5,1]]"),
      1, MOST_VARIABLES, bind_matrix, COVARIANCE_OF_POPULATION },
    { ABOUT("covarSampMatrix", "covarSamp of each pair of arguments.",
            "covarSampMatrix(number, 2 * number) FROM numbers(2)", "[[0.5,1],[1,2]]"),
      1, MOST_VARIABLES, bind_matrix, COVARIANCE_OF_SAMPLE },
    { { 0 } },
};
