/* SAMPLE: the rows whose sampling key lies in a share of its type's range. */
#pragma once

#include "sql/engines/table.h"

typedef struct {
    const Table *table;    /* with its sample_factor */
    const Expr *condition; /* over column positions; NULL for every row */
} Sampling;

/* Fails unless the table's sampling key, if it has one, is valid. */
void sampling_check(const Table *table);
/* The table must have a sampling key if the source says SAMPLE. */
Sampling sampling_resolve(Context *context, const Table *table, const TableSource *source);
