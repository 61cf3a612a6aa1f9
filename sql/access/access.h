/* What the running query may do. README.md says where each check is made.
 *
 * A scope is a table, a whole database if its name is empty, or EVERYTHING. Qualify a table's name first. */
#pragma once

#include "sql/access/privileges.h"
#include "sql/context.h"
#include "sql/syntax/ast.h"

#define EVERYTHING ((TableName){ 0 })

/* Works out query->rights from the session's user and roles. Until then the query may do nothing. */
void access_begin(Context *context);

/* Whether the privilege is held on all of the scope. */
bool access_allows(const Context *context, Privilege privilege, TableName scope);
/* The same, but fails with ACCESS_DENIED. */
void access_need(const Context *context, Privilege privilege, TableName scope);
/* Whether a listing or a hint may name the table or database: some privilege is held on it, or inside it. */
bool access_shows(const Context *context, TableName scope);

/* Runs body(data) with the rights that the view or dictionary of that definition reads and writes with. */
void access_run_as_definer(Context *context, const Statement *definition, void body(void *data), void *data);
