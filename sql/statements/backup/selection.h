/* What a BACKUP takes from the server, or a RESTORE from a backup, and under which names. */
#pragma once

#include "sql/engines/table.h"
#include "sql/syntax/backup_tree.h"
#include "storage/backup/manifest.h"

/* What the tables of `system` stand for. These are stored. */
enum { CLASS_USERS = 1, CLASS_ROLES = 2, CLASS_PROFILES = 4, CLASS_FUNCTIONS = 8 };
#define ACCESS_CLASSES (CLASS_USERS | CLASS_ROLES | CLASS_PROFILES)

typedef struct {
    CatalogTable source;
    TableName new_name;
    bool is_whole;
    PartitionNames partitions; /* unless it is whole */
} ChosenTable;

typedef struct {
    NamedTexts databases; /* by their new names */
    LIST(ChosenTable) tables;
    u64 classes;
    LIST(BackupElement) elements; /* whose names all have databases */
} Selection;

/* Looks only at names, and checks that the user may read what is chosen. */
Selection selection_make(Context *context, const Statement *statement, const BackupContents *all);
/* The table under its new name, with the chosen parts, and reading the others by their new names. */
Table *selection_resolve(Context *context, const Selection *selection, const ChosenTable *chosen);
