/* Makes disks and storage policies of the server's options for them. */
#pragma once

#include "actors/server.h"

/* Calls blame(data, name) before it reads each option. */
Disks disk_options_read(Arena *arena, const DiskOptions *given, void blame(void *data, const char *name), void *data);
