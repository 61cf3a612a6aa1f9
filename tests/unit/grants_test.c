/* Random grants and revokes against a model that keeps every table's privileges. */
#include <setjmp.h>
#include <stdarg.h>

#include "runtime/base/hash.h"
#include "sql/access/grants.h"

#include <cmocka.h>

/* The last name of each kind is never granted on, and stands for all the rest. */
#define NAMES 3
#define SEEDS 300
#define STEPS 12

typedef struct {
    Holding tables[NAMES][NAMES];
} Model;

static const Str names[] = { STR("a"), STR("ab"), STR("b") };
static u64 state;

static u64 random_below(u64 limit)
{
    return hash_u64(++state) % limit;
}

/* These imply none of each other. */
static Privileges tried(u64 bits)
{
    return (bits & 1 ? privileges_of(PRIVILEGE_SELECT) : 0) | (bits & 2 ? privileges_of(PRIVILEGE_ALTER_INDEX) : 0) |
           (bits & 4 ? privileges_of(PRIVILEGE_TRUNCATE) : 0);
}

static TableName random_scope(void)
{
    u64 depth = random_below(3);
    TableName scope = { depth > 0 ? names[random_below(NAMES - 1)] : STR("") };
    scope.name = depth > 1 ? names[random_below(NAMES - 1)] : STR("");
    return scope;
}

static Holding *holding_if_inside(Model *model, u32 table, TableName scope)
{
    bool is_inside = (!scope.database.size || str_equal(scope.database, names[table / NAMES])) &&
                     (!scope.name.size || str_equal(scope.name, names[table % NAMES]));
    return is_inside ? &model->tables[table / NAMES][table % NAMES] : NULL;
}

static void change_model(Holding *holding, GrantStep step)
{
    if (!step.is_revoke)
        holding->held |= step.privileges;
    if (!step.is_revoke && step.is_of_option)
        holding->grantable |= step.privileges;
    if (step.is_revoke)
        holding->grantable &= ~step.privileges;
    if (step.is_revoke && !step.is_of_option)
        holding->held &= ~step.privileges;
}

static Grants random_grants(Arena *arena, Model *model)
{
    Grants grants = { 0 };
    for (u64 left = random_below(STEPS); left > 0; left--) {
        GrantStep step = { random_scope(), tried(random_below(8)) };
        step.is_revoke = random_below(2);
        step.is_of_option = random_below(2);
        grants_apply(arena, &grants, step);
        for (u32 table = 0; table < NAMES * NAMES; table++)
            if (holding_if_inside(model, table, step.scope))
                change_model(holding_if_inside(model, table, step.scope), step);
    }
    return grants;
}

static void compare(Grants grants, Model *model, u64 seed)
{
    for (u32 round = 0; round < STEPS; round++) {
        TableName scope = random_scope();
        Holding common = { tried(7), tried(7) }, found = grants_throughout(grants, scope);
        Privileges anywhere = 0;
        for (u32 table = 0; table < NAMES * NAMES; table++) {
            const Holding *holding = holding_if_inside(model, table, scope);
            if (holding) {
                common = (Holding){ common.held & holding->held, common.grantable & holding->grantable };
                anywhere |= holding->held;
            }
        }
        if ((found.held & tried(7)) != common.held || (found.grantable & tried(7)) != common.grantable ||
            (grants_anywhere(grants, scope) & anywhere) != anywhere)
            fail_msg("seed %lu, on '%s'.'%s'", seed, scope.database.data, scope.name.data);
    }
}

static void grants_and_their_steps_and_unions_agree_with_the_model(void **unused)
{
    Arena *arena = arena_create();
    for (u64 seed = 1; seed <= SEEDS; seed++) {
        state = seed << 32;
        Model first = { 0 }, second = { 0 };
        Grants grants = random_grants(arena, &first), replayed = { 0 };
        compare(grants, &first, seed);

        GrantSteps steps = grants_steps(arena, grants);
        FOR_EACH (step, steps)
            grants_apply(arena, &replayed, *step);
        compare(replayed, &first, seed);

        Grants united = grants_unite(arena, grants, random_grants(arena, &second));
        for (u32 table = 0; table < NAMES * NAMES; table++) {
            first.tables[table / NAMES][table % NAMES].held |= second.tables[table / NAMES][table % NAMES].held;
            first.tables[table / NAMES][table % NAMES].grantable |=
                second.tables[table / NAMES][table % NAMES].grantable;
        }
        compare(united, &first, seed);
        arena_reset(arena);
    }
    arena_destroy(arena);
}

static void the_names_of_any_privileges_stand_for_just_those(void **unused)
{
    for (u64 seed = 1; seed <= SEEDS; seed++) {
        state = seed << 32;
        Privileges chosen = 0, named = 0, possible = scope_privileges(random_scope());
        for (u64 left = random_below(STEPS); left > 0; left--)
            chosen ^= privileges_of(random_below(PRIVILEGE_COUNT)) & possible;
        Privilege privilege;
        for (Privileges rest = chosen; privileges_take(&rest, possible, &privilege);)
            named |= privileges_of(privilege_find(str_of(privilege_info(privilege)->name))) & possible;
        if (named != chosen)
            fail_msg("seed %lu", seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grants_and_their_steps_and_unions_agree_with_the_model),
        cmocka_unit_test(the_names_of_any_privileges_stand_for_just_those),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
