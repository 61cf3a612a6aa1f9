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

/* From the texts that a user gives, where 'auto' is as good as nothing. It has no fields yet. */
FileArguments file_arguments(Str path, Str format, Str structure, Str compression);
FileArguments file_with_fields(Context *context, FileArguments file);
FileArguments file_function_arguments(Context *context, Exprs arguments);
