/* What can be granted. */
#pragma once

#include "runtime/base/str.h"

typedef enum {
#define X(name, group, level, aliases) PRIVILEGE_##name,
#include "sql/access/privileges.def"
#undef X
    PRIVILEGE_COUNT
} Privilege;

/* A bit for each privilege that is not a group. */
typedef u128 Privileges;

/* The narrowest thing that a privilege is granted on. All from LEVEL_TABLE on are granted on a table's name. */
typedef enum {
    LEVEL_GROUP,
    LEVEL_GLOBAL,
    LEVEL_DATABASE,
    LEVEL_TABLE,
    LEVEL_VIEW,
    LEVEL_DICTIONARY,
    LEVEL_COLUMN
} PrivilegeLevel;

typedef struct {
    char name[40];
    Privilege group;
    PrivilegeLevel level;
    const char *aliases;
    Privileges members; /* itself, or all that are in the group */
} PrivilegeInfo;

const PrivilegeInfo *privilege_info(Privilege privilege);
/* By its name or an alias, in any case. PRIVILEGE_COUNT if there is none. */
Privilege privilege_find(Str name);

static inline Privileges privileges_of(Privilege privilege)
{
    return privilege_info(privilege)->members;
}

/* Those of the levels from `first` to `last`. */
Privileges privileges_between(PrivilegeLevel first, PrivilegeLevel last);
/* Takes the next name off `rest`, or returns false if that is empty. A group stands for those of its members that are
 * among `possible`. */
bool privileges_take(Privileges *rest, Privileges possible, Privilege *taken);
