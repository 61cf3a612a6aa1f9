/* The latest backups and restores since the server started, in memory that all its processes share. */
#pragma once

#include "sql/host.h"

typedef enum {
    CREATING_BACKUP,
    BACKUP_CREATED,
    BACKUP_FAILED,
    RESTORING,
    RESTORED,
    RESTORE_FAILED,
    BACKUP_CANCELLED,
    RESTORE_CANCELLED,
} BackupStatus;

#define BACKUP_STATUS_TYPE                                                                                     \
    "Enum8('CREATING_BACKUP' = 0, 'BACKUP_CREATED' = 1, 'BACKUP_FAILED' = 2, 'RESTORING' = 3, 'RESTORED' = 4," \
    " 'RESTORE_FAILED' = 5, 'BACKUP_CANCELLED' = 6, 'RESTORE_CANCELLED' = 7)"

/* Only its statement writes to it. */
typedef struct {
    _Atomic u64 serial; /* from 1; 0 while it is being filled in */
    _Atomic BackupStatus status;
    char id[256];
    char query_id[256];
    char name[512];
    char base_name[512];
    u64 start_ns, end_ns; /* since 1970 */
    Error error;

    _Atomic u64 pieces, bytes;               /* all that it covers */
    _Atomic u64 copied_pieces, copied_bytes; /* what was written to the backup, or read from it */
} BackupRecord;

/* Call it before forking. */
BackupHistory *backup_history_create(void);
BackupRecord *backup_history_begin(Context *context, bool restores, Str id, Str name, Str base_name);
/* `error` is NULL after success. */
BackupStatus backup_history_end(BackupRecord *record, const Error *error);
