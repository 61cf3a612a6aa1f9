/* System tables of users, roles, settings profiles and grants. */
#include "sql/access/print.h"
#include "sql/access/rights.h"
#include "sql/engines/system/system.h"
#include "sql/host.h"

typedef void EntityAdder(Listing *rows, const Directory *directory, const Entity *entity);

/* ENTITY_KINDS stands for all. */
static void add_each_entity(Context *context, Listing *rows, EntityKind kind, EntityAdder *add)
{
    const Directory *directory = directory_read(context->arena, context->host->catalog(context));
    FOR_EACH (entity, directory->entities)
        if (entity->kind == kind || kind == ENTITY_KINDS)
            add(rows, directory, entity);
}

static void add_text_if(Listing *rows, bool is_known, Str text)
{
    if (is_known)
        listing_add_str(rows, text);
    else
        listing_skip(rows, 1);
}

static void add_heading(Listing *rows, const Directory *directory, const Entity *entity)
{
    listing_add_str(rows, entity->name);
    add_uuid(rows, entity->id);
    listing_add_text(rows, "local_directory");
}

static void add_set(Listing *rows, const Directory *directory, EntitySet set)
{
    Names names = entity_names(rows->context->arena, directory, set.ids), none = { 0 };
    listing_add_integer(rows, set.is_all_except);
    add_texts(rows, set.is_all_except ? none : names);
    add_texts(rows, set.is_all_except ? names : none);
}

static void add_hosts(Listing *rows, const Entity *user)
{
    HostRule usual = { user->password.kind == PASSWORD_NONE ? HOST_LOCAL : HOST_ANY };
    HostRules rules = user->has_hosts ? user->hosts : (HostRules){ &usual, 1 };
    Names networks = { 0 }, names = { 0 }, patterns = { 0 };
    FOR_EACH (rule, rules) {
        Names *list = rule->kind == HOST_LOCAL ? &names : rule->kind == HOST_LIKE ? &patterns : &networks;
        LIST_ADD(rows->context->arena, list,
                 rule->kind == HOST_ANY     ? STR("::/0")
                 : rule->kind == HOST_LOCAL ? STR("localhost")
                                            : rule->text);
    }
    add_texts(rows, networks);
    add_texts(rows, names);
    listing_skip(rows, 1);
    add_texts(rows, patterns);
}

static void add_user(Listing *rows, const Directory *directory, const Entity *user)
{
    add_heading(rows, directory, user);
    add_texts(rows, (Names){ (Str[]){ str_of(password_kind_name(&user->password)) }, 1 });
    add_texts(rows, (Names){ &STR("{}"), 1 });
    Builder *moments = listing_next_cell(rows);
    builder_add_integer(moments->children, user->valid_until);
    builder_end_array(moments);
    add_hosts(rows, user);
    add_set(rows, directory, user->default_roles);
    add_set(rows, directory, (EntitySet){ .is_all_except = true });
    listing_add_str(rows, user->database);
}

static void fill_users(Context *context, Listing *rows)
{
    add_each_entity(context, rows, ENTITY_USER, add_user);
}

const SystemTable system_users = {
    "users", "SystemUsers", "The users, without their passwords.",
    "name String, id UUID, storage String, auth_type Array(String), auth_params Array(String),"
    " valid_until Array(DateTime), host_ip Array(String), host_names Array(String), host_names_regexp Array(String),"
    " host_names_like Array(String), default_roles_all UInt8, default_roles_list Array(String),"
    " default_roles_except Array(String), grantees_any UInt8, grantees_list Array(String),"
    " grantees_except Array(String), default_database String",
    fill_users
};

static void fill_roles(Context *context, Listing *rows)
{
    add_each_entity(context, rows, ENTITY_ROLE, add_heading);
}

const SystemTable system_roles = { "roles", "SystemRoles", "The roles.", "name String, id UUID, storage String",
                                   fill_roles };

static void add_profile(Listing *rows, const Directory *directory, const Entity *profile)
{
    add_heading(rows, directory, profile);
    listing_add_integer(rows, profile->settings.count);
    add_set(rows, directory, profile->applies_to);
}

static void fill_profiles(Context *context, Listing *rows)
{
    add_each_entity(context, rows, ENTITY_PROFILE, add_profile);
}

const SystemTable system_settings_profiles = {
    "settings_profiles", "SystemSettingsProfiles", "The settings profiles.",
    "name String, id UUID, storage String, num_elements UInt64, apply_to_all UInt8, apply_to_list Array(String),"
    " apply_to_except Array(String)",
    fill_profiles
};

static void add_grantee(Listing *rows, const Entity *entity)
{
    add_text_if(rows, entity->kind == ENTITY_USER, entity->name);
    add_text_if(rows, entity->kind == ENTITY_ROLE, entity->name);
}

static void add_elements(Listing *rows, const Directory *directory, const Entity *entity)
{
    static const char *const writabilities[] = { "WRITABLE", "CONST", "CHANGEABLE_IN_READONLY" };
    FOR_EACH (element, entity->settings) {
        const ProfileItem *item = &element->item;
        const Entity *inherited = directory_get(directory, element->profile);
        add_text_if(rows, entity->kind == ENTITY_PROFILE, entity->name);
        add_grantee(rows, entity);
        listing_add_integer(rows, element - entity->settings.items);
        add_text_if(rows, item->name.size, item->name);
        add_text_if(rows, item->has_value, item->value);
        add_text_if(rows, item->min.size, item->min);
        add_text_if(rows, item->max.size, item->max);
        add_text_if(rows, item->has_writability, str_of(writabilities[item->writability]));
        add_text_if(rows, inherited, inherited ? inherited->name : STR(""));
    }
}

