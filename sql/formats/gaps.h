/* Which rows of an input give no value for a column, so that its DEFAULT applies. */
#pragma once

#include "sql/plan/relation.h"

/* Adds a last, hidden UInt8 field to a relation of format_relation(): 1 where a row leaves out the field at `position`,
 * or gives NULL though it is not Nullable. Returns false, and adds none, if the input cannot tell. */
bool relation_add_gaps(Context *context, const Relation *relation, u32 position);
