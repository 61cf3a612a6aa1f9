/* The bytes of a backup: a header, the pieces, the manifest and a trailer. Handles end with their arenas. */
#pragma once

#include "storage/backup/manifest.h"
#include "storage/backup/medium.h"

typedef struct ArchiveWriter ArchiveWriter;
typedef struct Archive Archive;

ArchiveWriter *archive_begin(Arena *arena, MediumWriter *medium);
/* Where the next byte will go. */
u64 archive_written(const ArchiveWriter *writer);
void archive_add(ArchiveWriter *writer, Str bytes);
/* The checksum of what was added since the last call. */
u64 archive_end_extent(ArchiveWriter *writer);
/* Leaves it to be published. */
void archive_finish(ArchiveWriter *writer, const Manifest *manifest);

/* Checks its two ends. `name` is for messages. Here and below, damage fails with BACKUP_DAMAGED. */
Archive *archive_open(Arena *arena, MediumReader *medium, const char *name);
bool archive_has_id(const Archive *archive, BackupId id);
Manifest archive_manifest(Arena *arena, Archive *archive);

/* Reads one extent at a time, in order. The read that reaches its end fails unless all of it was sound. */
void archive_seek(Archive *archive, const Extent *extent);
void archive_read(Archive *archive, void *into, size_t size);
