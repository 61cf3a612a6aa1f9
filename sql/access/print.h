/* Users, roles, profiles and grants as the SQL that would make them, without passwords. */
#pragma once

#include "runtime/base/buffer.h"
#include "sql/access/directory.h"

/* SELECT, INSERT ON db.t */
void print_privileges(Buffer *out, GrantStep step);
/* GRANT and REVOKE statements. */
Names print_grants(Arena *arena, const Directory *directory, const Entity *entity);
Str print_entity(Arena *arena, const Directory *directory, const Entity *entity);
/* In order, without those that are gone. */
Names entity_names(Arena *arena, const Directory *directory, EntityIds ids);
