/* The layout of a data folder: `catalog.sqlite`, `reserve`, every part file in `parts/`, and perhaps `dropped/`.
 *
 * Anyone may create and sync a part file under their own transaction's id. The catalog's writer syncs `parts/`
 * before it commits them, and it alone deletes them. */
#pragma once

#include "storage/catalog/catalog.h"

const char *folder_catalog_path(Arena *arena, const char *data_folder);
const char *folder_parts_path(Arena *arena, const char *data_folder);
const char *folder_part_path(Arena *arena, const char *data_folder, PartFileId file);

typedef LIST(PartFileId) PartFileIds;

/* The part files that exist, committed or not. Files with other names are left out. */
PartFileIds folder_list_parts(Arena *arena, const char *data_folder);
/* The same in any folder. */
PartFileIds folder_list_files(Arena *arena, const char *path);

/* Creates the data folder and `parts/` where they are missing, for their owner alone. */
void folder_create(Arena *arena, const char *data_folder);
/* Creates `view`, a data folder with a copy of the catalog and links to the part files. Whatever is then done there,
 * recovery included, leaves `data_folder` as it is. If that does not exist, the view is empty. */
void folder_make_view(Arena *arena, const char *data_folder, const char *view);
/* A file that cannot be deleted is logged, and left for the next cold start. */
void folder_delete_part(Arena *arena, const char *data_folder, PartFileId file);
/* Writes the catalog's log over itself, so that the next sync covers all of it. After a failed sync the kernel shows
 * bytes that it will never write, and a hole in the log would take every later commit with it. */
void folder_rewrite_log(Arena *arena, const char *data_folder);
