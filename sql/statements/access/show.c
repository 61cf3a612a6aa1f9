/* SHOW GRANTS and its kin, and CHECK GRANT. */
#include "sql/access/print.h"
#include "sql/statements/access/draft.h"
#include "sql/statements/kinds.h"

static const Privilege to_show[] = { PRIVILEGE_SHOW_USERS, PRIVILEGE_SHOW_ROLES, PRIVILEGE_SHOW_SETTINGS_PROFILES };

/* Anyone may see themselves and the roles that they have on. */
static bool is_own(const Context *context, const Entity *entity)
{
    const Rights *rights = context->query->rights;
    if (!rights || !entity)
        return false;
    FOR_EACH (role, rights->roles)
        if (role->id == entity->id)
            return true;
    return entity->id == rights->user_id;
}

/* Whether a name exists is told only to those who may list them. */
static const Entity *need_shown(const Draft *draft, Str name)
{
    bool is_grantee = draft->access->verb == ACCESS_SHOW_GRANTS;
    EntityKind kind = is_grantee ? ENTITY_USER : draft->access->entity;
    name = name.size ? name : draft->context->query->user;
    if (is_grantee && !directory_find(draft->directory, kind, name) &&
        directory_find(draft->directory, ENTITY_ROLE, name))
        kind = ENTITY_ROLE;
    if (!is_own(draft->context, directory_find(draft->directory, kind, name)))
        access_need(draft->context, to_show[kind], EVERYTHING);
    return is_grantee ? draft_need_grantee(draft, name) : directory_need(draft->directory, kind, name);
}

static void add_grants(const Draft *draft, Listing *rows, Entity entity)
{
    Arena *arena = draft->context->arena;
    if (draft->access->is_final)
        entity = (Entity){ .name = entity.name,
                           .grants = rights_of(arena, draft->directory, &entity, &(RoleChoice){ true, true })->grants };
    Names lines = print_grants(arena, draft->directory, &entity);
    FOR_EACH (line, lines)
        listing_add_str(rows, *line);
}

static void add_subjects(const Draft *draft, Listing *rows)
{
    const AccessStatement *access = draft->access;
    EntitySet subjects = { access->subjects.is_all_except };
    FOR_EACH (name, access->subjects.names)
        LIST_ADD(draft->context->arena, &subjects.ids, need_shown(draft, *name)->id);
    FOR_EACH (entity, draft->directory->entities) {
        bool is_visible =
            is_own(draft->context, entity) || access_allows(draft->context, to_show[entity->kind], EVERYTHING);
        if (!is_visible || !entity_set_has(subjects, entity->id))
            continue;
        if (access->verb == ACCESS_SHOW_GRANTS)
            add_grants(draft, rows, *entity);
        else if (entity->kind == access->entity)
            listing_add_str(rows, print_entity(draft->context->arena, draft->directory, entity));
    }
}

static void add_everything(const Draft *draft, Listing *rows)
{
    access_need(draft->context, PRIVILEGE_SHOW_ACCESS, EVERYTHING);
    FOR_EACH (entity, draft->directory->entities)
        listing_add_str(rows, print_entity(draft->context->arena, draft->directory, entity));
    FOR_EACH (entity, draft->directory->entities)
        add_grants(draft, rows, *entity);
}

static bool holds_all(const Draft *draft)
{
    const Rights *rights = draft->context->query->rights;
    GrantSteps steps = draft_steps(draft);
    bool holds = rights;
    FOR_EACH (step, steps)
        holds = holds && !(step->privileges & ~grants_throughout(rights->grants, step->scope).held);
    return holds;
}

/* NULL unless the statement is short for a SELECT. */
static const char *select_of(const AccessStatement *access)
{
    static const char *const names[] = { "SELECT name FROM system.users ORDER BY name",
                                         "SELECT name FROM system.roles ORDER BY name",
                                         "SELECT name FROM system.settings_profiles ORDER BY name" };
    switch (access->verb) {
    case ACCESS_SHOW_NAMES:
        return names[access->entity];
    case ACCESS_SHOW_CURRENT_ROLES:
        return "SELECT * FROM system.current_roles ORDER BY role_name";
    case ACCESS_SHOW_ENABLED_ROLES:
        return "SELECT * FROM system.enabled_roles ORDER BY role_name";
    case ACCESS_SHOW_PRIVILEGES:
        return "SELECT * FROM system.privileges";
    default:
        return NULL;
    }
}

void run_show_access(Context *context, const Statement *statement)
{
    AccessVerb verb = statement->access->verb;
    const char *select = select_of(statement->access);
    if (select) {
        Buffer sql = { context->arena };
        buffer_add_text(&sql, select);
        answer_with_plan(context, plan_of_text(context, &sql));
        return;
    }
    Draft draft = draft_begin(context, statement);
    Listing rows = listing_start(context, verb == ACCESS_CHECK_GRANT   ? "result UInt8"
                                          : verb == ACCESS_SHOW_GRANTS ? "GRANTS String"
                                                                       : "statement String");
    if (verb == ACCESS_CHECK_GRANT)
        listing_add_integer(&rows, holds_all(&draft));
    else if (verb == ACCESS_SHOW_ALL)
        add_everything(&draft, &rows);
    else
        add_subjects(&draft, &rows);
    answer_with_listing(context, &rows);
}
