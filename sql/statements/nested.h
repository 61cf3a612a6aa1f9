/* Nested(a T, b U) is stored as the array columns `name.a` and `name.b`, whose sizes agree in each row. */
#pragma once

#include "sql/statements/defaults.h"

/* With each Nested column replaced by its arrays. */
ColumnDefinitions nested_flatten(Arena *arena, ColumnDefinitions columns);
/* Gives an array that an INSERT leaves out, and that has no DEFAULT, the size of one that it gives. */
void nested_complete(Context *context, const Table *table, GivenColumn *given);
