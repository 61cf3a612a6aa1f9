/* A trained model. It lives in the query's region, so one query sees one version of its file. */
#pragma once

#include "sql/functions/function.h"
#include "sql/functions/models/model_file.h"

#define MOST_MODEL_FEATURES 100000
#define MOST_MODEL_OUTPUTS 10000

typedef struct {
    u32 number_count;   /* of the features, which come first, as Float32 */
    u32 category_count; /* the rest, as String */
    u32 output_count;
    /* As a Call's, whose `data` is the model. Optional. */
    void *(*open)(Context *context, Arena *arena, const Call *call);
    /* Adds to zeros: the first output of every row, then the second, and so on. */
    void (*predict)(const Batch *batch, const Vector *const *features, f64 *outputs);
} TrainedModel;

const TrainedModel *catboost_load(const ModelFile *file);
const TrainedModel *xgboost_load(const ModelFile *file);
