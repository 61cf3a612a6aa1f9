#pragma once

#include "sql/engines/table.h"

/* An expression reads 31 April as 1 May, which must not decide what is changed. Fails with CANNOT_PARSE_DATE if the
 * condition sets such a day against a date or time of the table. */
void refuse_impossible_dates(const Table *table, const Node *condition);
