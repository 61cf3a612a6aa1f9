/* CREATE, ALTER and DROP of users, roles and settings profiles. */
#include <stdlib.h>

#include "sql/access/hosts.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/lookup.h"
#include "sql/host.h"
#include "sql/statements/access/draft.h"
#include "sql/statements/kinds.h"
#include "sql/syntax/parser.h"

#define LONGEST_NAME 255
#define MOST_ENTITIES 10000

void draft_authorize_entities(const Draft *draft)
{
    static const Privilege needed[][ENTITY_KINDS] = {
        [ACCESS_CREATE] = { PRIVILEGE_CREATE_USER, PRIVILEGE_CREATE_ROLE, PRIVILEGE_CREATE_SETTINGS_PROFILE },
        [ACCESS_ALTER] = { PRIVILEGE_ALTER_USER, PRIVILEGE_ALTER_ROLE, PRIVILEGE_ALTER_SETTINGS_PROFILE },
        [ACCESS_DROP] = { PRIVILEGE_DROP_USER, PRIVILEGE_DROP_ROLE, PRIVILEGE_DROP_SETTINGS_PROFILE },
    };
    const AccessStatement *access = draft->access;
    access_need(draft->context, needed[access->verb][access->entity], EVERYTHING);
    if (draft->statement->create.or_replace)
        access_need(draft->context, needed[ACCESS_DROP][access->entity], EVERYTHING);
}

static void check_new_name(const Draft *draft, Str name)
{
    const char *kind = entity_kind_names[draft->access->entity];
    bool is_printable = true;
    for (size_t i = 0; i < name.size; i++)
        is_printable &= (u8)name.data[i] >= ' ' && name.data[i] != 0x7f;
    if (name.size > LONGEST_NAME || !is_printable)
        fail(BAD_ARGUMENTS, "A %s's name may have %d bytes, and no control character", kind, LONGEST_NAME);
    if (directory_find(draft->directory, draft->access->entity, name))
        fail(ACCESS_ENTITY_ALREADY_EXISTS, "The %s `%s` already exists", kind, name.data);
}

/* Views know their definer by name. */
static void check_name_can_go(const Draft *draft, const Entity *entity)
{
    if (entity->kind != ENTITY_USER)
        return;
    if (entity->id == DEFAULT_USER_ID)
        fail(ACCESS_DENIED, "The user `" DEFAULT_USER "` cannot be dropped, replaced or renamed. Alter it instead");
    Context *context = draft->context;
    CatalogTables tables = catalog_list_tables(context->host->catalog(context), context->arena);
    FOR_EACH (table, tables) {
        if (draft->statement->create.or_replace || !table->definition.size ||
            !strstr(table->definition.data, " SQL SECURITY DEFINER"))
            continue;
        if (str_equal(access_definer(&parse_statement(context->arena, table->definition)->create), entity->name))
            fail(HAVE_DEPENDENT_OBJECTS, "The user `%s` is the definer of `%s`.`%s`", entity->name.data,
                 table->database.data, table->name.data);
    }
}

static void drop(const Draft *draft, const Entity *dropped)
{
    check_name_can_go(draft, dropped);
    u64 id = dropped->id;
    KEEP_IF(entity, draft->directory->entities, entity->id != id);
    FOR_EACH (entity, draft->directory->entities) {
        KEEP_IF(membership, entity->memberships, membership->role != id);
        KEEP_IF(element, entity->settings, element->profile != id);
        KEEP_IF(role, entity->default_roles.ids, *role != id);
        KEEP_IF(grantee, entity->applies_to.ids, *grantee != id);
    }
}

static u64 moment_of(Context *context, Str text)
{
    if (str_equal_ignoring_case(text, STR("infinity")))
        return 0;
    const Node *written = node_string(context->arena, text);
    const Node *moment = node_call(context->arena, STR("parseDateTimeBestEffort"), &written, 1);
    return MAX(1, vector_integer(analyze_constant(context, moment), 0));
}

static void remove_host(HostRules *hosts, HostRule gone)
{
    KEEP_IF(rule, *hosts, rule->kind != gone.kind || !str_equal(rule->text, gone.text));
}

static void change_hosts(const Draft *draft, Entity *user)
{
    const AccessStatement *access = draft->access;
    if (!access->replaces_hosts && !access->added_hosts.count && !access->dropped_hosts.count)
        return;
    if (access->replaces_hosts)
        user->hosts.count = 0;
    else if (!user->has_hosts)
        LIST_ADD(draft->context->arena, &user->hosts,
                 (HostRule){ user->password.kind == PASSWORD_NONE ? HOST_LOCAL : HOST_ANY });
    user->has_hosts = true;
    FOR_EACH (written, access->dropped_hosts)
        remove_host(&user->hosts, host_rule_check(*written));
    FOR_EACH (written, access->added_hosts) {
        remove_host(&user->hosts, host_rule_check(*written));
        LIST_ADD(draft->context->arena, &user->hosts, host_rule_check(*written));
    }
}

