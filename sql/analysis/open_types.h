#pragma once

#include "runtime/column/type.h"
#include "sql/syntax/ast.h"

const Type *dynamic_type_of(Arena *arena, const TypeArgument *arguments, u32 count);
/* `types` has the type of each argument that is a typed path, and NULL for the others. */
const Type *json_type_of(Arena *arena, const TypeArgument *arguments, const Type *const *types, u32 count);
