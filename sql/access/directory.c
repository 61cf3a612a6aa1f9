#include "sql/access/directory.h"

#include <stdlib.h>

#include "runtime/base/transfer.h"

#define FORMAT_VERSION 1

static void transfer_set(Transfer *transfer, EntitySet *set)
{
    transfer_flag(transfer, &set->is_all_except);
    TRANSFER_EACH (transfer, id, set->ids)
        *id = transfer_number(transfer, *id);
}

/* By name, so that the list can grow, and a group then takes in its new members. */
static void transfer_privileges(Transfer *transfer, GrantStep *step)
{
    Names names = { 0 };
    Privilege privilege;
    for (Privileges rest = step->privileges; privileges_take(&rest, scope_privileges(step->scope), &privilege);)
        LIST_ADD(transfer->arena, &names, str_of(privilege_info(privilege)->name));
    TRANSFER_EACH (transfer, name, names) {
        transfer_text(transfer, name);
        privilege = privilege_find(*name);
        cursor_expect(&transfer->in, privilege != PRIVILEGE_COUNT, "a privilege is unknown");
        step->privileges |= privileges_of(privilege);
    }
}

static void transfer_grants(Transfer *transfer, Grants *grants)
{
    GrantSteps steps = grants_steps(transfer->arena, *grants);
    TRANSFER_EACH (transfer, step, steps) {
        transfer_text(transfer, &step->scope.database);
        transfer_text(transfer, &step->scope.name);
        transfer_flag(transfer, &step->is_revoke);
        transfer_flag(transfer, &step->is_of_option);
        transfer_privileges(transfer, step);
        if (!transfer->out)
            grants_apply(transfer->arena, grants, *step);
    }
}

static void transfer_element(Transfer *transfer, ProfileElement *element)
{
    ProfileItem *item = &element->item;
    element->profile = transfer_number(transfer, element->profile);
    transfer_text(transfer, &item->name);
    transfer_flag(transfer, &item->has_value);
    transfer_flag(transfer, &item->has_writability);
    item->writability = transfer_below(transfer, item->writability, SETTING_CHANGEABLE_IN_READONLY + 1);
    transfer_text(transfer, &item->value);
    transfer_text(transfer, &item->min);
    transfer_text(transfer, &item->max);
}

static void transfer_login(Transfer *transfer, Entity *user)
{
    Password *password = &user->password;
    password->kind = transfer_below(transfer, password->kind, PASSWORD_KINDS);
    if (password->kind != PASSWORD_NONE) {
        password->iterations = transfer_below(transfer, password->iterations, UINT32_MAX);
        transfer_bytes(transfer, password->salt, sizeof password->salt);
        transfer_bytes(transfer, password->digest, sizeof password->digest);
    }
    if (password->kind == PASSWORD_SHA256_HASH)
        transfer_bytes(transfer, password->given_salt, sizeof password->given_salt);
    user->valid_until = transfer_number(transfer, user->valid_until);
    transfer_flag(transfer, &user->has_hosts);
    TRANSFER_EACH (transfer, rule, user->hosts) {
        rule->kind = transfer_below(transfer, rule->kind, HOST_KINDS);
        transfer_text(transfer, &rule->text);
    }
    transfer_set(transfer, &user->default_roles);
    transfer_text(transfer, &user->database);
}

static void transfer_directory(Transfer *transfer, Directory *directory)
{
    cursor_expect(&transfer->in, transfer_number(transfer, FORMAT_VERSION) == FORMAT_VERSION, "its format is unknown");
    TRANSFER_EACH (transfer, entity, directory->entities) {
        entity->id = transfer_number(transfer, entity->id);
        entity->kind = transfer_below(transfer, entity->kind, ENTITY_KINDS);
        transfer_text(transfer, &entity->name);
        TRANSFER_EACH (transfer, element, entity->settings)
            transfer_element(transfer, element);
        transfer_grants(transfer, &entity->grants);
        TRANSFER_EACH (transfer, membership, entity->memberships) {
            membership->role = transfer_number(transfer, membership->role);
            transfer_flag(transfer, &membership->is_admin);
        }
        if (entity->kind == ENTITY_USER)
            transfer_login(transfer, entity);
        transfer_set(transfer, &entity->applies_to);
    }
}

