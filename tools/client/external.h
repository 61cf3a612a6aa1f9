/* --external: a file that statements read as a table. It is loaded into a temporary one. */
#pragma once

#include "tools/client/front.h"

typedef struct {
    Str path;
    Str name;
    Str format;
    Str structure;
} ExternalFile;

/* Takes the options that follow --external and describe it. */
ExternalFile external_take(Arena *arena, Options *options);
void external_load(Front *front, const ExternalFile *file);