/* A new user is granted their default roles. */
static void change_default_roles(const Draft *draft, Entity *user)
{
    NameSet roles = draft->access->default_roles;
    user->default_roles = (EntitySet){ roles.is_all_except };
    FOR_EACH (name, roles.names) {
        const Entity *role = directory_need(draft->directory, ENTITY_ROLE, *name);
        if (!roles.is_all_except && draft->access->verb == ACCESS_CREATE)
            draft_grant_role(draft, user, role, false);
        if (!roles.is_all_except)
            directory_need_granted(draft->directory, user, *name);
        LIST_ADD(draft->context->arena, &user->default_roles.ids, role->id);
    }
}

static ProfileElement element_of(const Draft *draft, const ProfileItem *item)
{
    if (item->is_profile)
        return (ProfileElement){ directory_need(draft->directory, ENTITY_PROFILE, item->name)->id };
    settings_find(item->name);
    return (ProfileElement){ .item = *item };
}

static void remove_element(Entity *entity, ProfileElement gone)
{
    KEEP_IF(element, entity->settings,
            element->profile != gone.profile || !str_equal(element->item.name, gone.item.name));
}

/* MODIFY SETTING x MAX 5 keeps the rest of what was said of x. */
static void merge_item(ProfileItem *old, const ProfileItem *new)
{
    old->value = new->has_value ? new->value : old->value;
    old->has_value |= new->has_value;
    old->min = new->min.size ? new->min : old->min;
    old->max = new->max.size ? new->max : old->max;
    old->writability = new->has_writability ? new->writability : old->writability;
    old->has_writability |= new->has_writability;
}

static void put_element(Arena *arena, Entity *entity, ProfileElement added)
{
    FOR_EACH (element, entity->settings) {
        if (element->profile == added.profile && str_equal(element->item.name, added.item.name)) {
            merge_item(&element->item, &added.item);
            return;
        }
    }
    LIST_ADD(arena, &entity->settings, added);
}

static void change_settings(const Draft *draft, Entity *entity)
{
    const AccessStatement *access = draft->access;
    KEEP_IF(element, entity->settings, !(element->profile ? access->drops_profiles : access->drops_settings));
    FOR_EACH (item, access->dropped_items)
        remove_element(entity, element_of(draft, item));
    FOR_EACH (item, access->added_items)
        put_element(draft->context->arena, entity, element_of(draft, item));
    Settings trial = default_settings;
    profile_apply(&trial, entity->settings);
}

static void alter(const Draft *draft, Entity *entity, const Password *password)
{
    const AccessStatement *access = draft->access;
    if (access->new_name.size && !str_equal(access->new_name, entity->name)) {
        check_name_can_go(draft, entity);
        check_new_name(draft, access->new_name);
        entity->name = access->new_name;
    }
    if (access->is_identified)
        entity->password = *password;
    if (access->valid_until.data)
        entity->valid_until = moment_of(draft->context, access->valid_until);
    change_hosts(draft, entity);
    if (access->default_roles.is_given)
        change_default_roles(draft, entity);
    if (access->database.size)
        check_name(access->database);
    if (access->database.data)
        entity->database = access->database;
    change_settings(draft, entity);
    if (access->applies_to.is_given)
        entity->applies_to = draft_grantees(draft, access->applies_to);
}

static void create(const Draft *draft, Str name, const Password *password)
{
    Directory *directory = draft->directory;
    Entity entity = { .kind = draft->access->entity, .name = name, .default_roles.is_all_except = true };
    const Entity *old = directory_find(directory, entity.kind, name);
    if (old && draft->statement->if_not_exists)
        return;
    if (old && draft->statement->create.or_replace)
        drop(draft, old);
    check_new_name(draft, name);
    if (directory->entities.count >= MOST_ENTITIES)
        fail(BAD_ARGUMENTS, "There can be %d users, roles and profiles in all", MOST_ENTITIES);
    while (!entity.id || directory_get(directory, entity.id))
        arc4random_buf(&entity.id, sizeof entity.id);
    alter(draft, &entity, password);
    LIST_ADD(draft->context->arena, &directory->entities, entity);
}

void draft_change_entities(const Draft *draft, const Password *password)
{
    const AccessStatement *access = draft->access;
    FOR_EACH (written, access->subjects.names) {
        context_check(draft->context);
        Str name = written->size ? *written : draft->context->query->user;
        if (draft->statement->if_exists && !directory_find(draft->directory, access->entity, name))
            continue;
        if (access->verb == ACCESS_CREATE)
            create(draft, name, password);
        else if (access->verb == ACCESS_ALTER)
            alter(draft, directory_need(draft->directory, access->entity, name), password);
        else
            drop(draft, directory_need(draft->directory, access->entity, name));
    }
}
