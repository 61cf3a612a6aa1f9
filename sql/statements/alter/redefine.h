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

/* For a definition's lists, whose order shows. */
#define INSERT_ELEMENT(arena, list, place, element)                       \
    do {                                                                  \
        u32 new_place = place;                                            \
        LIST_ADD(arena, list, element);                                   \
        memmove((list)->items + new_place + 1, (list)->items + new_place, \
                ((list)->count - 1 - new_place) * sizeof(element));       \
        (list)->items[new_place] = element;                               \
    } while (0)
#define REMOVE_ELEMENT(list, item) \
    memmove(item, (item) + 1, ((list)->items + --(list)->count - (item)) * sizeof *(item))

/* The table after the command, checked. `first` is the table as the statement found it. */
const Table *alter_definition(Context *context, const Table *first, const Table *table, const AlterCommand *command);

/* columns.c */
void redefine_add_column(Redefinition *change);
void redefine_drop_column(Redefinition *change);
void redefine_modify_column(Redefinition *change);
void redefine_remove_property(Redefinition *change);
void redefine_rename_column(Redefinition *change);
void redefine_comment_column(Redefinition *change);

/* indexes.c */
void redefine_add_index(Redefinition *change);
void redefine_drop_index(Redefinition *change);
void redefine_add_projection(Redefinition *change);
void redefine_drop_projection(Redefinition *change);
