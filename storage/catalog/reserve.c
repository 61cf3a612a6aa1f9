#include "storage/catalog/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/error.h"
#include "runtime/base/str.h"

/* Enough for a full log, and for the database to take in all that it holds. */
#define RESERVE_BYTES (2 * MIB)
#define STEP_BYTES (256 * KIB)

Reserve reserve_of(Arena *arena, const char *data_folder)
{
    return (Reserve){ str_format(arena, "%s/reserve", data_folder).data };
}

/* Returns errno's value, or 0. */
static int extend(int file)
{
    struct stat status;
    if (fstat(file, &status))
        return errno;
    int cause = 0;
    for (u64 size = status.st_size / STEP_BYTES * STEP_BYTES; !cause && size < RESERVE_BYTES; size += STEP_BYTES)
        cause = posix_fallocate(file, (off_t)size, STEP_BYTES);
    return cause;
}

void reserve_fill(Reserve *reserve)
{
    if (!reserve->path)
        return;
    int file = open(reserve->path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    int cause = file < 0 ? errno : extend(file);
    if (file >= 0)
        close(file);
    reserve->is_short = cause == ENOSPC || cause == EDQUOT;
}

void reserve_spend_on(Reserve *reserve, void body(void *), void *context)
{
    Error error;
    if (guard(body, context, &error))
        return;
    if (error.code != NOT_ENOUGH_SPACE || !reserve->path)
        fail_with(&error);
    reserve->is_short = true;
    int file = open(reserve->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    /* Some file systems hand out freed blocks only once their release is on the disk. */
    if (file >= 0) {
        fsync(file);
        close(file);
    }
    body(context);
}
