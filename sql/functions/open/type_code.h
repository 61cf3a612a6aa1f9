/* A type's code: its name in ClickHouse's binary encoding, as Dynamic values carry it. */
#pragma once

#include "runtime/column/document.h"

/* Fails for AggregateFunction. */
void type_code_write(Buffer *out, const Type *type);
/* The code of the Dynamic values that a column of this type gives: without Nullable. */
Str type_code_of_values(Arena *arena, const Type *type);
/* False if the bytes end too early. */
bool type_code_take(Cursor *cursor, Str *code);
/* The type is private to the process, and lasts at least as long as the arena. */
const Type *type_of_code(Arena *arena, Str code);
/* The same for its name. */
Str type_name_of_code(Arena *arena, Str code);
