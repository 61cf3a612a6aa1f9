/* XGBoost follows the numbers in a model's trees without checking them, so they are checked before it sees them. */
#pragma once

#include "sql/functions/models/model.h"

/* Returns how many features the model takes. */
u32 xgboost_check(const ModelFile *file);
