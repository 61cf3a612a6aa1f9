/* A dictionary is a transient table whose parts are the loaded copy of its source.
 * Its columns are the key's, then the two ends of its range if it has one, and then the attributes. */
#pragma once

#include "sql/engines/table.h"
#include "sql/plan/rel.h"

/* What its layout means. All layouts are stored alike. */
typedef struct {
    const char *type; /* as system.dictionaries shows it */
    bool has_simple_key;
    bool has_range;
    bool has_prefixes;
    bool classifies; /* NAIVE_BAYES: it keeps every row of a key */
    bool is_direct;  /* every query sees the source as it is */
    bool takes_last; /* of the rows that match */
    u32 first_attribute;
    u32 parent; /* the HIERARCHICAL attribute, or NO_COLUMN */
} Dictionary;

/* definition.c */
static inline bool dictionary_is_stored(const CatalogTable *stored)
{
    return str_starts_with(stored->definition, STR("CREATE DICTIONARY "));
}

/* Without its parts. Fails with BAD_ARGUMENTS if there is none. */
const Table *dictionary_lookup(Context *context, TableName name);
Dictionary dictionary_of(const Table *table);
/* For table_resolve(): the columns and the key of the table that holds it. Checks the definition. */
ColumnDefinitions dictionary_columns(Context *context, const Create *create, Nodes *key);
/* NULL if it is not given. */
const Node *dictionary_option(const DictionaryClause *clause, const char *name);
/* Of an option that is written as a string or as a name; empty if it is not given. */
Str dictionary_option_text(Arena *arena, const DictionaryClause *clause, const char *name);

/* source.c */
/* Fails unless the source is one that Stoa can read. It need not exist yet. */
void dictionary_check_source(Context *context, const Table *table);
/* Empty unless the source is a table. */
TableName dictionary_source_table(Context *context, const Table *table);
/* A number that stays the same only while the source's rows do; 0 if that cannot be known. */
u64 dictionary_source_stamp(Context *context, const Table *table);
/* A result for each of the table's fields. */
Rel *dictionary_source_rows(Context *context, const Table *table);
/* As system.dictionaries shows it. */
Str dictionary_source_text(Context *context, const Table *table);
