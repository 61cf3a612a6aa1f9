/* Rows as texts of their own, in a format that writes row after row. */
#pragma once

#include "sql/formats/text_format.h"

/* Adds all that the format writes for a result of this one row. `state` is from open() of the format's sink. */
typedef void RowWrite(void *state, Buffer *out, const Vector *const *columns, u32 row);

RowWrite rows_write_single;

/* NULL for any other format. */
RowWrite *row_write_of(const Format *format);
/* Whether such texts, one after another, are a result in the format too. */
bool rows_can_follow(const Format *format);
