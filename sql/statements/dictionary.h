/* What statements need to define dictionaries, and to keep what those read. */
#pragma once

#include "sql/engines/table.h"

/* The text that the catalog keeps. */
Str dictionary_write_definition(Context *context, const Create *create);
/* Fails on all that Stoa could not honour later. */
void dictionary_check(Context *context, const Table *table);
/* A Visitor's `node`, whose data is a Context: has a call of dictGet or its kin name its dictionary's database. */
void dictionary_qualify_call(void *data, const Node *node);
/* Has `definition`, the table's own tree, use the names that `follow` gives for a dictionary's source table, and for
 * the tables of dictGet and its kin. It is going to `new_database`. */
void dictionary_follow_names(Context *context, const Table *table, Statement *definition, Str new_database,
                             TableName follow(const void *data, TableName name), const void *data);
/* Merges apply a TTL, and cannot load a dictionary. */
void refuse_lookups_in_ttl(const Table *table);

/* Fails with HAVE_DEPENDENT_OBJECTS if a dictionary reads the table, or a table shows the dictionary. With an empty
 * name, the same for all of the database's tables. It passes over dependents that `is_going`, which may be NULL. */
void refuse_if_needed(Context *context, TableName name, bool is_going(const void *data, TableName name),
                      const void *data);
