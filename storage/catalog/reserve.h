/* The file `reserve` holds a little of the disk, so that the catalog can still commit a DROP when the rest is full. */
#pragma once

#include "runtime/base/arena.h"

typedef struct {
    const char *path; /* NULL for a folder that keeps none */
    bool is_short;    /* the disk has had no room for all of it */
} Reserve;

Reserve reserve_of(Arena *arena, const char *data_folder);
/* Takes as much of it as the disk has room for. Never fails. */
void reserve_fill(Reserve *reserve);
/* Runs body(context). If that fails for lack of space, gives up the reserve and runs it once more. */
void reserve_spend_on(Reserve *reserve, void body(void *), void *context);
