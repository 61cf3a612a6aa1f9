#include "storage/catalog/stub.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/error.h"
#include "runtime/base/log.h"
#include "storage/catalog/folder.h"

#define FIRST_LINE "Stoa stub 1\n"
#define LARGEST_STUB (8 * KIB)

IoFile stub_create(Arena *arena, const char *data_folder, PartFileId file, const Stub *stub)
{
    IoFile created = io_create(arena, folder_part_path(arena, data_folder, file));
    Str text = str_format(arena, FIRST_LINE "%.*s\n%.*s\n%016lx\n", STR_ARG(stub->disk), STR_ARG(stub->object),
                          stub->checksum);
    io_write(created, text.data, text.size, 0);
    io_sync(created);
    io_sync_folder(folder_parts_path(arena, data_folder));
    return created;
}

void stub_add_upload(IoFile file, Str upload_id)
{
    if (io_size(file) + upload_id.size > LARGEST_STUB)
        fail(S3_ERROR, "The id of an upload has %zu bytes, which is too many", upload_id.size);
    io_write(file, upload_id.data, upload_id.size, io_size(file));
    io_sync(file);
}

Stub stub_read(Arena *arena, const char *path)
{
    Arena *scope = arena_child(arena);
    IoFile file = io_open(scope, path);
    size_t size = MIN(io_size(file), LARGEST_STUB);
    char *bytes = arena_zeroed(arena, size + 1, 1);
    io_read(file, bytes, size, 0);
    arena_destroy(scope);
    Str rest = { bytes, size };
    bool has_first_line = str_starts_with(rest, STR(FIRST_LINE));
    str_take_until(&rest, '\n');
    Stub stub = { .disk = str_take_until(&rest, '\n') };
    stub.object = str_take_until(&rest, '\n');
    Str checksum = str_take_until(&rest, '\n');
    if (!has_first_line || !stub.disk.size || !stub.object.size || checksum.size != 2 * sizeof stub.checksum)
        fail(CORRUPTED_DATA, "%s should name an object, but is damaged", path);
    stub.checksum = strtoull(checksum.data, NULL, 16);
    stub.upload_id = rest;
    return stub;
}

static const char *dropped_path(Arena *arena, const char *data_folder)
{
    return str_format(arena, "%s/dropped", data_folder).data;
}

bool stub_drop(Arena *arena, const char *data_folder, const char *path, int descriptor)
{
    char start[sizeof FIRST_LINE] = "";
    struct stat status;
    if (fstat(descriptor, &status) != 0 || (u64)status.st_size > LARGEST_STUB ||
        pread(descriptor, start, sizeof start - 1, 0) < 0 || strcmp(start, FIRST_LINE) != 0)
        return false;
    const char *folder = dropped_path(arena, data_folder);
    if ((mkdir(folder, S_IRWXU) != 0 && errno != EEXIST) ||
        rename(path, str_format(arena, "%s%s", folder, strrchr(path, '/')).data) != 0)
        log_error("Cannot move %s to %s: %s", path, folder, strerror(errno));
    return true;
}

StubPaths stubs_list_dropped(Arena *arena, const char *data_folder)
{
    const char *folder = dropped_path(arena, data_folder);
    PartFileIds files = access(folder, F_OK) == 0 ? folder_list_files(arena, folder) : (PartFileIds){ 0 };
    StubPaths paths = { 0 };
    FOR_EACH (file, files)
        LIST_ADD(arena, &paths,
                 str_format(arena, "%s%s", folder, strrchr(folder_part_path(arena, data_folder, *file), '/')).data);
    return paths;
}
