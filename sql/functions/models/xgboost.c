/* XGBoost's models, through its C API. Each process that predicts loads the model's text into the library. */
#include "sql/functions/models/model.h"

#if __has_include(<xgboost/c_api.h>)

#include <math.h>
#include <stdlib.h>
#include <xgboost/c_api.h>

#include "runtime/base/library.h"
#include "sql/functions/models/xgboost_check.h"

/* The library takes rows, so the columns are turned this many values at a time. */
#define TILE_VALUES (64 * KIB)
#define PREDICTION_OPTIONS \
    "{\"type\": 0, \"training\": false, \"iteration_begin\": 0, \"iteration_end\": 0, \"strict_shape\": true}"

// clang-format off
#define XGBOOST_FUNCTIONS(X) \
    X(XGBoostVersion) X(XGBGetLastError) X(XGBSetGlobalConfig) X(XGBoosterCreate) X(XGBoosterFree) \
    X(XGBoosterLoadModelFromBuffer) X(XGBoosterSetParam) X(XGDMatrixCreateFromMat) X(XGDMatrixFree) \
    X(XGBoosterPredictFromDMatrix)
// clang-format on

static struct {
    XGBOOST_FUNCTIONS(LIBRARY_POINTER)
} library;

typedef struct {
    TrainedModel model;
    Str name;
    Str text;
} XgBoost;

static void expect_success(const XgBoost *self, int outcome, ErrorCode code)
{
    if (outcome == 0)
        return;
    const char *message = library.XGBGetLastError();
    fail(code, "XGBoost cannot use the model '%s': %.*s", self->name.data, (int)strcspn(message, "\n"), message);
}

static void load_library(const XgBoost *self)
{
    static const char *const names[] = { XGBOOST_FUNCTIONS(LIBRARY_NAME) NULL };
    /* Executors already share out the cores. */
    if (!library.XGBoostVersion && setenv("OMP_NUM_THREADS", "1", true) != 0)
        fail_errno(EXTERNAL_LIBRARY_ERROR, "Cannot prepare the environment of XGBoost");
    if (library_load("An XGBoost model", (const char *[]){ "libxgboost.so", "libxgboost.so.0", NULL }, names, &library))
        expect_success(self, library.XGBSetGlobalConfig("{\"verbosity\": 0}"), EXTERNAL_LIBRARY_ERROR);
}

static void free_booster(void *booster)
{
    library.XGBoosterFree(booster);
}

static BoosterHandle load_booster(Arena *arena, const XgBoost *self)
{
    load_library(self);
    BoosterHandle booster;
    expect_success(self, library.XGBoosterCreate(NULL, 0, &booster), EXTERNAL_LIBRARY_ERROR);
    arena_defer(arena, free_booster, booster);
    expect_success(self, library.XGBoosterLoadModelFromBuffer(booster, self->text.data, self->text.size),
                   INCORRECT_DATA);
    expect_success(self, library.XGBoosterSetParam(booster, "nthread", "1"), EXTERNAL_LIBRARY_ERROR);
    return booster;
}

static void *open_booster(Context *context, Arena *arena, const Call *call)
{
    return load_booster(arena, call->data);
}

/* The result lasts until the booster's next use. Sets how many outputs a row has. */
static const f32 *predict_rows(const XgBoost *self, BoosterHandle booster, const f32 *values, u32 rows, u64 *width)
{
    DMatrixHandle matrix;
    expect_success(self, library.XGDMatrixCreateFromMat(values, rows, self->model.number_count, NAN, &matrix),
                   BAD_ARGUMENTS);
    const bst_ulong *shape = NULL;
    bst_ulong dimensions = 0;
    const f32 *predictions = NULL;
    int outcome =
        library.XGBoosterPredictFromDMatrix(booster, matrix, PREDICTION_OPTIONS, &shape, &dimensions, &predictions);
    library.XGDMatrixFree(matrix);
    expect_success(self, outcome, INCORRECT_DATA);
    *width = dimensions == 2 && shape[0] == rows ? shape[1] : 0;
    if (!*width || *width > MOST_MODEL_OUTPUTS || (self->model.output_count && *width != self->model.output_count))
        fail(INCORRECT_DATA, "The predictions of the model '%s' have an unexpected shape", self->name.data);
    return predictions;
}

static void predict(const Batch *batch, const Vector *const *features, f64 *outputs)
{
    const XgBoost *self = batch->call->data;
    size_t feature_count = self->model.number_count;
    u32 tile_rows = MIN(batch->rows, CEIL_DIV(TILE_VALUES, feature_count));
    f32 *values = ARENA_ARRAY(batch->arena, f32, tile_rows * feature_count);
    for (u32 start = 0; start < batch->rows; start += tile_rows) {
        context_check(batch->context);
        u32 rows = MIN(tile_rows, batch->rows - start);
        for (size_t i = 0; i < feature_count; i++)
            for (u32 row = 0; row < rows; row++)
                values[row * feature_count + i] = ((const f32 *)features[i]->data)[start + row];
        u64 width;
        const f32 *predictions = predict_rows(self, batch->state, values, rows, &width);
        for (size_t output = 0; output < width; output++)
            for (u32 row = 0; row < rows; row++)
                outputs[output * batch->rows + start + row] = predictions[row * width + output];
    }
}

/* The library would read a later version's model without a word, and might misread it. */
static void check_version(const ModelFile *file)
{
    int major, minor, patch;
    library.XGBoostVersion(&major, &minor, &patch);
    ModelNumbers version = model_numbers(file, model_member(file, file->root, "version"));
    model_expect(file, version.count > 0, "it has no version");
    if (version.items[0] > major)
        fail(NOT_IMPLEMENTED, "The model '%s' is of XGBoost %g, and the library here is of %d.%d.%d", file->name.data,
             version.items[0], major, minor, patch);
}

const TrainedModel *xgboost_load(const ModelFile *file)
{
    Arena *shared = file->context->shared;
    XgBoost *self = ARENA_NEW(shared, XgBoost, { .open = open_booster, .predict = predict }, file->name);
    load_library(self);
    check_version(file);
    self->model.number_count = xgboost_check(file);
    /* The library tells JSON by its first two bytes, so no space may come between them. */
    self->text = str_copy(shared, file->root);
    size_t spaces = strspn(self->text.data + 1, " \t\r\n");
    self->text = str_slice(self->text, spaces, self->text.size - spaces);
    *(char *)self->text.data = '{';
    u64 width;
    predict_rows(self, load_booster(file->scratch, self), ARENA_ZEROED(file->scratch, f32, self->model.number_count), 1,
                 &width);
    self->model.output_count = width;
    return &self->model;
}

#else

const TrainedModel *xgboost_load(const ModelFile *file)
{
    fail(SUPPORT_IS_DISABLED, "This Stoa was built without XGBoost's library (Debian: libxgboost-dev)");
}

#endif
