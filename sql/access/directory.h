/* All users, roles and settings profiles. The catalog keeps them as one record, so a change to any is one commit.
 * They refer to each other by ids, which are random and survive a rename. An id that names nothing is passed over. */
#pragma once

#include "sql/access/grants.h"
#include "sql/access/password.h"
#include "sql/context.h"
#include "storage/catalog/reader.h"

#define DEFAULT_USER "default"
#define DEFAULT_USER_ID 1

typedef LIST(u64) EntityIds;

typedef struct {
    bool is_all_except;
    EntityIds ids;
} EntitySet;

typedef struct {
    u64 role;
    bool is_admin;
} Membership;

typedef struct {
    u64 profile; /* if not 0, this stands for all of that one's */
    ProfileItem item;
} ProfileElement;

typedef LIST(ProfileElement) ProfileElements;

typedef struct {
    u64 id;
    EntityKind kind;
    Str name;
    ProfileElements settings;

    /* Of a user or a role. */
    Grants grants;
    LIST(Membership) memberships;

    /* Of a user. */
    Password password;
    u64 valid_until; /* seconds since 1970; 0 for ever */
    bool has_hosts;  /* if not, anywhere with a password and this host without */
    HostRules hosts;
    EntitySet default_roles;
    Str database;

    EntitySet applies_to; /* of a profile */
} Entity;

typedef struct {
    u64 version;
    LIST(Entity) entities; /* by kind and name, unless it is being edited */
} Directory;

Directory *directory_read(Arena *arena, CatalogReader *reader);
Directory *directory_decode(Arena *arena, Str bytes);
/* Sorts it first. */
Str directory_encode(Arena *arena, Directory *directory);
/* This process's copy, which is read again if `epoch` has moved, and so lasts only until the next call. */
const Directory *directory_cached(u64 epoch, CatalogReader *open(Arena *scratch, void *data), void *data);

/* Both return NULL if there is none. */
Entity *directory_get(const Directory *directory, u64 id);
Entity *directory_find(const Directory *directory, EntityKind kind, Str name);
/* Fails with UNKNOWN_USER, UNKNOWN_ROLE or THERE_IS_NO_PROFILE. */
Entity *directory_need(const Directory *directory, EntityKind kind, Str name);

bool entity_set_has(EntitySet set, u64 id);
/* NULL unless the role was granted to that very user or role. */
Membership *entity_membership(const Entity *entity, u64 role);
/* The role of that name. Fails with SET_NON_GRANTED_ROLE unless it was granted to the user. */
const Entity *directory_need_granted(const Directory *directory, const Entity *user, Str role);
