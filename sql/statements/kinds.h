/* What runs each kind of statement, and the steps that they share. */
#pragma once

#include "sql/engines/commit.h"
#include "sql/engines/listing.h"
#include "sql/engines/lookup.h"
#include "sql/plan/rel.h"

typedef void StatementRunner(Context *context, const Statement *statement);

StatementRunner run_select, run_explain;                   /* select.c */
StatementRunner run_insert;                                /* insert.c */
StatementRunner run_create_table, run_create_database;     /* create.c */
StatementRunner run_create_view, run_create_dictionary;    /* create.c */
StatementRunner run_create_function, run_drop_function;    /* function.c */
StatementRunner run_change_collection;                     /* collection.c */
StatementRunner run_alter;                                 /* alter/alter.c */
StatementRunner run_detach, run_attach;                    /* drop.c */
StatementRunner run_drop, run_truncate;                    /* drop.c */
StatementRunner run_rename, run_exchange;                  /* rename.c */
StatementRunner run_optimize, run_switch_merges;           /* merges.c */
StatementRunner run_use, run_set;                          /* session.c */
StatementRunner run_describe, run_show_create, run_exists; /* describe.c */
StatementRunner run_show;                                  /* show.c */
StatementRunner run_check;                                 /* check.c */
StatementRunner run_system;                                /* system.c */
StatementRunner run_system_replica;                        /* replicas.c */
StatementRunner run_kill_query, run_kill_mutation;         /* kill.c */
StatementRunner run_change_access, run_set_role;           /* access/draft.c */
StatementRunner run_show_access;                           /* access/show.c */
StatementRunner run_backup, run_restore;                   /* backup/ */

/* create.c: adds the making of a table, view or dictionary to the change, and completes its record. A refreshable view
 * waits for its time unless it `fills_at_once`. */
void create_in_change(Context *context, Change *change, Table *table, bool optional, bool fills_at_once);

/* select.c: sends rows to the client, in the statement's format. */
void answer_with_plan(Context *context, Rel *plan);
void answer_with_listing(Context *context, Listing *listing);
/* The plan of a SELECT that Stoa has written itself. */
Rel *plan_of_text(Context *context, Buffer *sql);

/* system.c: tells the mutators that the view's schedule has changed. Without any, refreshes it now if that is due. */
void hurry_view(Context *context, TableName name);

/* targets.c */
/* An operation on the named table. Fails if that is in the system's database, or is missing and not `optional`. */
Operation operation_on_table(Context *context, OperationKind kind, TableName table, bool optional);
/* The table that the statement names: with TEMPORARY, among the session's tables alone. */
TableName statement_target(Context *context, const Statement *statement);
/* Fail unless a new table or database may be given the name, should it be free. */
void check_name(Str name);
void check_new_table_name(Context *context, TableName name);
void check_new_database_name(Str name);
/* Fails for one that is built in. */
void check_database_can_change(Str database);
/* Fails for a database that must always exist. */
void check_database_can_go(Str name);

/* Any statement that is written with ON CLUSTER. */
StatementRunner run_on_cluster;
