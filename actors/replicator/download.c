#include "actors/replicator/download.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/io/io.h"
#include "sql/host.h"
#include "storage/catalog/folder.h"

#define RESUMED_AT_ONCE (4 * MIB)

struct Download {
    Arena *arena;
    Want want;
    Digester *digester;
    u64 size;       /* that has been hashed */
    u64 found_size; /* that an earlier try left */
    IoFile file;
    char *contents; /* if it has no file */
};

static const char *folder_of(Arena *arena, const char *data_folder)
{
    return str_format(arena, "%s/fetching", data_folder).data;
}

static void open_file(Download *download, const char *data_folder)
{
    const char *folder = folder_of(download->arena, data_folder);
    PieceDigest digest = download->want.digest;
    const char *path = str_format(download->arena, "%s/%016lx%016lx", folder, digest.high, digest.low).data;
    if (mkdir(folder, S_IRWXU) != 0 && errno != EEXIST)
        fail_errno(CANNOT_OPEN_FILE, "Cannot create %s", folder);
    download->file = (IoFile){ open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR), path };
    if (download->file.descriptor < 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot open %s", path);
    arena_defer_close(download->arena, download->file.descriptor);
    /* Something is always left to ask for, so that every download ends the same way. */
    download->found_size = MIN(io_size(download->file), download->want.bytes - 1);
    if (ftruncate(download->file.descriptor, (off_t)download->found_size) != 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot shorten %s", path);
}

Download *download_open(Arena *arena, const char *data_folder, const Want *want)
{
    Download *download = ARENA_NEW(arena, Download, arena, *want, digester_create(arena));
    if (want->has_file)
        open_file(download, data_folder);
    else
        download->contents = arena_alloc(arena, want->bytes);
    return download;
}

/* They are written again, so that the last sync covers them whatever became of an earlier one. */
bool download_resume(Download *download)
{
    if (download->size >= download->found_size)
        return false;
    Arena *scratch = arena_child(download->arena);
    size_t size = MIN(RESUMED_AT_ONCE, download->found_size - download->size);
    char *bytes = arena_alloc(scratch, size);
    io_read(download->file, bytes, size, download->size);
    download_add(download, (Str){ bytes, size });
    arena_destroy(scratch);
    return true;
}

u64 download_size(const Download *download)
{
    return download->size;
}

bool download_was_resumed(const Download *download)
{
    return download->found_size;
}

void download_add(Download *download, Str bytes)
{
    if (download->contents) {
        memcpy(download->contents + download->size, bytes.data, bytes.size);
    } else {
        io_write(download->file, bytes.data, bytes.size, download->size);
        io_write_behind(download->file, download->size, bytes.size);
    }
    digester_add(download->digester, bytes);
    download->size += bytes.size;
}

bool download_verify(Download *download)
{
    PieceDigest digest = digester_result(download->digester);
    bool is_sound = digests_compare(&digest, &download->want.digest) == 0;
    if (!is_sound && !download->contents)
        unlink(download->file.path);
    return is_sound;
}

PartPiece download_finish(Download *download, Context *context)
{
    PartPiece piece = { .bytes = download->size, .digest = download->want.digest };
    if (download->contents) {
        piece.contents = (Str){ download->contents, download->size };
        return piece;
    }
    io_sync(download->file);
    Query *query = context->query;
    piece.file = (PartFileId){ query->transaction, ++query->files_named };
    if (rename(download->file.path, folder_part_path(context->arena, context->host->data_folder, piece.file)) != 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot move %s among the parts", download->file.path);
    query->files_written++;
    return piece;
}

void downloads_clear(Arena *scratch, const char *data_folder)
{
    DIR *folder = opendir(folder_of(scratch, data_folder));
    if (!folder)
        return;
    for (const struct dirent *file; (file = readdir(folder));)
        if (file->d_name[0] != '.')
            unlinkat(dirfd(folder), file->d_name, 0);
    closedir(folder);
}
