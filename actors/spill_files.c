#include "actors/spill_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/log.h"
#include "runtime/base/pulse.h"

static char spill_folder[PATH_MAX];

int spill_files_open_nameless(const char *folder)
{
    int file = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0 || errno != EOPNOTSUPP)
        return file;
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/spill-XXXXXX", folder);
    file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

void spill_files_create(const char *folder)
{
    snprintf(spill_folder, sizeof spill_folder, "%s", folder);
    for (u32 i = 0; i < board->job_count; i++) {
        int file = spill_files_open_nameless(folder);
        board->jobs[i].spill_file = file < 0 ? -errno : file;
    }
}

int spill_file_of(const Job *job)
{
    if (job->spill_file >= 0)
        return job->spill_file;
    errno = -job->spill_file;
    fail_errno(CANNOT_OPEN_FILE, "The query does not fit in memory, and no file for it could be made in %s",
               spill_folder);
}

void spill_file_empty(Job *job)
{
    Query *query = &job->attempt.query;
    if (!query->spilled_bytes || job->spill_file < 0)
        return;
    pulse_rest();
    if (ftruncate(job->spill_file, 0))
        log_error("cannot empty a spill file: %s", strerror(errno));
    pulse_resume();
    query->spilled_bytes = 0;
}
