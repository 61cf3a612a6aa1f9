/* Lets one process read a remote file in small steps with few requests, by keeping a few stretches of it. */
#pragma once

#include "sql/outside/web/remote_file.h"

typedef struct Windows Windows;

typedef struct {
    u64 start;
    u64 end;
} Stretch;

Windows *windows_open(Context *context, Arena *arena, const RemoteFile *file);
/* Each of these is likely to be read from its start on. They replace those given before, and `arena` must last
 * until they are replaced in turn. The first read in any fetches the starts of all, side by side. They may lie past the
 * file's end. */
void windows_expect(Windows *windows, Arena *arena, const Stretch *stretches, u32 count);
/* The range must lie within the file. */
void windows_read(Windows *windows, char *into, size_t size, u64 offset);
