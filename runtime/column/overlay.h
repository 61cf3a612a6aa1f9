#pragma once

#include "runtime/column/vector.h"

/* `base` with `values` in the listed rows, which ascend. If those are all its rows, `rows` may be NULL. */
const Vector *vector_overlay(Arena *arena, const Vector *base, const u32 *rows, const Vector *values);
/* One after another, as vector_concat() does, but strings that come as dictionaries stay one. */
const Vector *vector_chain(Arena *arena, const Type *type, const Vector *const *vectors, u32 count);
