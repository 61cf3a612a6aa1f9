/* Lets one server or one `stoa local` at a time change a data folder, or any number read it. */
#pragma once

#include "runtime/base/arena.h"

/* Creates a folder that only this user can enter, with its parents, unless it exists. Returns its absolute path. */
const char *data_folder_make(Arena *arena, const char *path);
/* Fails if the folder is in use. The lock lasts until the arena ends and every process forked meanwhile has exited. */
void data_folder_lock(Arena *arena, const char *folder);
/* Keeps writers out in the same way, and changes nothing. Returns -1 if the folder has never been locked. */
int data_folder_lock_to_read(Arena *arena, const char *folder);
/* As data_folder_lock(), for a process that has that result. */
void data_folder_lock_to_write(Arena *arena, const char *folder, int reading_lock);
/* Where folders and files go that end with their process. */
const char *data_folder_temporary_parent(void);
/* Deletes it with all that it holds, as far as it can. */
void data_folder_remove(const char *folder);
/* Gives the folder the id that serverUUID() shows, unless it has one or the disk refuses. */
void data_folder_identify(Arena *arena, const char *folder);
