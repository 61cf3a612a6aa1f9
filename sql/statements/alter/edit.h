/* Gives some rows of a table new values, by patching its parts. The result is not committed. */
#pragma once

#include "sql/statements/defaults.h"

/* The expressions are over the positions of `relation`. */
typedef struct {
    const Table *from; /* holds the parts */
    const Table *to;
    const Relation *relation;
    const Expr *condition; /* NULL for every row */
    GivenColumn *given;    /* for each declared column of `to`. Those without a value get their default */
    bool *changed;         /* for each of those too */
    bool is_checked;       /* against the constraints */
} Edit;

/* With each column that the tables share given as it is, and none changed. */
Edit edit_begin(Context *context, const Table *from, const Table *to);
/* Both return the parts as patch_apply() does. */
CatalogParts edit_run(Context *context, const Edit *edit);
/* Marks the rows that pass the condition as deleted. */
CatalogParts edit_delete(Context *context, const Edit *edit);
