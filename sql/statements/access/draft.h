/* A statement about users, roles or profiles works on its own copy of the directory. */
#pragma once

#include "sql/access/access.h"
#include "sql/access/rights.h"
#include "storage/catalog/change.h"

typedef struct {
    Context *context;
    const Statement *statement;
    const AccessStatement *access;
    Directory *directory;
} Draft;

#define KEEP_IF(item, list, condition)              \
    do {                                            \
        u32 kept_count = 0;                         \
        FOR_EACH (item, list)                       \
            if (condition)                          \
                (list).items[kept_count++] = *item; \
        (list).count = kept_count;                  \
    } while (0)

/* draft.c */
Draft draft_begin(Context *context, const Statement *statement);
/* The user of that name, or else the role. An empty name is the current user. */
Entity *draft_need_grantee(const Draft *draft, Str name);
/* The users and roles that the set names. */
EntitySet draft_grantees(const Draft *draft, NameSet names);
/* The change then conflicts if the directory has moved on since it was read. */
void draft_add_to_change(Directory *directory, Change *change);

/* grant.c */
/* The statement's privileges. */
GrantSteps draft_steps(const Draft *draft);
/* Fails unless the current user may hand the role on. */
void draft_grant_role(const Draft *draft, Entity *grantee, const Entity *role, bool is_admin);
void draft_change_grants(const Draft *draft);

/* entity.c */
void draft_authorize_entities(const Draft *draft);
void draft_change_entities(const Draft *draft, const Password *password);
