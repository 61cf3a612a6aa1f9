/* The commands of ALTER that change a table's definition. */
#pragma once

#include "sql/engines/table.h"

/* One command at work. */
typedef struct {
    Context *context;
    const Table *first; /* as the statement found it */
    const Table *table; /* before this command */
    const AlterCommand *command;
    Statement *definition; /* is changed in place */
} Redefinition;

/* The table after the command, checked. `first` is the table as the statement found it. */
const Table *alter_definition(Context *context, const Table *first, const Table *table, const AlterCommand *command);

/* columns.c */
void redefine_add_column(Redefinition *change);
void redefine_drop_column(Redefinition *change);
void redefine_modify_column(Redefinition *change);
void redefine_remove_property(Redefinition *change);
void redefine_rename_column(Redefinition *change);
void redefine_comment_column(Redefinition *change);
