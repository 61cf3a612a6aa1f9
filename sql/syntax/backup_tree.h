/* The tree of BACKUP and RESTORE. */
#pragma once

#include "sql/syntax/ast.h"

typedef LIST(PartitionName) PartitionNames;

/* TABLE t, DATABASE d or ALL. */
typedef struct {
    enum { ELEMENT_TABLE, ELEMENT_DATABASE, ELEMENT_ALL } kind;
    TableName name;
    TableName new_name; /* AS; the same as `name` without it */
    PartitionNames partitions;
    Names except_databases;
    LIST(TableName) except_tables;
} BackupElement;

typedef enum { CREATE_IF_MISSING, CREATE_ALWAYS, CREATE_NEVER, CREATE_OR_REPLACE } CreationMode;

struct BackupStatement {
    LIST(BackupElement) elements;
    const Node *location; /* a call */

    /* Its own SETTINGS. The query's are in the statement. */
    const Node *base_backup;
    Str id;
    bool structure_only;
    bool check_parts;
    bool allow_non_empty_tables;
    bool allow_different_table_def;
    bool verify_only;
    CreationMode create_table, create_database, create_function, create_access;
};
