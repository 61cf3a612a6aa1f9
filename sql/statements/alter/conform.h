/* Brings parts that were written for one definition of a table into line with a later one. */
#pragma once

#include "sql/engines/table.h"

/* Whether the stored values mean the same, or as good as, under the other type. */
bool type_change_is_free(const Type *from, const Type *to);
/* Whether conform_parts() has anything to write. */
bool conform_rewrites(const Table *from, const Table *to);
/* The parts that `from` holds, as patch_apply() gives them. Fails on a value that its new type cannot hold. */
CatalogParts conform_parts(Context *context, const Table *from, const Table *to);
