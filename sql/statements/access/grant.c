/* GRANT and REVOKE. */
#include "runtime/base/suggest.h"
#include "sql/engines/lookup.h"
#include "sql/statements/access/draft.h"
#include "sql/syntax/lexer.h"

static Privilege need_privilege(Arena *arena, Str name)
{
    Privilege privilege = privilege_find(name);
    if (privilege != PRIVILEGE_COUNT)
        return privilege;
    Suggestion nearest = { name };
    for (privilege = 0; privilege < PRIVILEGE_COUNT; privilege++)
        suggestion_offer(&nearest, str_of(privilege_info(privilege)->name));
    fail(SYNTAX_ERROR, "Stoa has no privilege `%s`%s", name.data, suggestion_text(arena, &nearest));
}

static GrantStep source_step(const PrivilegeItem *item)
{
    bool is_file = !item->scope.name.size || word_is_any(item->scope.name, "FILE");
    if (item->scope.database.size || !is_file)
        fail(NOT_IMPLEMENTED, "%s can be granted only ON FILE", item->privilege.data);
    bool reads = word_is_any(item->privilege, "READ");
    return (GrantStep){ .privileges = privileges_of(reads ? PRIVILEGE_READ_ON_FILE : PRIVILEGE_WRITE_ON_FILE) };
}

static GrantStep step_of(Context *context, const PrivilegeItem *item)
{
    if (word_is_any(item->privilege, "NONE USAGE"))
        return (GrantStep){ 0 };
    if (word_is_any(item->privilege, "READ WRITE"))
        return source_step(item);
    Privileges named = privileges_of(need_privilege(context->arena, item->privilege));
    /* CREATE USER ON * is of any user, and not of the current database. */
    bool is_global = !(named & privileges_between(LEVEL_DATABASE, LEVEL_COLUMN));
    if (item->is_everything || (is_global && !item->scope.database.size && !item->scope.name.size))
        return (GrantStep){ .privileges = named };
    TableName scope = item->scope.database.size ? item->scope : lookup_qualify(context, item->scope);
    if (!(named & scope_privileges(scope)))
        fail(INVALID_GRANT, "%s cannot be granted on one %s", item->privilege.data,
             !scope.name.size ? "database"
             : is_global      ? "name: only on all"
                              : "table");
    return (GrantStep){ scope, named & scope_privileges(scope) };
}

GrantSteps draft_steps(const Draft *draft)
{
    GrantSteps steps = { 0 };
    FOR_EACH (item, draft->access->privileges) {
        GrantStep step = step_of(draft->context, item);
        step.is_revoke = draft->access->verb == ACCESS_REVOKE;
        step.is_of_option = draft->access->is_of_option;
        LIST_ADD(draft->context->arena, &steps, step);
    }
    return steps;
}

static Grants own_grants(const Draft *draft)
{
    const Rights *rights = draft->context->query->rights;
    return rights ? rights->grants : (Grants){ 0 };
}

static void need_option(const Draft *draft, TableName scope, Privileges privileges)
{
    Privileges missing = privileges & scope_privileges(scope) & ~grants_throughout(own_grants(draft), scope).grantable;
    if (missing)
        access_fail(draft->context, (GrantStep){ scope, missing, .is_of_option = true });
}

/* A revoke needs the option only for what it takes away. */
static void revoke(const Draft *draft, Entity *grantee, GrantStep step)
{
    Arena *arena = draft->context->arena;
    GrantSteps made = grants_steps(arena, grantee->grants);
    FOR_EACH (grant, made) {
        TableName narrower = scope_covers(grant->scope, step.scope) ? step.scope : grant->scope;
        if (!grant->is_revoke && scope_covers(step.scope, narrower))
            need_option(draft, narrower,
                        grant->privileges & step.privileges & grants_anywhere(grantee->grants, narrower));
    }
    grants_apply(arena, &grantee->grants, step);
}

static void change_privileges(const Draft *draft, Entity *grantee, GrantSteps steps)
{
    if (draft->access->replaces)
        revoke(draft, grantee, (GrantStep){ .privileges = privileges_of(PRIVILEGE_ALL), .is_revoke = true });
    FOR_EACH (step, steps) {
        if (step->is_revoke)
            revoke(draft, grantee, *step);
        else
            grants_apply(draft->context->arena, &grantee->grants, *step);
    }
}

static void need_admin_option(const Draft *draft, const Entity *role)
{
    const Rights *rights = draft->context->query->rights;
    for (u32 i = 0; rights && i < rights->roles.count; i++)
        if (rights->roles.items[i].id == role->id && rights->roles.items[i].is_admin)
            return;
    if (!access_allows(draft->context, PRIVILEGE_ROLE_ADMIN, EVERYTHING))
        fail(ACCESS_DENIED, "%s: Not enough privileges. This needs ROLE ADMIN, or the role `%s` WITH ADMIN OPTION",
             draft->context->query->user.data, role->name.data);
}

void draft_grant_role(const Draft *draft, Entity *grantee, const Entity *role, bool is_admin)
{
    need_admin_option(draft, role);
    Membership *known = entity_membership(grantee, role->id);
    if (known)
        known->is_admin |= is_admin;
    else
        LIST_ADD(draft->context->arena, &grantee->memberships, (Membership){ role->id, is_admin });
}

static void revoke_roles(const Draft *draft, Entity *grantee, EntitySet roles, bool only_option)
{
    u32 kept = 0;
    FOR_EACH (membership, grantee->memberships) {
        const Entity *role = directory_get(draft->directory, membership->role);
        bool is_revoked = role && entity_set_has(roles, role->id);
        if (is_revoked)
            need_admin_option(draft, role);
        if (role && (!is_revoked || only_option))
            grantee->memberships.items[kept++] = (Membership){ role->id, membership->is_admin && !is_revoked };
    }
    grantee->memberships.count = kept;
    KEEP_IF(id, grantee->default_roles.ids, grantee->default_roles.is_all_except || entity_membership(grantee, *id));
}

static void change_roles(const Draft *draft, Entity *grantee, EntitySet roles)
{
    const AccessStatement *access = draft->access;
    if (access->verb == ACCESS_REVOKE) {
        revoke_roles(draft, grantee, roles, access->is_of_option);
        return;
    }
    if (access->replaces)
        revoke_roles(draft, grantee, (EntitySet){ .is_all_except = true }, false);
    FOR_EACH (id, roles.ids)
        draft_grant_role(draft, grantee, directory_get(draft->directory, *id), access->is_of_option);
}

void draft_change_grants(const Draft *draft)
{
    const AccessStatement *access = draft->access;
    GrantSteps steps = draft_steps(draft);
    FOR_EACH (step, steps)
        if (!step->is_revoke)
            need_option(draft, step->scope, step->privileges);
    EntitySet roles = { access->roles.is_all_except };
    FOR_EACH (name, access->roles.names)
        LIST_ADD(draft->context->arena, &roles.ids, directory_need(draft->directory, ENTITY_ROLE, *name)->id);
    EntitySet grantees = draft_grantees(draft, access->subjects);
    FOR_EACH (entity, draft->directory->entities) {
        if (entity->kind == ENTITY_PROFILE || !entity_set_has(grantees, entity->id))
            continue;
        context_check(draft->context);
        if (access->roles.is_given)
            change_roles(draft, entity, roles);
        else
            change_privileges(draft, entity, steps);
    }
}
