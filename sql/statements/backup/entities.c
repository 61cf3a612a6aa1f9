#include "sql/statements/backup/entities.h"

#include <stdlib.h>

#include "sql/host.h"
#include "sql/statements/access/draft.h"
#include "sql/statements/backup/selection.h"

static const u64 class_of[ENTITY_KINDS] = { CLASS_USERS, CLASS_ROLES, CLASS_PROFILES };

typedef struct {
    const Directory *saved;
    u64 *new_ids; /* for each of its entities */
} IdMap;

Str entities_save(Context *context, u64 classes)
{
    if (!(classes & ACCESS_CLASSES))
        return STR("");
    Directory *directory = directory_read(context->arena, context->host->catalog(context));
    FOR_EACH (entity, directory->entities)
        if (!(classes & class_of[entity->kind]))
            *entity = (Entity){ entity->id, entity->kind, entity->name };
    return directory_encode(context->arena, directory);
}

/* Ids belong to one server, so it is the name that says which entity is meant. */
static IdMap map_ids(Arena *arena, const Directory *saved, const Directory *present)
{
    IdMap map = { saved, ARENA_ARRAY(arena, u64, saved->entities.count) };
    for (u32 i = 0; i < saved->entities.count; i++) {
        const Entity *entity = &saved->entities.items[i];
        const Entity *namesake = directory_find(present, entity->kind, entity->name);
        map.new_ids[i] = namesake ? namesake->id : entity->id;
        while (!namesake && (!map.new_ids[i] || directory_get(present, map.new_ids[i])))
            arc4random_buf(&map.new_ids[i], sizeof(u64));
    }
    return map;
}

static void translate(const IdMap *map, u64 *id)
{
    const Entity *entity = *id ? directory_get(map->saved, *id) : NULL;
    if (entity)
        *id = map->new_ids[entity - map->saved->entities.items];
}

/* It changes the lists of the original, but not its id. */
static Entity translated(const IdMap *map, Entity entity)
{
    translate(map, &entity.id);
    FOR_EACH (element, entity.settings)
        translate(map, &element->profile);
    FOR_EACH (membership, entity.memberships)
        translate(map, &membership->role);
    FOR_EACH (id, entity.default_roles.ids)
        translate(map, id);
    FOR_EACH (id, entity.applies_to.ids)
        translate(map, id);
    return entity;
}

static void merge(Arena *arena, Directory *present, const Directory *saved, u64 classes, CreationMode mode)
{
    IdMap map = map_ids(arena, saved, present);
    FOR_EACH (entity, saved->entities) {
        if (!(classes & class_of[entity->kind]))
            continue;
        Entity *namesake = directory_find(present, entity->kind, entity->name);
        /* What a new server starts with gives way: `default` must not come back without its password. */
        if (namesake && (mode == CREATE_OR_REPLACE || !present->version))
            *namesake = translated(&map, *entity);
        else if (!namesake)
            LIST_ADD(arena, &present->entities, translated(&map, *entity));
        else if (mode == CREATE_ALWAYS)
            fail(ACCESS_ENTITY_ALREADY_EXISTS, "The %s `%s` already exists", entity_kind_names[entity->kind],
                 entity->name.data);
    }
}

Names entities_restore(Context *context, Change *change, Str saved, u64 classes, CreationMode mode)
{
    Arena *arena = context->arena;
    Directory *present = directory_read(arena, context->host->catalog(context));
    if (classes & ACCESS_CLASSES) {
        /* They bring their grants with them. */
        GrantStep everything = { .privileges = privileges_of(PRIVILEGE_ALL), .is_of_option = true };
        if (everything.privileges & ~grants_throughout(context->query->rights->grants, EVERYTHING).grantable)
            access_fail(context, everything);
        merge(arena, present, directory_decode(arena, saved), classes, mode);
        draft_add_to_change(present, change);
    }
    Names users = { 0 };
    FOR_EACH (entity, present->entities)
        if (entity->kind == ENTITY_USER)
            LIST_ADD(arena, &users, entity->name);
    return users;
}