/* What a new ClickHouse has. */
static void add_first_entities(Arena *arena, Directory *directory)
{
    Entity user = { DEFAULT_USER_ID, ENTITY_USER, STR(DEFAULT_USER), .default_roles.is_all_except = true };
    Entity usual = { DEFAULT_USER_ID + 1, ENTITY_PROFILE, STR("default") };
    Entity readonly = { DEFAULT_USER_ID + 2, ENTITY_PROFILE, STR("readonly") };
    grants_apply(arena, &user.grants, (GrantStep){ .privileges = privileges_of(PRIVILEGE_ALL), .is_of_option = true });
    LIST_ADD(arena, &user.settings, (ProfileElement){ usual.id });
    LIST_ADD(arena, &readonly.settings,
             (ProfileElement){ .item = { STR("readonly"), .has_value = true, .value = STR("1") } });
    LIST_ADD(arena, &directory->entities, user);
    LIST_ADD(arena, &directory->entities, usual);
    LIST_ADD(arena, &directory->entities, readonly);
}

Directory *directory_decode(Arena *arena, Str bytes)
{
    Directory *directory = ARENA_ZEROED(arena, Directory, 1);
    Transfer transfer = { arena, .in = cursor_over(bytes, CORRUPTED_DATA, "The record of users and grants") };
    if (bytes.size)
        transfer_directory(&transfer, directory);
    else
        add_first_entities(arena, directory);
    return directory;
}

Directory *directory_read(Arena *arena, CatalogReader *reader)
{
    u64 version;
    Directory *directory = directory_decode(arena, catalog_read_access(reader, arena, &version));
    directory->version = version;
    return directory;
}

static int compare_entities(const void *a, const void *b)
{
    const Entity *left = a, *right = b;
    return left->kind != right->kind ? (int)left->kind - (int)right->kind : str_compare(left->name, right->name);
}

Str directory_encode(Arena *arena, Directory *directory)
{
    qsort(directory->entities.items, directory->entities.count, sizeof(Entity), compare_entities);
    Buffer out = { arena };
    transfer_directory(&(Transfer){ arena, &out }, directory);
    return buffer_finish(&out);
}

const Directory *directory_cached(u64 epoch, CatalogReader *open(Arena *scratch, void *data), void *data)
{
    static Arena *arena;
    static const Directory *kept;
    static u64 kept_epoch;
    if (kept && kept_epoch == epoch)
        return kept;
    kept = NULL;
    if (!arena)
        arena = arena_create();
    arena_reset(arena);
    Arena *scratch = arena_child(arena);
    kept = directory_read(arena, open(scratch, data));
    kept_epoch = epoch;
    arena_destroy(scratch);
    return kept;
}

Entity *directory_get(const Directory *directory, u64 id)
{
    FOR_EACH (entity, directory->entities)
        if (entity->id == id)
            return entity;
    return NULL;
}

Entity *directory_find(const Directory *directory, EntityKind kind, Str name)
{
    FOR_EACH (entity, directory->entities)
        if (entity->kind == kind && str_equal(entity->name, name))
            return entity;
    return NULL;
}

Entity *directory_need(const Directory *directory, EntityKind kind, Str name)
{
    static const ErrorCode codes[] = { UNKNOWN_USER, UNKNOWN_ROLE, THERE_IS_NO_PROFILE };
    Entity *entity = directory_find(directory, kind, name);
    if (!entity)
        fail(codes[kind], "There is no %s `%.*s`", entity_kind_names[kind], STR_ARG(name));
    return entity;
}

bool entity_set_has(EntitySet set, u64 id)
{
    FOR_EACH (listed, set.ids)
        if (*listed == id)
            return !set.is_all_except;
    return set.is_all_except;
}

Membership *entity_membership(const Entity *entity, u64 role)
{
    FOR_EACH (membership, entity->memberships)
        if (membership->role == role)
            return membership;
    return NULL;
}

const Entity *directory_need_granted(const Directory *directory, const Entity *user, Str role)
{
    const Entity *found = directory_need(directory, ENTITY_ROLE, role);
    if (!entity_membership(user, found->id))
        fail(SET_NON_GRANTED_ROLE, "The role `%.*s` has not been granted to `%s`", STR_ARG(role), user->name.data);
    return found;
}
