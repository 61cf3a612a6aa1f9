/* Each job has a file for what does not fit in memory. The files have no names and are opened before any fork, so every
 * actor can reach them, no other user can, and the file system frees them however the server ends. */
#pragma once

#include "actors/board.h"

/* A folder that refuses them is an error only for the queries that spill. */
void spill_files_create(const char *folder);
int spill_file_of(const Job *job);
/* Nobody may be using it. */
void spill_file_empty(Job *job);
/* A new scratch file in the folder, or -1 and errno. */
int spill_files_open_nameless(const char *folder);
