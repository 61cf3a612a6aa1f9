#include "sql/access/rights.h"

static void enable(Arena *arena, const Directory *directory, EnabledRoles *roles, Membership membership)
{
    FOR_EACH (role, *roles) {
        if (role->id == membership.role) {
            role->is_admin |= membership.is_admin;
            return;
        }
    }
    const Entity *role = directory_get(directory, membership.role);
    if (role)
        LIST_ADD(arena, roles, (EnabledRole){ role->id, str_copy(arena, role->name), membership.is_admin });
}

static EnabledRoles enabled_roles(Arena *arena, const Directory *directory, const Entity *user,
                                  const RoleChoice *choice)
{
    EntitySet chosen = { choice->is_all_except, { (u64 *)choice->ids, MIN(choice->count, MOST_CHOSEN_ROLES) } };
    EnabledRoles roles = { 0 };
    FOR_EACH (membership, user->memberships)
        if (entity_set_has(choice->is_made ? chosen : user->default_roles, membership->role))
            enable(arena, directory, &roles, *membership);
    FOR_EACH (role, roles) {
        role->is_current = true;
        role->is_default = entity_set_has(user->default_roles, role->id);
    }
    for (u32 i = 0; i < roles.count; i++) {
        const Entity *role = directory_get(directory, roles.items[i].id);
        FOR_EACH (membership, role->memberships)
            enable(arena, directory, &roles, *membership);
    }
    return roles;
}

Rights *rights_of(Arena *arena, const Directory *directory, const Entity *user, const RoleChoice *choice)
{
    Rights rights = { user->id, str_copy(arena, user->name), grants_unite(arena, (Grants){ 0 }, user->grants),
                      enabled_roles(arena, directory, user, choice) };
    FOR_EACH (membership, user->memberships) {
        const Entity *role = directory_get(directory, membership->role);
        if (role && entity_set_has(user->default_roles, role->id))
            LIST_ADD(arena, &rights.default_roles, str_copy(arena, role->name));
    }
    FOR_EACH (role, rights.roles)
        rights.grants = grants_unite(arena, rights.grants, directory_get(directory, role->id)->grants);
    return arena_copy(arena, &rights, sizeof rights);
}

Rights *rights_unlimited(Arena *arena, Str user)
{
    Rights *rights = ARENA_NEW(arena, Rights, DEFAULT_USER_ID, user);
    grants_apply(arena, &rights->grants,
                 (GrantStep){ .privileges = privileges_of(PRIVILEGE_ALL), .is_of_option = true });
    return rights;
}

void role_choice_add(RoleChoice *choice, u64 role)
{
    if (choice->count >= MOST_CHOSEN_ROLES)
        fail(BAD_ARGUMENTS, "At most %d roles can be named at once. Grant them to another role", MOST_CHOSEN_ROLES);
    choice->is_made = true;
    choice->ids[choice->count++] = role;
}

typedef struct {
    Arena *arena;
    const Directory *directory;
    EntitySet seen; /* profiles may inherit from each other in a ring */
    ProfileElements elements;
} Gathering;

static void gather(Gathering *gathering, const Entity *entity)
{
    if (!entity || entity_set_has(gathering->seen, entity->id))
        return;
    LIST_ADD(gathering->arena, &gathering->seen.ids, entity->id);
    FOR_EACH (element, entity->settings) {
        if (element->profile)
            gather(gathering, directory_get(gathering->directory, element->profile));
        else
            LIST_ADD(gathering->arena, &gathering->elements, *element);
    }
}

/* ALL EXCEPT a role leaves out those who have that role. */
static bool applies(EntitySet to, const Entity *user, EnabledRoles roles)
{
    EntitySet listed = { .ids = to.ids };
    bool is_listed = entity_set_has(listed, user->id);
    FOR_EACH (role, roles)
        is_listed |= entity_set_has(listed, role->id);
    return is_listed != to.is_all_except;
}

ProfileElements profile_of(Arena *arena, const Directory *directory, const Entity *user)
{
    Gathering gathering = { arena, directory };
    EnabledRoles roles = enabled_roles(arena, directory, user, &(RoleChoice){ 0 });
    gather(&gathering, directory_find(directory, ENTITY_PROFILE, STR("default")));
    FOR_EACH (entity, directory->entities)
        if (entity->kind == ENTITY_PROFILE && applies(entity->applies_to, user, roles))
            gather(&gathering, entity);
    FOR_EACH (role, roles)
        gather(&gathering, directory_get(directory, role->id));
    gather(&gathering, user);
    return gathering.elements;
}

void profile_apply(Settings *settings, ProfileElements elements)
{
    FOR_EACH (element, elements) {
        const ProfileItem *item = &element->item;
        if (item->has_value)
            settings_set(settings, item->name, item->value);
        if (item->min.size || item->max.size || item->has_writability)
            settings_limit(settings, item->name, item->min, item->max, item->writability, item->has_writability);
    }
}
