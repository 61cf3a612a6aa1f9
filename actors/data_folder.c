#include "actors/data_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/job.h"
#include "runtime/base/error.h"
#include "runtime/base/log.h"
#include "runtime/base/str.h"
#include "runtime/io/io.h"
#include "sql/functions/server.h"

static void make_folder(Arena *arena, Str path)
{
    const char *slash = memrchr(path.data, '/', path.size);
    Str parent = slash ? str_copy(arena, str_slice(path, 0, MAX(slash - path.data, 1))) : STR(".");
    int status = mkdir(path.data, S_IRWXU);
    if (status && errno == ENOENT && parent.size < path.size) {
        make_folder(arena, parent);
        status = mkdir(path.data, S_IRWXU);
    }
    if (status == 0)
        io_sync_folder(parent.data);
    else if (errno != EEXIST)
        fail_errno(CANNOT_OPEN_FILE, "Cannot create the folder %s", path.data);
}

const char *data_folder_make(Arena *arena, const char *path)
{
    make_folder(arena, str_of(path));
    char absolute[PATH_MAX];
    if (!realpath(path, absolute))
        fail_errno(CANNOT_OPEN_FILE, "Cannot find the folder %s", path);
    return str_copy(arena, str_of(absolute)).data;
}

static int open_lock(Arena *arena, const char *folder, int flags)
{
    const char *path = str_format(arena, "%s/lock", folder).data;
    int file = open(path, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0)
        arena_defer_close(arena, file);
    else if (errno != ENOENT || flags & O_CREAT)
        fail_errno(CANNOT_OPEN_FILE, "Cannot open %s", path);
    return file;
}

/* A record lock belongs to this process alone, and says that the folder has a living owner. */
static void lock_for_process(int file, const char *folder, short kind)
{
    struct flock owner = { .l_type = kind };
    if (fcntl(file, F_SETLK, &owner) == 0)
        return;
    if (errno != EAGAIN && errno != EACCES)
        fail_errno(CANNOT_OPEN_FILE, "Cannot lock %s", folder);
    fcntl(file, F_GETLK, &owner);
    fail(CANNOT_OPEN_FILE, "The folder %s is in use by process %d", folder, owner.l_pid);
}

/* Children inherit this one, so it waits out the actors of an owner that was killed a moment ago. */
static void lock_for_family(int file, const char *folder, int kind)
{
    if (flock(file, kind))
        fail_errno(CANNOT_OPEN_FILE, "Cannot lock %s", folder);
}

int data_folder_lock_to_read(Arena *arena, const char *folder)
{
    int file = open_lock(arena, folder, O_RDONLY);
    if (file >= 0) {
        lock_for_process(file, folder, F_RDLCK);
        lock_for_family(file, folder, LOCK_SH);
    }
    return file;
}

void data_folder_lock_to_write(Arena *arena, const char *folder, int reading_lock)
{
    int file = open_lock(arena, folder, O_RDWR | O_CREAT);
    lock_for_process(file, folder, F_WRLCK);
    lock_for_family(reading_lock < 0 ? file : reading_lock, folder, LOCK_EX);
}

void data_folder_lock(Arena *arena, const char *folder)
{
    data_folder_lock_to_write(arena, folder, -1);
}

const char *data_folder_temporary_parent(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

void data_folder_identify(Arena *arena, const char *folder)
{
    const char *path = str_format(arena, "%s/" SERVER_UUID_FILE, folder).data;
    Str id = random_query_id(arena);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size == (off_t)id.size)
        return;
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0 || write(file, id.data, id.size) != (ssize_t)id.size)
        log_error("cannot write %s", path);
    if (file >= 0)
        close(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    remove(path);
    return 0;
}

void data_folder_remove(const char *folder)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
