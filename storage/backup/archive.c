#include "storage/backup/archive.h"

#include <stdlib.h>

#include "storage/encoding/checksum.h"

#define MAGIC "STOABKUP"
#define FORMAT_VERSION 1

typedef struct {
    char magic[8];
    u64 version;
    BackupId id;
} Header;

typedef struct {
    BackupId id;
    u64 manifest_size;
    u64 manifest_checksum;
} Trailer;

struct ArchiveWriter {
    Arena *arena;
    MediumWriter *medium;
    XXH3_state_t *hash;
    u64 written;
    BackupId id;
};

struct Archive {
    MediumReader *medium;
    const char *name;
    XXH3_state_t *hash;
    Trailer trailer;
    u64 manifest_offset;
    Extent unread;
};

static void free_hash(void *hash)
{
    XXH3_freeState(hash);
}

static XXH3_state_t *new_hash(Arena *arena)
{
    XXH3_state_t *hash = XXH3_createState();
    if (!hash)
        fail(MEMORY_LIMIT_EXCEEDED, "There is no memory for a checksum");
    arena_defer(arena, free_hash, hash);
    XXH3_64bits_reset(hash);
    return hash;
}

void archive_add(ArchiveWriter *writer, Str bytes)
{
    XXH3_64bits_update(writer->hash, bytes.data, bytes.size);
    writer->medium->append(writer->medium, bytes);
    writer->written += bytes.size;
}

u64 archive_end_extent(ArchiveWriter *writer)
{
    u64 checksum = XXH3_64bits_digest(writer->hash);
    XXH3_64bits_reset(writer->hash);
    return checksum;
}

ArchiveWriter *archive_begin(Arena *arena, MediumWriter *medium)
{
    ArchiveWriter *writer = ARENA_NEW(arena, ArchiveWriter, arena, medium, new_hash(arena));
    arc4random_buf(&writer->id, sizeof writer->id);
    Header header = { MAGIC, FORMAT_VERSION, writer->id };
    archive_add(writer, (Str){ (const char *)&header, sizeof header });
    archive_end_extent(writer);
    return writer;
}

u64 archive_written(const ArchiveWriter *writer)
{
    return writer->written;
}

void archive_finish(ArchiveWriter *writer, const Manifest *manifest)
{
    Str bytes = manifest_encode(writer->arena, manifest);
    archive_add(writer, bytes);
    Trailer trailer = { writer->id, bytes.size, archive_end_extent(writer) };
    archive_add(writer, (Str){ (const char *)&trailer, sizeof trailer });
}

static void expect(const Archive *archive, bool holds, const char *problem)
{
    if (!holds)
        fail(BACKUP_DAMAGED, "The backup %s is damaged: %s", archive->name, problem);
}

Archive *archive_open(Arena *arena, MediumReader *medium, const char *name)
{
    Archive *archive = ARENA_NEW(arena, Archive, medium, name, new_hash(arena));
    Header header;
    expect(archive, medium->size >= sizeof header + sizeof(Trailer), "it is too short");
    medium->read(medium, &header, sizeof header, 0);
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
        fail(BACKUP_DAMAGED, "%s is not a backup that Stoa made, or its start is damaged", name);
    if (header.version != FORMAT_VERSION)
        fail(BACKUP_VERSION_NOT_SUPPORTED, "The backup %s has format %lu, and this Stoa reads format %d", name,
             header.version, FORMAT_VERSION);
    u64 end = medium->size - sizeof(Trailer);
    medium->read(medium, &archive->trailer, sizeof(Trailer), end);
    expect(archive, archive_has_id(archive, header.id), "its end is missing, or does not match its start");
    expect(archive, archive->trailer.manifest_size <= end - sizeof header, "its manifest is larger than itself");
    archive->manifest_offset = end - archive->trailer.manifest_size;
    return archive;
}

bool archive_has_id(const Archive *archive, BackupId id)
{
    return memcmp(&archive->trailer.id, &id, sizeof id) == 0;
}

Manifest archive_manifest(Arena *arena, Archive *archive)
{
    Arena *scratch = arena_child(arena);
    Str bytes = { arena_alloc(scratch, archive->trailer.manifest_size), archive->trailer.manifest_size };
    archive->medium->read(archive->medium, (char *)bytes.data, bytes.size, archive->manifest_offset);
    expect(archive, checksum_of(bytes) == archive->trailer.manifest_checksum, "its manifest fails its checksum");
    Manifest manifest = manifest_decode(arena, bytes, str_format(scratch, "The backup %s", archive->name).data);
    manifest.id = archive->trailer.id;
    arena_destroy(scratch);
    return manifest;
}

void archive_seek(Archive *archive, const Extent *extent)
{
    u64 end = archive->manifest_offset;
    expect(archive, extent->key.size && extent->offset <= end && extent->key.size <= end - extent->offset,
           "a part lies outside it");
    archive->unread = *extent;
    XXH3_64bits_reset(archive->hash);
}

void archive_read(Archive *archive, void *into, size_t size)
{
    Extent *unread = &archive->unread;
    ENSURE(size <= unread->key.size);
    archive->medium->read(archive->medium, into, size, unread->offset);
    XXH3_64bits_update(archive->hash, into, size);
    unread->offset += size;
    unread->key.size -= size;
    if (!unread->key.size && XXH3_64bits_digest(archive->hash) != unread->checksum)
        fail(BACKUP_DAMAGED, "The backup %s is damaged: the part that ends at byte %lu fails its checksum",
             archive->name, unread->offset);
}
