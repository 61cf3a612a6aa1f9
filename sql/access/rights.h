/* What a user has, once their roles and profiles are taken in. */
#pragma once

#include "sql/access/directory.h"

typedef struct {
    u64 id;
    Str name;
    bool is_admin;
    bool is_current; /* not only reached through another role */
    bool is_default;
} EnabledRole;

typedef LIST(EnabledRole) EnabledRoles;

struct Rights {
    u64 user_id;
    Str user;
    Grants grants;
    EnabledRoles roles;
    Names default_roles;
    Str database; /* only if they are borrowed from a definer: what a name without a database is in */
};

/* The result has its own copy of everything. */
Rights *rights_of(Arena *arena, const Directory *directory, const Entity *user, const RoleChoice *choice);
/* Every privilege. */
Rights *rights_unlimited(Arena *arena, Str user);

/* Adds a role to the choice. Fails if that has no room. */
void role_choice_add(RoleChoice *choice, u64 role);

/* The settings and limits of the user's profiles, then of their default roles, then their own. None is a profile. */
ProfileElements profile_of(Arena *arena, const Directory *directory, const Entity *user);
/* Fails for an unknown setting or a value that does not suit it. */
void profile_apply(Settings *settings, ProfileElements elements);
