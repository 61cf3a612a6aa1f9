/* Functions on the states of stochasticLinearRegression and stochasticLogisticRegression. */
#include "sql/aggregates/wrappers.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/row_states.h"

/* Three views of one layout of states. */
typedef struct {
    const AggregateOps *loading;
    const AggregateOps *training;
    const AggregateOps *saving;
} Training;

static const StateOf *take_model(Context *context, const Call *call)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, type->id == TYPE_STATE && str_starts_with(type->state->form, STR("stochastic")),
                "the state of a regression");
    return type->state;
}

/* Stands for an expression over the model's weights, which are read once if the model is a constant. */
static void bind_prediction(Context *context, Call *call)
{
    const StateOf *model = take_model(context, call);
    u32 features = model->arguments->child_count - 1 - str_ends_with(model->function, STR("If"));
    if (call->count != features + 1)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The model takes %u features, not %u", features, call->count - 1);
    const Type *index = type_of(TYPE_UINT32);
    const Expr *weights = EXPR_CALL_OF(context, "finalizeAggregation", call->written[0]);
    const Expr *sum = EXPR_CALL_OF(context, "arrayElement", weights, expr_integer(context, index, call->count));
    for (u32 i = 1; i < call->count; i++) {
        const Expr *weight = EXPR_CALL_OF(context, "arrayElement", weights, expr_integer(context, index, i));
        sum = EXPR_CALL_OF(context, "plus", sum, EXPR_CALL_OF(context, "multiply", weight, call->written[i]));
    }
    if (str_starts_with(model->form, STR("stochasticLogistic"))) {
        const Expr *one = expr_integer(context, index, 1);
        const Expr *odds_against = EXPR_CALL_OF(context, "exp", EXPR_CALL_OF(context, "negate", sum));
        sum = EXPR_CALL_OF(context, "divide", one, EXPR_CALL_OF(context, "plus", one, odds_against));
    }
    call->replacement = sum;
}

static const Vector *run_training(const Batch *batch)
{
    const Training *ops = batch->call->data;
    RowStates rows = row_states_start(batch->context, batch->arena, ops->saving, batch->rows);
    ops->loading->add(ops->loading, &rows.work, rows.states, batch->arguments, batch->rows);
    ops->training->add(ops->training, &rows.work, rows.states, batch->arguments + 1, batch->rows);
    return row_states_finish(&rows, ops->saving, batch->rows);
}

static void bind_training(Context *context, Call *call)
{
    const StateOf *model = take_model(context, call);
    if (call->count - 1 != model->arguments->child_count)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The model takes %u arrays, the first of which has the targets",
             model->arguments->child_count);
    Exprs elements = { 0 };
    for (u32 i = 1; i < call->count; i++) {
        const Type *type = model->arguments->children[i - 1];
        call_expect(context, call, i, call->types[i]->id == TYPE_ARRAY, "an array");
        call_set_argument(context, call, i,
                          expr_cast(context, call->arguments[i], type_array(context->shared, type), CAST_EXACT));
        LIST_ADD(context->arena, &elements, expr_column(context, i, type));
    }
    Exprs parameters = aggregate_merging(context, call->arguments[0])->parameters;
    const AggregateOps *ops = aggregate_bind(context, model->function, parameters, elements)->ops;
    call->result = call->types[0];
    call->data = ARENA_NEW(context->shared, Training, ops_absorbing(context, ops),
                           ops_over_elements(context, ops, elements.count), ops_saving(context, ops, call->result));
    call->can_fail = true;
    call->costly = true;
}

// clang-format off
const Function regression_functions[] = {
    { "evalMLMethod", 2, ANY_COUNT, bind_prediction,
      .doc = "What the state of a stochastic regression predicts for these features.",
      .example = { "evalMLMethod(initializeAggregation('stochasticLinearRegressionState(0.25, 0, 1, \\'SGD\\')', 2, "
                   "1), 3)",
                   "4" } },
    { "trainMLMethod", 3, ANY_COUNT, bind_training, run_training,
      .doc = "The state of a stochastic regression after more training, on an array of targets and one for each feature.",
      .example = { "finalizeAggregation(trainMLMethod(initializeAggregation("
                   "'stochasticLinearRegressionState(0.25, 0, 1, \\'SGD\\')', 2, 1), [4], [1]))", "[2,2]" } },
    { 0 },
};
// clang-format on
