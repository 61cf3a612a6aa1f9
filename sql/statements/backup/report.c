#include "sql/statements/backup/report.h"

#include "sql/statements/kinds.h"
#include "sql/syntax/backup_tree.h"

typedef struct {
    BackupTask task;
    void (*work)(BackupTask *task);
} Run;

static void run_work(void *data)
{
    Run *run = data;
    run->work(&run->task);
}

void report_run(Context *context, const Statement *statement, void work(BackupTask *task))
{
    const BackupStatement *options = statement->backup;
    Run run = { { context, options, location_of(context, options->location, NULL) }, work };
    Location base = options->base_backup ? location_of(context, options->base_backup, &run.task.location)
                                         : (Location){ .text = STR("") };
    run.task.base = options->base_backup ? &base : NULL;
    Str id = options->id.size ? options->id : context->query->id;
    BackupRecord *record = run.task.record =
        backup_history_begin(context, statement->kind == STATEMENT_RESTORE, id, run.task.location.text, base.text);
    Error error;
    bool succeeded = guard(run_work, &run, &error);
    BackupStatus status = backup_history_end(record, succeeded ? NULL : &error);
    if (!succeeded)
        fail_with(&error);
    Listing answer = listing_start(context, "id String, status " BACKUP_STATUS_TYPE);
    listing_add_str(&answer, id);
    listing_add_integer(&answer, status);
    answer_with_listing(context, &answer);
}
