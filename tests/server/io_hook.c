/* Linked into `stoa-hooked`: records what all of a server's processes do to the disk, and fails the step that
 * io_hook.py asks for. $STOA_HOOK_FOLDER holds the two files through which they talk. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/base/error.h"
#include "runtime/io/hook.h"

/* The file `orders`. */
typedef struct {
    _Atomic i64 steps_left; /* the step that takes it to 0 is the one */
    i64 error_number;       /* 0 kills the process instead */
    i64 tears;
} Orders;

/* In the file `trace`, each followed by its path and bytes. */
typedef struct {
    u64 action;
    u64 has_failed;
    u64 offset;
    u64 path_size;
    u64 byte_count;
} Record;

static Orders *orders;
static int trace;

static void record(const IoStep *step, bool has_failed, size_t byte_count)
{
    Record header = { step->action, has_failed, step->offset, strlen(step->path), byte_count };
    struct iovec pieces[] = { { &header, sizeof header },
                              { (void *)step->path, header.path_size },
                              { (void *)step->bytes.data, byte_count } };
    ENSURE(writev(trace, pieces, COUNT_OF(pieces)) > 0);
}

static IoFault obey(const IoStep *step)
{
    bool is_the_one = --orders->steps_left == 0;
    if (is_the_one && !orders->error_number)
        raise(SIGKILL);
    IoFault fault = { 0 };
    if (is_the_one)
        fault = (IoFault){ (int)orders->error_number, orders->tears ? step->bytes.size / 2 : 0 };
    if (step->action != IO_OPEN && step->action != IO_READ)
        record(step, is_the_one, is_the_one ? fault.bytes_done : step->bytes.size);
    return fault;
}

static int open_shared(const char *name, int flags)
{
    const char *folder = getenv("STOA_HOOK_FOLDER");
    ENSURE(folder);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int file = open(path, flags);
    ENSURE(file >= 0);
    return file;
}

__attribute__((constructor)) static void install(void)
{
    orders = mmap(NULL, sizeof *orders, PROT_READ | PROT_WRITE, MAP_SHARED, open_shared("orders", O_RDWR), 0);
    ENSURE(orders != MAP_FAILED);
    trace = open_shared("trace", O_WRONLY | O_APPEND);
    io_set_hook(obey);
}
