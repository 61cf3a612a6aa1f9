/* The table functions. Each takes constant arguments. */
#pragma once

#include "sql/formats/file.h"

const Relation *numbers_function(Context *context, Exprs arguments);
const Relation *series_function(Context *context, Exprs arguments);
const Relation *zeros_function(Context *context, Exprs arguments);
const Relation *random_function(Context *context, Exprs arguments);
const Relation *values_function(Context *context, Exprs arguments);

/* A whole number from 0 up. */
u64 count_argument(Context *context, const char *function, const Expr *argument);

FileArguments file_function_arguments(Context *context, Exprs arguments);
