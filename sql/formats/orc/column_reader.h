/* Decodes one column of one stripe, with its descendants, from the first row on. */
#pragma once

#include "sql/formats/orc/schema.h"

typedef struct OrcReader OrcReader;

/* It ends with `arena`, and so do the dictionaries of its vectors. */
OrcReader *orc_reader_open(Arena *arena, OrcSource *source, const OrcLayout *layout, const OrcNode *node);
/* The next rows. They have the node's type, but times that lie too far off for nanoseconds have a smaller scale. */
const Vector *orc_reader_read(OrcReader *reader, Arena *arena, u32 rows);
