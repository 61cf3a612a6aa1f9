/* One piece on its way here. A file grows in the folder `fetching`, named by its digest, so that whoever wants it next,
 * from any replica and after any crash, goes on from where it stopped. */
#pragma once

#include "actors/replicator/replica.h"

typedef struct Download Download;

/* It ends with the arena, and leaves its file. */
Download *download_open(Arena *arena, const char *data_folder, const Want *want);
/* Hashes some more of what an earlier try left. False once there is no more, and only then can bytes be added. */
bool download_resume(Download *download);
u64 download_size(const Download *download);
/* Whether an earlier try left any of it. */
bool download_was_resumed(const Download *download);
void download_add(Download *download, Str bytes);
/* For one that has all its bytes. If they do not match its digest, they are thrown away. */
bool download_verify(Download *download);
/* Makes it durable, and gives its file to the job's transaction. The result points into the download. */
PartPiece download_finish(Download *download, Context *context);

/* Deletes every file in the folder. */
void downloads_clear(Arena *scratch, const char *data_folder);
