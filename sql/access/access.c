#include "sql/access/access.h"

#include "sql/access/print.h"
#include "sql/access/rights.h"
#include "sql/access/server_settings.h"
#include "sql/engines/lookup.h"
#include "sql/engines/words.h"
#include "sql/host.h"

/* These hold nothing of anyone's, or show only the rows that the user may see. */
static const char public_tables[] =
    "one numbers numbers_mt zeros zeros_mt clusters data_type_families formats functions table_functions "
    "table_engines time_zones settings privileges current_roles enabled_roles databases tables columns dictionaries "
    "data_skipping_indices processes query_log aggregate_function_combinators warnings keywords";

/* Who may list these may also read their tables. */
static const struct {
    const char *tables;
    Privilege privilege;
} listings[] = {
    { "users", PRIVILEGE_SHOW_USERS },
    { "named_collections", PRIVILEGE_SHOW_NAMED_COLLECTIONS },
    { "roles", PRIVILEGE_SHOW_ROLES },
    { "settings_profiles", PRIVILEGE_SHOW_SETTINGS_PROFILES },
    { "grants role_grants settings_profile_elements", PRIVILEGE_SHOW_ACCESS },
};

static CatalogReader *own_reader(Arena *scratch, void *context)
{
    return ((Context *)context)->host->catalog(context);
}

static const Directory *current_directory(Context *context)
{
    return directory_cached(context->host->access_epoch(), own_reader, context);
}

void access_begin(Context *context)
{
    Query *query = context->query;
    if (!context->host->access_epoch) {
        query->rights = rights_unlimited(context->shared, query->user);
        return;
    }
    query->rights = NULL;
    if (!query->session.identity.user_id)
        return;
    const Directory *directory = current_directory(context);
    const Entity *user = directory_get(directory, query->session.identity.user_id);
    if (user)
        query->rights = rights_of(context->shared, directory, user, &query->session.roles);
}

Settings access_initial_settings(Context *context)
{
    Settings settings = *server_settings();
    if (!context->host->access_epoch)
        return settings;
    const Directory *directory = current_directory(context);
    const Entity *user = directory_get(directory, context->query->session.identity.user_id);
    if (user)
        profile_apply(&settings, profile_of(context->arena, directory, user));
    return settings;
}

static Grants grants_of(const Context *context)
{
    return context->query->rights ? context->query->rights->grants : (Grants){ 0 };
}

static bool is_own_temporary(const Context *context, TableName scope)
{
    return database_is_temporary(scope.database) && !lookup_is_foreign(context, scope.database);
}

bool access_allows(const Context *context, Privilege privilege, TableName scope)
{
    Privileges wanted = privileges_of(privilege) & scope_privileges(scope);
    /* Narrower scopes do not come into a privilege that is granted on none of them. */
    if (!wanted)
        return access_allows(context, privilege, scope.name.size ? (TableName){ scope.database } : EVERYTHING);
    return is_own_temporary(context, scope) || !(wanted & ~grants_throughout(grants_of(context), scope).held);
}

static bool is_open_to_read(const Context *context, TableName table)
{
    if (!str_is(table.database, SYSTEM_DATABASE))
        return database_is_information_schema(table.database);
    for (size_t i = 0; i < COUNT_OF(listings); i++)
        if (word_is_among(table.name, listings[i].tables))
            return access_allows(context, listings[i].privilege, EVERYTHING);
    return word_is_among(table.name, public_tables);
}

void access_need(const Context *context, Privilege privilege, TableName scope)
{
    bool reads = privilege == PRIVILEGE_SELECT || privilege == PRIVILEGE_SHOW_COLUMNS;
    if ((reads && is_open_to_read(context, scope)) || access_allows(context, privilege, scope))
        return;
    access_fail(context, (GrantStep){ scope, privileges_of(privilege) });
}

void access_fail(const Context *context, GrantStep missing)
{
    const Rights *rights = context->query->rights;
    Buffer text = { context->arena };
    print_privileges(&text, missing);
    fail(ACCESS_DENIED, "%s: Not enough privileges. This needs the grant %s%s",
         rights ? rights->user.data : "A dropped user or a background job", buffer_finish(&text).data,
         missing.is_of_option ? " WITH GRANT OPTION" : "");
}

bool access_shows(const Context *context, TableName scope)
{
    return is_own_temporary(context, scope) || grants_anywhere(grants_of(context), scope) & scope_privileges(scope);
}

Str access_borrowed_database(const Context *context)
{
    return context->query->rights ? context->query->rights->database : (Str){ 0 };
}

Str access_definer(const Create *create)
{
    if (create->security == SECURITY_UNSAID && (create->materialized || create->dictionary))
        return STR(DEFAULT_USER);
    return create->security == SECURITY_DEFINER ? create->definer : (Str){ 0 };
}

void access_need_definer(const Context *context, const Create *create)
{
    Str definer = access_definer(create);
    if (create->security == SECURITY_NONE)
        access_need(context, PRIVILEGE_ALLOW_SQL_SECURITY_NONE, EVERYTHING);
    if (definer.size && (!context->query->rights || !str_equal(definer, context->query->rights->user)))
        access_need(context, PRIVILEGE_SET_DEFINER, EVERYTHING);
}

void access_settle_definer(Context *context, Create *stored, const Create *written)
{
    bool runs_unasked = stored->materialized || stored->dictionary;
    if (runs_unasked && written->security == SECURITY_INVOKER)
        fail(QUERY_IS_NOT_SUPPORTED_IN_MATERIALIZED_VIEW, "Only a plain view can have SQL SECURITY INVOKER");
    Str user = context->query->user;
    stored->security = written->security;
    if (runs_unasked && !written->security && !str_is(user, DEFAULT_USER))
        stored->security = SECURITY_DEFINER;
    if (stored->security == SECURITY_DEFINER)
        stored->definer = written->definer.size ? written->definer : user;
    access_need_definer(context, stored);
    if (stored->definer.size)
        directory_need(directory_read(context->arena, context->host->catalog(context)), ENTITY_USER, stored->definer);
}

static const Rights *definer_rights(Context *context, const Statement *definition)
{
    Str name = access_definer(&definition->create);
    Rights *rights;
    if (name.size) {
        const Directory *directory = current_directory(context);
        rights =
            rights_of(context->shared, directory, directory_need(directory, ENTITY_USER, name), &(RoleChoice){ 0 });
    } else {
        rights = rights_unlimited(context->shared, STR(DEFAULT_USER));
    }
    if (!name.size || rights->user_id != context->query->session.identity.user_id)
        rights->database = definition->target.database;
    return rights;
}

void access_run_with(Context *context, const Rights *rights, void body(void *data), void *data)
{
    Query *query = context->query;
    const Rights *own = query->rights;
    query->rights = rights;
    /* A caller may go on after a failure, and must not keep these rights. */
    Error error;
    bool succeeded = guard(body, data, &error);
    query->rights = own;
    if (!succeeded)
        fail_with(&error);
}

void access_run_as_definer(Context *context, const Statement *definition, void body(void *data), void *data)
{
    const Create *create = &definition->create;
    if (context->host->access_epoch && (access_definer(create).size || create->security == SECURITY_NONE))
        access_run_with(context, definer_rights(context, definition), body, data);
    else
        body(data);
}
