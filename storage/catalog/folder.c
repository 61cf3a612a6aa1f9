#include "storage/catalog/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/error.h"
#include "runtime/base/log.h"
#include "runtime/io/hook.h"
#include "runtime/io/io.h"
#include "storage/catalog/stub.h"

#define PART_FILE_NAME "%lx-%lx.part"
#define COPY_BYTES (256 * KIB)

const char *folder_catalog_path(Arena *arena, const char *data_folder)
{
    return str_format(arena, "%s/catalog.sqlite", data_folder).data;
}

const char *folder_parts_path(Arena *arena, const char *data_folder)
{
    return str_format(arena, "%s/parts", data_folder).data;
}

const char *folder_part_path(Arena *arena, const char *data_folder, PartFileId file)
{
    return str_format(arena, "%s/parts/" PART_FILE_NAME, data_folder, file.transaction, file.number).data;
}

static bool parse_part_file_name(const char *name, PartFileId *file)
{
    char *end;
    file->transaction = strtoull(name, &end, 16);
    if (*end != '-')
        return false;
    file->number = strtoull(end + 1, NULL, 16);
    char expected[64];
    snprintf(expected, sizeof expected, PART_FILE_NAME, file->transaction, file->number);
    return strcmp(name, expected) == 0;
}

static void close_listing(void *listing)
{
    closedir(listing);
}

PartFileIds folder_list_files(Arena *arena, const char *path)
{
    Arena *scope = arena_child(arena);
    DIR *listing = opendir(path);
    if (!listing)
        fail_errno(CANNOT_OPEN_FILE, "Cannot list %s", path);
    arena_defer(scope, close_listing, listing);

    PartFileIds files = { 0 };
    for (struct dirent *entry; (errno = 0, entry = readdir(listing));) {
        PartFileId file;
        if (parse_part_file_name(entry->d_name, &file))
            LIST_ADD(arena, &files, file);
    }
    if (errno)
        fail_errno(CANNOT_READ_FROM_FILE_DESCRIPTOR, "Cannot list %s", path);
    arena_destroy(scope);
    return files;
}

PartFileIds folder_list_parts(Arena *arena, const char *data_folder)
{
    return folder_list_files(arena, folder_parts_path(arena, data_folder));
}

static void create_folder(const char *path)
{
    if ((!io_hook_allows(IO_MAKE_FOLDER, path) || mkdir(path, S_IRWXU) != 0) && errno != EEXIST)
        fail_errno(CANNOT_OPEN_FILE, "Cannot create the folder %s", path);
}

void folder_create(Arena *arena, const char *data_folder)
{
    create_folder(data_folder);
    create_folder(folder_parts_path(arena, data_folder));
}

static void copy_bytes(Arena *arena, IoFile from, IoFile to)
{
    char *buffer = arena_alloc(arena, COPY_BYTES);
    for (u64 offset = 0, size = io_size(from); offset < size; offset += COPY_BYTES) {
        io_read(from, buffer, MIN(COPY_BYTES, size - offset), offset);
        io_write(to, buffer, MIN(COPY_BYTES, size - offset), offset);
    }
}

static void copy_if_present(Arena *arena, const char *from, const char *to)
{
    if (access(from, F_OK) != 0 && errno == ENOENT)
        return;
    IoFile source = io_open(arena, from);
    copy_bytes(arena, source, io_create(arena, to));
}

void folder_make_view(Arena *arena, const char *data_folder, const char *view)
{
    static const char *const suffixes[] = { "", "-wal", "-journal" };
    Arena *scope = arena_child(arena);
    folder_create(scope, view);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        copy_if_present(scope, str_format(scope, "%s%s", folder_catalog_path(scope, data_folder), suffixes[i]).data,
                        str_format(scope, "%s%s", folder_catalog_path(scope, view), suffixes[i]).data);
    char absolute[PATH_MAX];
    if (access(folder_parts_path(scope, data_folder), F_OK) == 0 || errno != ENOENT) {
        PartFileIds files = folder_list_parts(scope, data_folder);
        if (!realpath(data_folder, absolute))
            fail_errno(CANNOT_OPEN_FILE, "Cannot find the folder %s", data_folder);
        FOR_EACH (file, files) {
            if (symlink(folder_part_path(scope, absolute, *file), folder_part_path(scope, view, *file)))
                fail_errno(CANNOT_OPEN_FILE, "Cannot create a link in %s", view);
        }
    }
    arena_destroy(scope);
}

void folder_delete_part(Arena *arena, const char *data_folder, PartFileId file)
{
    const char *path = folder_part_path(arena, data_folder, file);
    int held = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (held >= 0 && stub_drop(arena, data_folder, path, held)) {
        close(held);
        return;
    }
    if ((!io_hook_allows(IO_DELETE, path) || unlink(path) != 0) && errno != ENOENT)
        log_error("Cannot delete %s: %s", path, strerror(errno));
    if (held < 0)
        return;
    /* Other processes may keep it open for a long time yet. A backup's hard link keeps its bytes. */
    struct stat status;
    if (fstat(held, &status) == 0 && status.st_nlink == 0 && ftruncate(held, 0) != 0)
        log_error("Cannot free the space of %s: %s", path, strerror(errno));
    close(held);
}

void folder_rewrite_log(Arena *arena, const char *data_folder)
{
    Arena *scope = arena_child(arena);
    const char *path = str_format(scope, "%s-wal", folder_catalog_path(scope, data_folder)).data;
    IoFile log = { open(path, O_RDWR | O_CLOEXEC), path };
    if (log.descriptor < 0 && errno != ENOENT)
        fail_errno(CANNOT_OPEN_FILE, "Cannot open %s", path);
    if (log.descriptor >= 0) {
        arena_defer_close(scope, log.descriptor);
        copy_bytes(scope, log, log);
    }
    arena_destroy(scope);
}
