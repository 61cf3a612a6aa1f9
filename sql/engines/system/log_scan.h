/* Scans a log. Executors unpack its records into blocks, and work out the columns that are wanted from their fields. */
#pragma once

#include "sql/monitor.h"
#include "sql/plan/relation.h"

typedef struct {
    LogKind kind;
    const char *fields; /* of a record, as a structure: its numbers, then its texts */
    /* SQL over the fields for each of the table's columns. NULL is the field that has the column's name. */
    const char *const *formulas;
    /* Whether the query may see a record with these texts. Called by executors. */
    bool (*shows)(const Context *context, const Str *texts);
} LogTable;

/* `rights` are those that the table was opened with. */
Source *log_scan(Context *context, const LogTable *table, const Rights *rights, const Relation *relation,
                 const ScanRequest *request);
