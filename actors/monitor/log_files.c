#include "actors/monitor/log_files.h"

#include <errno.h>
#include <fcntl.h>
#include <lz4.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/monitor/journal.h"
#include "runtime/io/io.h"
#include "storage/encoding/checksum.h"

#define LARGEST_FILE (16 * MIB)
#define CHUNK_MARK "StoaLog1"

typedef struct {
    char mark[8];
    u64 checksum; /* of the rest of the header, and the bytes after it */
    LogPlace place;
    u32 size;
    u32 plain_size;
} ChunkHeader;

static const char *path_of(Arena *arena, const char *data_folder, LogKind kind, const char *suffix)
{
    return str_format(arena, "%s/logs/%s%s", data_folder, kind == LOG_OF_QUERIES ? "query_log" : "part_log", suffix)
        .data;
}

static u64 checksum_of_chunk(const char *chunk, u32 size)
{
    size_t skipped = offsetof(ChunkHeader, place);
    return checksum_of((Str){ chunk + skipped, sizeof(ChunkHeader) - skipped + size });
}

static Str make_chunk(Arena *arena, LogPlace place, Str records)
{
    int room = LZ4_compressBound((int)records.size);
    char *chunk = arena_alloc(arena, sizeof(ChunkHeader) + room);
    ChunkHeader *header = (ChunkHeader *)chunk;
    int size = LZ4_compress_default(records.data, chunk + sizeof *header, (int)records.size, room);
    *header = (ChunkHeader){ CHUNK_MARK, 0, place, size, records.size };
    header->checksum = checksum_of_chunk(chunk, size);
    return (Str){ chunk, sizeof *header + size };
}

void log_files_append(Arena *arena, const char *data_folder, LogKind kind, LogPlace place, Str records)
{
    Str chunk = make_chunk(arena, place, records);
    const char *path = path_of(arena, data_folder, kind, "");
    struct stat status;
    if (stat(path, &status))
        mkdir(str_format(arena, "%s/logs", data_folder).data, S_IRWXU);
    else if (status.st_size + chunk.size > LARGEST_FILE && rename(path, path_of(arena, data_folder, kind, ".old")))
        fail_errno(CANNOT_OPEN_FILE, "Cannot rename %s", path);
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot open %s", path);
    arena_defer_close(arena, file);
    errno = ENOSPC; /* which is why a write falls short */
    if (write(file, chunk.data, chunk.size) != (ssize_t)chunk.size)
        fail_errno(CANNOT_WRITE_TO_FILE_DESCRIPTOR, "Cannot write to %s", path);
}

/* Its descriptor is negative if there is no such file. */
static IoFile open_if_there(Arena *arena, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 && errno != ENOENT && errno != ENOTDIR)
        fail_errno(CANNOT_OPEN_FILE, "Cannot open %s", path);
    if (file >= 0)
        arena_defer_close(arena, file);
    return (IoFile){ file, path };
}

static bool is_same_file(IoFile a, IoFile b)
{
    struct stat first, second;
    return !fstat(a.descriptor, &first) && !fstat(b.descriptor, &second) && first.st_ino == second.st_ino;
}

static Str read_whole(Arena *arena, IoFile file)
{
    if (file.descriptor < 0)
        return STR("");
    u64 size = io_size(file);
    size = MIN(size, LARGEST_FILE);
    char *bytes = arena_alloc(arena, size);
    io_read(file, bytes, size, 0);
    return (Str){ bytes, size };
}

/* Takes the next sound chunk off the front, and whatever came before it. */
static bool take_chunk(Str *rest, ChunkHeader *header, LogChunk *chunk)
{
    const char *end = rest->data + rest->size;
    for (const char *at = rest->data; (at = memmem(at, end - at, CHUNK_MARK, sizeof header->mark)); at++) {
        if ((size_t)(end - at) < sizeof *header)
            break;
        memcpy(header, at, sizeof *header);
        const char *bytes = at + sizeof *header;
        if (header->size > (size_t)(end - bytes) || header->plain_size > JOURNAL_RING_SIZE ||
            header->checksum != checksum_of_chunk(at, header->size))
            continue;
        *chunk = (LogChunk){ { bytes, header->size }, header->plain_size };
        *rest = (Str){ bytes + header->size, end - bytes - header->size };
        return true;
    }
    return false;
}

LogChunks log_files_read(Context *context, LogKind kind, LogPlace end)
{
    Arena *arena = context->shared;
    const char *data_folder = context->host->data_folder;
    /* In this order, a renaming in between gives one file twice, and never leaves the newer one out. */
    IoFile newer = open_if_there(context->arena, path_of(arena, data_folder, kind, ""));
    IoFile older = open_if_there(context->arena, path_of(arena, data_folder, kind, ".old"));
    Str files[] = { is_same_file(older, newer) ? STR("") : read_whole(arena, older), read_whole(arena, newer) };
    LogChunks chunks = { 0 };
    LogPlace last = { 0 };
    ChunkHeader header;
    LogChunk chunk;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        while (take_chunk(&files[i], &header, &chunk)) {
            if (header.place.run == end.run && header.place.position >= end.position)
                break;
            /* After a logger's death, the next one may write the same records again, with more after them. */
            chunks.count -= chunks.count && memcmp(&header.place, &last, sizeof last) == 0;
            LIST_ADD(arena, &chunks, chunk);
            last = header.place;
        }
    }
    return chunks;
}
