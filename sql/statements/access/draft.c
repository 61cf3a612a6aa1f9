#include "sql/statements/access/draft.h"

#include "sql/host.h"
#include "sql/statements/kinds.h"

/* Each change writes the directory whole. */
#define LARGEST_DIRECTORY (4 * MIB)

Draft draft_begin(Context *context, const Statement *statement)
{
    return (Draft){ context, statement, statement->access,
                    directory_read(context->arena, context->host->catalog(context)) };
}

Entity *draft_need_grantee(const Draft *draft, Str name)
{
    if (!name.size)
        return directory_need(draft->directory, ENTITY_USER, draft->context->query->user);
    Entity *user = directory_find(draft->directory, ENTITY_USER, name);
    return user ? user : directory_need(draft->directory, ENTITY_ROLE, name);
}

EntitySet draft_grantees(const Draft *draft, NameSet names)
{
    EntitySet set = { names.is_all_except };
    FOR_EACH (name, names.names)
        LIST_ADD(draft->context->arena, &set.ids, draft_need_grantee(draft, *name)->id);
    return set;
}

void draft_add_to_change(Directory *directory, Change *change)
{
    Str record = directory_encode(change->arena, directory);
    if (record.size > LARGEST_DIRECTORY)
        fail(BAD_ARGUMENTS, "All users, roles and grants together may take %zu bytes", (size_t)LARGEST_DIRECTORY);
    change_add(change, (Operation){ CHANGE_REPLACE_ACCESS, .definition = record, .number = directory->version });
}

/* False if another change overtook it. */
static bool try_change(Context *context, const Statement *statement, Password *password)
{
    Draft draft = draft_begin(context, statement);
    const AccessStatement *access = draft.access;
    if (access->verb == ACCESS_GRANT || access->verb == ACCESS_REVOKE) {
        draft_change_grants(&draft);
    } else {
        draft_authorize_entities(&draft);
        if (password->kind == PASSWORD_NONE && access->password_kind != PASSWORD_NONE)
            *password = password_make(access->password_kind, access->password, access->salt);
        draft_change_entities(&draft, password);
    }
    Change change = commit_begin(context);
    draft_add_to_change(draft.directory, &change);
    return commit_try(context, &change);
}

void run_change_access(Context *context, const Statement *statement)
{
    Password password = { PASSWORD_NONE };
    for (bool is_done = false; !is_done;) {
        context_check(context);
        Context round = *context;
        round.arena = arena_child(context->arena);
        /* What overtook it may have been a revoke. */
        access_begin(&round);
        is_done = try_change(&round, statement, &password);
        arena_destroy(round.arena);
    }
}

void run_set_role(Context *context, const Statement *statement)
{
    Draft draft = draft_begin(context, statement);
    NameSet roles = draft.access->roles;
    const Entity *user = draft_need_grantee(&draft, STR(""));
    RoleChoice choice = { roles.is_given, roles.is_all_except };
    FOR_EACH (name, roles.names)
        role_choice_add(&choice, directory_need_granted(draft.directory, user, *name)->id);
    context->query->session.roles = choice;
    context->query->chose_roles = true;
}
