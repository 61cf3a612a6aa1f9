/* Functions that apply a trained model. */
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/models/model.h"

static const Vector *run_model(const Batch *batch)
{
    const TrainedModel *model = batch->call->data;
    const Vector **features = ARENA_ARRAY(batch->arena, const Vector *, batch->call->count);
    for (u32 i = 1; i < batch->call->count; i++)
        features[i - 1] = vector_flatten(batch->arena, batch->arguments[i]);
    f64 *outputs = ARENA_ZEROED(batch->arena, f64, (size_t)model->output_count * batch->rows);
    model->predict(batch, features, outputs);
    if (model->output_count == 1)
        return vector_over(batch->arena, batch->call->result, outputs, NULL, batch->rows);
    Vector *tuple = vector_new(batch->arena, batch->call->result, batch->rows);
    for (size_t i = 0; i < model->output_count; i++)
        tuple->children[i] =
            vector_over(batch->arena, type_of(TYPE_FLOAT64), outputs + i * batch->rows, NULL, batch->rows);
    return tuple;
}

static const TrainedModel *load_model(Context *context, const Call *call, bool is_catboost)
{
    call_expect(context, call, 0, type_is_string(call->types[0]), "the name of a model's file");
    Arena *scratch = arena_child(context->arena);
    ModelFile file = model_file_read(context, scratch, call_constant_str(context, call, 0),
                                     is_catboost ? CANNOT_LOAD_CATBOOST_MODEL : INCORRECT_DATA);
    bool is_xgboost = !is_catboost && model_find(&file, file.root, "learner").data;
    const TrainedModel *model = is_xgboost ? xgboost_load(&file) : catboost_load(&file);
    arena_destroy(scratch);
    return model;
}

static void take_features(Context *context, Call *call, const TrainedModel *model)
{
    if (call->count - 1 != model->number_count + model->category_count)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The model takes %u numbers and then %u categories, and not %u features",
             model->number_count, model->category_count, call->count - 1);
    for (u32 i = 1; i < call->count; i++) {
        const Type *type = call->types[i];
        call_expect(
            context, call, i, model->output_count == 1 || !call->written[i]->type->nullable,
            "of a type that is not Nullable, because a tuple cannot be NULL; ifNull(x, nan) is a missing number");
        bool is_number = i <= model->number_count;
        if (is_number)
            call_expect(context, call, i, type_is_number(type) || type->id == TYPE_DECIMAL, "a number");
        else
            call_expect(context, call, i, type_is_string(type) || type_is_integer(type) || type->id == TYPE_ENUM,
                        "a category: a string or an integer");
        if (type->id == TYPE_BOOL)
            call_cast_argument(context, call, i, type_of(TYPE_UINT8));
        call_cast_argument(context, call, i, type_of(is_number ? TYPE_FLOAT32 : TYPE_STRING));
    }
}

static void bind_model(Context *context, Call *call)
{
    const TrainedModel *model = load_model(context, call, *(const bool *)call->data);
    take_features(context, call, model);
    const Type **outputs = ARENA_ARRAY(context->arena, const Type *, model->output_count);
    for (u32 i = 0; i < model->output_count; i++)
        outputs[i] = type_of(TYPE_FLOAT64);
    call->result =
        model->output_count == 1 ? outputs[0] : type_tuple(context->shared, outputs, NULL, model->output_count);
    call->data = model;
    call->open = model->open;
    call->takes_constants = true;
    call->can_fail = true;
    call->costly = true;
}

// clang-format off
const Function model_functions[] = {
    { "modelEvaluate", 2, ANY_COUNT, bind_model, run_model, &(const bool){ false }, .drops_low_cardinality = true,
      .describes_query = true,
      .doc = "What the CatBoost or XGBoost model in a user's JSON file predicts for these features.",
      .example = { "modelEvaluate('models/churn.json', age, orders)" } },
    { "catboostEvaluate", 2, ANY_COUNT, bind_model, run_model, &(const bool){ true }, .drops_low_cardinality = true,
      .describes_query = true,
      .doc = "As modelEvaluate, for CatBoost alone. Numbers come first, and then categories.",
      .example = { "catboostEvaluate('models/price.json', area, rooms, district)" } },
    { 0 },
};
// clang-format on
