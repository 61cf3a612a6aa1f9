/* A stub is a part file that holds only the name of an object, on another disk, that has the part's bytes.
 *
 * It is on the disk before its object is begun, and lives and dies as any part file does. But where another would be
 * deleted, it moves to `dropped/`, and stays there until its object is gone. So no object is ever forgotten. */
#pragma once

#include "runtime/io/io.h"
#include "storage/catalog/catalog.h"

typedef struct {
    Str disk;
    Str object;
    u64 checksum;  /* of all the object's bytes */
    Str upload_id; /* empty unless it is written in parts */
} Stub;

/* Both return once it is durable. The file closes with `arena`. */
IoFile stub_create(Arena *arena, const char *data_folder, PartFileId file, const Stub *stub);
void stub_add_upload(IoFile file, Str upload_id);
Stub stub_read(Arena *arena, const char *path);

/* For folder_delete_part(). False if the open file is no stub. Failures are logged, and leave it for a cold start. */
bool stub_drop(Arena *arena, const char *data_folder, const char *path, int descriptor);

typedef LIST(const char *) StubPaths;

StubPaths stubs_list_dropped(Arena *arena, const char *data_folder);
