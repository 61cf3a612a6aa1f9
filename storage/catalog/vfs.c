#include "storage/catalog/vfs.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>

#include "runtime/base/error.h"
#include "runtime/base/pulse.h"
#include "runtime/io/hook.h"
#include "runtime/io/io.h"

/* Follows SQLite's own record of an open file. */
typedef struct {
    const sqlite3_io_methods *plain;
    sqlite3_io_methods methods;
    const char *path; /* SQLite keeps it until the file is closed */
    bool may_be_new;  /* and its folder has not been synced since */
} Wrapping;

static sqlite3_vfs *plain_vfs;

static size_t wrapping_offset(void)
{
    return ROUND_UP((size_t)plain_vfs->szOsFile, _Alignof(Wrapping));
}

static Wrapping *wrapping_of(sqlite3_file *file)
{
    return (Wrapping *)((char *)file + wrapping_offset());
}

static int read_file(sqlite3_file *file, void *into, int size, sqlite3_int64 offset)
{
    const Wrapping *wrapping = wrapping_of(file);
    pulse_beat();
    if (!io_hook_allows(IO_READ, wrapping->path))
        return SQLITE_IOERR_READ;
    return wrapping->plain->xRead(file, into, size, offset);
}

static int write_file(sqlite3_file *file, const void *from, int size, sqlite3_int64 offset)
{
    const Wrapping *wrapping = wrapping_of(file);
    pulse_beat();
    IoFault fault = io_ask_hook((IoStep){ IO_WRITE, wrapping->path, offset, { from, size } });
    if (!fault.error_number)
        return wrapping->plain->xWrite(file, from, size, offset);
    if (fault.bytes_done)
        wrapping->plain->xWrite(file, from, (int)fault.bytes_done, offset);
    return fault.error_number == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    const Wrapping *wrapping = wrapping_of(file);
    if (io_ask_hook((IoStep){ IO_RESIZE, wrapping->path, size }).error_number)
        return SQLITE_IOERR_TRUNCATE;
    return wrapping->plain->xTruncate(file, size);
}

static void sync_parent(void *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", (const char *)path);
    io_sync_folder(dirname(copy));
}

static int sync_folder_of(const char *path)
{
    Error error;
    return guard(sync_parent, (void *)path, &error) ? SQLITE_OK : SQLITE_IOERR_DIR_FSYNC;
}

static int sync_file(sqlite3_file *file, int flags)
{
    Wrapping *wrapping = wrapping_of(file);
    pulse_rest();
    if (!io_hook_allows(IO_SYNC, wrapping->path) || wrapping->plain->xSync(file, flags) != SQLITE_OK)
        panic("cannot sync %s: %s", wrapping->path, strerror(errno));
    pulse_resume();
    int result = wrapping->may_be_new ? sync_folder_of(wrapping->path) : SQLITE_OK;
    wrapping->may_be_new = result != SQLITE_OK;
    return result;
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags, int *opened_flags)
{
    bool creates = flags & SQLITE_OPEN_CREATE;
    file->pMethods = NULL;
    if (path && !io_hook_allows(creates ? IO_CREATE : IO_OPEN, path))
        return errno == ENOSPC ? SQLITE_FULL : SQLITE_CANTOPEN;
    int result = plain_vfs->xOpen(plain_vfs, path, file, flags, opened_flags);
    if (result != SQLITE_OK || !path)
        return result;
    Wrapping *wrapping = wrapping_of(file);
    *wrapping = (Wrapping){ file->pMethods, *file->pMethods, path, creates };
    wrapping->methods.xRead = read_file;
    wrapping->methods.xWrite = write_file;
    wrapping->methods.xTruncate = truncate_file;
    wrapping->methods.xSync = sync_file;
    file->pMethods = &wrapping->methods;
    return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *vfs, const char *path, int syncs_folder)
{
    int result = io_hook_allows(IO_DELETE, path) ? plain_vfs->xDelete(plain_vfs, path, false) : SQLITE_IOERR_DELETE;
    return result == SQLITE_OK && syncs_folder ? sync_folder_of(path) : result;
}

static int await_lock(sqlite3_vfs *vfs, int microseconds)
{
    pulse_beat();
    return plain_vfs->xSleep(plain_vfs, microseconds);
}

const char *catalog_vfs(void)
{
    static sqlite3_vfs vfs;
    if (!plain_vfs) {
        plain_vfs = sqlite3_vfs_find(NULL);
        ENSURE(plain_vfs);
        vfs = *plain_vfs;
        vfs.zName = "stoa";
        vfs.szOsFile = (int)(wrapping_offset() + sizeof(Wrapping));
        vfs.xOpen = open_file;
        vfs.xDelete = delete_file;
        vfs.xSleep = await_lock;
        ENSURE(sqlite3_vfs_register(&vfs, false) == SQLITE_OK);
    }
    return vfs.zName;
}
