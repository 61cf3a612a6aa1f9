#include "sql/access/grants.h"

Privileges scope_privileges(TableName scope)
{
    PrivilegeLevel widest = scope.name.size ? LEVEL_TABLE : scope.database.size ? LEVEL_DATABASE : LEVEL_GLOBAL;
    return privileges_between(widest, LEVEL_COLUMN);
}

/* A scope comes straight before those inside it. */
static int compare_scopes(TableName a, TableName b)
{
    int order = str_compare(a.database, b.database);
    return order ? order : str_compare(a.name, b.name);
}

bool scope_covers(TableName scope, TableName inner)
{
    return !scope.database.size ||
           (str_equal(scope.database, inner.database) && (!scope.name.size || str_equal(scope.name, inner.name)));
}

/* Where the scope's entry is, or would be. */
static u32 place_of(Grants grants, TableName scope)
{
    u32 low = 0, high = grants.count;
    while (low < high) {
        u32 middle = low + (high - low) / 2;
        if (compare_scopes(grants.items[middle].scope, scope) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_at(Grants grants, u32 place, TableName scope)
{
    return place < grants.count && table_names_equal(grants.items[place].scope, scope);
}

static Holding holding_at(Grants grants, TableName scope);

static Holding holding_around(Grants grants, TableName scope)
{
    if (!scope.database.size)
        return (Holding){ 0 };
    return holding_at(grants, scope.name.size ? (TableName){ scope.database } : (TableName){ 0 });
}

static Holding holding_at(Grants grants, TableName scope)
{
    u32 place = place_of(grants, scope);
    return is_at(grants, place, scope) ? grants.items[place].holding : holding_around(grants, scope);
}

#define FOR_EACH_INSIDE(i, grants, outer) \
    for (u32 i = place_of(grants, outer); i < (grants).count && scope_covers(outer, (grants).items[i].scope); i++)

void grants_apply(Arena *arena, Grants *grants, GrantStep step)
{
    u32 place = place_of(*grants, step.scope);
    if (!is_at(*grants, place, step.scope)) {
        GrantEntry entry = { step.scope, holding_around(*grants, step.scope) };
        LIST_ADD(arena, grants, entry);
        memmove(grants->items + place + 1, grants->items + place, (grants->count - 1 - place) * sizeof entry);
        grants->items[place] = entry;
    }
    Privileges privileges = step.privileges & scope_privileges(step.scope);
    FOR_EACH_INSIDE (i, *grants, step.scope) {
        Holding *holding = &grants->items[i].holding;
        if (step.is_revoke) {
            holding->held &= step.is_of_option ? holding->held : ~privileges;
            holding->grantable &= ~privileges;
        } else {
            holding->held |= privileges;
            holding->grantable |= step.is_of_option ? privileges : 0;
        }
    }
}

GrantSteps grants_steps(Arena *arena, Grants grants)
{
    GrantSteps steps = { 0 };
    FOR_EACH (entry, grants) {
        Holding own = entry->holding, around = holding_around(grants, entry->scope);
        const GrantStep candidates[] = {
            { entry->scope, around.held & ~own.held, .is_revoke = true },
            { entry->scope, around.grantable & ~own.grantable & own.held, .is_revoke = true, .is_of_option = true },
            { entry->scope, own.held & ~around.held & ~own.grantable },
            { entry->scope, own.grantable & ~around.grantable, .is_of_option = true },
        };
        for (size_t i = 0; i < COUNT_OF(candidates); i++)
            if (candidates[i].privileges)
                LIST_ADD(arena, &steps, candidates[i]);
    }
    return steps;
}

Grants grants_unite(Arena *arena, Grants a, Grants b)
{
    if (!b.count)
        return a;
    Grants united = { 0 };
    for (u32 i = 0, j = 0; i < a.count || j < b.count;) {
        int order = i == a.count ? 1 : j == b.count ? -1 : compare_scopes(a.items[i].scope, b.items[j].scope);
        TableName scope = order <= 0 ? a.items[i].scope : b.items[j].scope;
        if (order > 0)
            scope = (TableName){ str_copy(arena, scope.database), str_copy(arena, scope.name) };
        Holding first = holding_at(a, scope), second = holding_at(b, scope);
        LIST_ADD(arena, &united,
                 (GrantEntry){ scope, { first.held | second.held, first.grantable | second.grantable } });
        i += order <= 0;
        j += order >= 0;
    }
    return united;
}

static Privileges with_implied(Privileges privileges)
{
    static const struct {
        PrivilegeLevel first, last;
        Privilege shown;
    } sights[] = {
        { LEVEL_DATABASE, LEVEL_COLUMN, PRIVILEGE_SHOW_DATABASES },
        { LEVEL_TABLE, LEVEL_COLUMN, PRIVILEGE_SHOW_TABLES },
        { LEVEL_DICTIONARY, LEVEL_DICTIONARY, PRIVILEGE_SHOW_DICTIONARIES },
        { LEVEL_COLUMN, LEVEL_COLUMN, PRIVILEGE_SHOW_COLUMNS },
    };
    static const Privilege implications[][2] = {
        { PRIVILEGE_CREATE_TABLE, PRIVILEGE_CREATE_VIEW },
        { PRIVILEGE_DROP_TABLE, PRIVILEGE_DROP_VIEW },
        { PRIVILEGE_ALTER_TABLE, PRIVILEGE_ALTER_VIEW },
        { PRIVILEGE_ALTER_TTL, PRIVILEGE_ALTER_MATERIALIZE_TTL },
        { PRIVILEGE_CREATE_ARBITRARY_TEMPORARY_TABLE, PRIVILEGE_CREATE_TEMPORARY_TABLE },
    };
    for (size_t i = 0; i < COUNT_OF(sights); i++)
        if (privileges & privileges_between(sights[i].first, sights[i].last))
            privileges |= privileges_of(sights[i].shown);
    for (size_t i = 0; i < COUNT_OF(implications); i++)
        if (!(privileges_of(implications[i][0]) & ~privileges))
            privileges |= privileges_of(implications[i][1]);
    return privileges;
}

Holding grants_throughout(Grants grants, TableName scope)
{
    Holding common = holding_at(grants, scope);
    common = (Holding){ with_implied(common.held), with_implied(common.grantable) };
    FOR_EACH_INSIDE (i, grants, scope) {
        common.held &= with_implied(grants.items[i].holding.held);
        common.grantable &= with_implied(grants.items[i].holding.grantable);
    }
    return common;
}

Privileges grants_anywhere(Grants grants, TableName scope)
{
    Privileges found = holding_at(grants, scope).held;
    FOR_EACH_INSIDE (i, grants, scope)
        found |= grants.items[i].holding.held;
    return found;
}
