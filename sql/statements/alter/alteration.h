/* An ALTER's commands, worked out for one table. Each sees what those before it have done. */
#pragma once

#include "sql/engines/table.h"

typedef struct {
    const AlterCommand *command;
    const Table *table; /* after it */
} AlterStep;

typedef struct {
    const Table *first;
    const Table *last;
    LIST(AlterStep) steps;
    bool changes_rows;     /* of the parts that the table has when it is asked for */
    bool rewrites_columns; /* of every part, up to its commit */
} Alteration;

/* Checks the commands that change the definition. */
Alteration alteration_plan(Context *context, const Table *table, AlterCommands commands);
/* Takes parts of the `first` table through the steps: all of them, or unless `changes_rows` only those that change
 * the definition. The results are in the same order. Those that changed have no id, and those that are gone no rows.
 * With no parts, it only checks the steps. */
CatalogParts alteration_apply(Context *context, const Alteration *alteration, CatalogParts parts, bool changes_rows);
/* Adds the new definition, if there is one. It conflicts unless the table's is still the first. */
void alteration_redefine(const Alteration *alteration, Change *change);
