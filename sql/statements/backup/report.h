/* What BACKUP and RESTORE share: their row in system.backups, and their answer. */
#pragma once

#include "sql/engines/system/backup_history.h"
#include "sql/statements/backup/location.h"

typedef struct {
    Context *context;
    const BackupStatement *options;
    Location location;
    const Location *base; /* NULL unless it is given */
    BackupRecord *record;
} BackupTask;

void report_run(Context *context, const Statement *statement, void work(BackupTask *task));
