/* Which privileges somebody holds, and on what. A scope is as in access.h. */
#pragma once

#include "sql/access/privileges.h"
#include "sql/syntax/ast.h"

typedef struct {
    Privileges held;
    Privileges grantable; /* WITH GRANT OPTION: some of those held */
} Holding;

typedef struct {
    TableName scope;
    Holding holding; /* everywhere in the scope that no narrower entry covers */
} GrantEntry;

/* In the order of their scopes. All zeros holds nothing. */
typedef LIST(GrantEntry) Grants;

/* One GRANT or REVOKE. */
typedef struct {
    TableName scope;
    Privileges privileges;
    bool is_revoke;
    bool is_of_option; /* WITH GRANT OPTION, or REVOKE GRANT OPTION FOR */
} GrantStep;

typedef LIST(GrantStep) GrantSteps;

/* Those that can be granted on it. */
Privileges scope_privileges(TableName scope);
bool scope_covers(TableName scope, TableName inner);

/* Keeps the scope's strings, and passes over privileges that cannot be granted on it. */
void grants_apply(Arena *arena, Grants *grants, GrantStep step);
/* The fewest steps that make these grants from none. */
GrantSteps grants_steps(Arena *arena, Grants grants);
/* What either holds. The strings of `b` are copied. */
Grants grants_unite(Arena *arena, Grants a, Grants b);

/* What is held on all of the scope, with the privileges that those imply. */
Holding grants_throughout(Grants grants, TableName scope);
/* What is held on any of it. */
Privileges grants_anywhere(Grants grants, TableName scope);
