#include "sql/access/privileges.h"

static PrivilegeInfo infos[] = {
#define X(name, group, level, aliases) { #name, PRIVILEGE_##group, LEVEL_##level, aliases },
#include "sql/access/privileges.def"
#undef X
};

static Privileges of_level[LEVEL_COLUMN + 1];

_Static_assert(PRIVILEGE_COUNT <= 8 * sizeof(Privileges), "Each privilege needs a bit");

static void complete_infos(void)
{
    if (infos[PRIVILEGE_ALL].members)
        return;
    for (int i = PRIVILEGE_COUNT - 1; i >= 0; i--) {
        PrivilegeInfo *info = &infos[i];
        for (char *gap; (gap = strchr(info->name, '_'));)
            *gap = ' ';
        if (info->level != LEVEL_GROUP) {
            info->members = (Privileges)1 << i;
            of_level[info->level] |= info->members;
        }
        infos[info->group].members |= info->members;
    }
}

const PrivilegeInfo *privilege_info(Privilege privilege)
{
    complete_infos();
    return &infos[privilege];
}

Privilege privilege_find(Str name)
{
    for (Privilege privilege = 0; privilege < PRIVILEGE_COUNT; privilege++) {
        const PrivilegeInfo *info = privilege_info(privilege);
        if (str_equal_ignoring_case(name, str_of(info->name)))
            return privilege;
        for (Str aliases = str_of(info->aliases); aliases.size;)
            if (str_equal_ignoring_case(name, str_take_until(&aliases, ',')))
                return privilege;
    }
    return PRIVILEGE_COUNT;
}

Privileges privileges_between(PrivilegeLevel first, PrivilegeLevel last)
{
    complete_infos();
    Privileges found = 0;
    for (PrivilegeLevel level = first; level <= last; level++)
        found |= of_level[level];
    return found;
}

/* SYSTEM FLUSH has one member here and more in ClickHouse, so it would claim more than was granted. */
static bool has_one_member(Privilege privilege)
{
    Privileges members = privileges_of(privilege);
    return privilege_info(privilege)->level == LEVEL_GROUP && !(members & (members - 1));
}

bool privileges_take(Privileges *rest, Privileges possible, Privilege *taken)
{
    for (*taken = 0; *taken < PRIVILEGE_COUNT; ++*taken) {
        Privileges members = privileges_of(*taken) & possible;
        if (members && !(members & ~*rest) && !has_one_member(*taken)) {
            *rest &= ~members;
            return true;
        }
    }
    return false;
}
