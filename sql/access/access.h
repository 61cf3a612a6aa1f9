/* What the running query may do. README.md says where each check is made.
 *
 * A scope is a table, a whole database if its name is empty, or EVERYTHING. Qualify a table's name first. */
#pragma once

#include "sql/access/grants.h"
#include "sql/context.h"
#include "sql/syntax/ast.h"

#define EVERYTHING ((TableName){ 0 })

/* Works out query->rights from the session's user and roles. Until then the query may do nothing. */
void access_begin(Context *context);

/* The settings that a new session of the query's user would have. */
Settings access_initial_settings(Context *context);

/* Whether the privilege is held on all of the scope. */
bool access_allows(const Context *context, Privilege privilege, TableName scope);
/* The same, but fails with ACCESS_DENIED. It also lets anyone read the system tables that are open to all. */
void access_need(const Context *context, Privilege privilege, TableName scope);
_Noreturn void access_fail(const Context *context, GrantStep missing);
/* Whether a listing or a hint may name the table or database: some privilege is held on it, or inside it. */
bool access_shows(const Context *context, TableName scope);

/* What a name without a database is in, if not the session's: a definer's view must not depend on who reads it. */
Str access_borrowed_database(const Context *context);
/* The user that a stored view or dictionary runs as. Empty if that is whoever reads it, or nobody. */
Str access_definer(const Create *create);
/* Fails unless the user may make a view or dictionary that runs as that one does. */
void access_need_definer(const Context *context, const Create *create);
/* Gives a new view or dictionary the DEFINER and SQL SECURITY that were written, or else the usual ones. */
void access_settle_definer(Context *context, Create *stored, const Create *written);
/* Runs body(data) with the rights that the view or dictionary of that definition reads and writes with. */
void access_run_as_definer(Context *context, const Statement *definition, void body(void *data), void *data);
void access_run_with(Context *context, const Rights *rights, void body(void *data), void *data);