static void fill_elements(Context *context, Listing *rows)
{
    add_each_entity(context, rows, ENTITY_KINDS, add_elements);
}

const SystemTable system_settings_profile_elements = {
    "settings_profile_elements", "SystemSettingsProfileElements", "The settings of each profile, user and role.",
    "profile_name Nullable(String), user_name Nullable(String), role_name Nullable(String), index UInt64,"
    " setting_name Nullable(String), value Nullable(String), min Nullable(String), max Nullable(String),"
    " writability Nullable(String), inherit_profile Nullable(String)",
    fill_elements
};

/* READ ON FILE is the privilege READ, of the object FILE. */
static void add_privilege(Listing *rows, Privilege privilege)
{
    Str name = str_of(privilege_info(privilege)->name);
    bool has_object = privilege_info(privilege)->group == PRIVILEGE_FILE;
    listing_add_str(rows, has_object ? str_take_until(&name, ' ') : name);
    listing_add_text(rows, has_object ? "FILE" : "");
}

static void add_grants(Listing *rows, const Directory *directory, const Entity *entity)
{
    GrantSteps steps = grants_steps(rows->context->arena, entity->grants);
    FOR_EACH (step, steps) {
        for (Privilege privilege; privileges_take(&step->privileges, scope_privileges(step->scope), &privilege);) {
            add_grantee(rows, entity);
            add_privilege(rows, privilege);
            add_text_if(rows, step->scope.database.size, step->scope.database);
            add_text_if(rows, step->scope.name.size, step->scope.name);
            listing_skip(rows, 1);
            listing_add_integer(rows, step->is_revoke);
            listing_add_integer(rows, step->is_of_option);
            listing_skip(rows, 1);
        }
    }
}

static void fill_grants(Context *context, Listing *rows)
{
    add_each_entity(context, rows, ENTITY_KINDS, add_grants);
}

const SystemTable system_grants = {
    "grants", "SystemGrants", "The privileges of each user and role.",
    "user_name Nullable(String), role_name Nullable(String), access_type String, access_object String,"
    " database Nullable(String), table Nullable(String), column Nullable(String), is_partial_revoke UInt8,"
    " grant_option UInt8, is_wildcard UInt8",
    fill_grants
};

static void add_memberships(Listing *rows, const Directory *directory, const Entity *entity)
{
    FOR_EACH (membership, entity->memberships) {
        const Entity *role = directory_get(directory, membership->role);
        if (!role)
            continue;
        add_grantee(rows, entity);
        listing_add_str(rows, role->name);
        add_uuid(rows, role->id);
        listing_add_integer(rows, entity->kind == ENTITY_ROLE || entity_set_has(entity->default_roles, role->id));
        listing_add_integer(rows, membership->is_admin);
    }
}

static void fill_role_grants(Context *context, Listing *rows)
{
    add_each_entity(context, rows, ENTITY_KINDS, add_memberships);
}

const SystemTable system_role_grants = {
    "role_grants", "SystemRoleGrants", "The roles of each user and role.",
    "user_name Nullable(String), role_name Nullable(String), granted_role_name String, granted_role_id UUID,"
    " granted_role_is_default UInt8, with_admin_option UInt8",
    fill_role_grants
};

static void add_own_roles(Context *context, Listing *rows, bool only_current)
{
    EnabledRoles roles = context->query->rights ? context->query->rights->roles : (EnabledRoles){ 0 };
    FOR_EACH (role, roles) {
        if (only_current && !role->is_current)
            continue;
        listing_add_str(rows, role->name);
        listing_add_integer(rows, role->is_admin);
        if (!only_current)
            listing_add_integer(rows, role->is_current);
        listing_add_integer(rows, role->is_default);
    }
}

static void fill_current_roles(Context *context, Listing *rows)
{
    add_own_roles(context, rows, true);
}

static void fill_enabled_roles(Context *context, Listing *rows)
{
    add_own_roles(context, rows, false);
}

const SystemTable system_current_roles = { "current_roles", "SystemCurrentRoles", "The roles that the session has on.",
                                           "role_name String, with_admin_option UInt8, is_default UInt8",
                                           fill_current_roles };

const SystemTable system_enabled_roles = {
    "enabled_roles", "SystemEnabledRoles", "The roles that the session has on, and those that they hold.",
    "role_name String, with_admin_option UInt8, is_current UInt8, is_default UInt8", fill_enabled_roles
};

static void fill_privileges(Context *context, Listing *rows)
{
    static const char *const levels[] = { "", "GLOBAL", "DATABASE", "TABLE", "VIEW", "DICTIONARY", "COLUMN" };
    for (Privilege privilege = 0; privilege < PRIVILEGE_COUNT; privilege++) {
        const PrivilegeInfo *info = privilege_info(privilege);
        Names aliases = { 0 };
        for (Str rest = str_of(info->aliases); rest.size;)
            LIST_ADD(context->arena, &aliases, str_take_until(&rest, ','));
        listing_add_text(rows, info->name);
        add_texts(rows, aliases);
        add_text_if(rows, info->level != LEVEL_GROUP, str_of(levels[info->level]));
        add_text_if(rows, privilege != PRIVILEGE_ALL, str_of(privilege_info(info->group)->name));
    }
}

const SystemTable system_privileges = {
    "privileges", "SystemPrivileges", "What can be granted.",
    "privilege String, aliases Array(String), level Nullable(String), parent_group Nullable(String)", fill_privileges
};
