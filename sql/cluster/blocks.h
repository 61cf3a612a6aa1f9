/* A shard's answer: pieces, each after its size as a u64. The first spells out how the columns lie in memory. Each
 * other has a u32 of rows and then the columns as in Native, with neither names nor types. */
#pragma once

#include "sql/formats/format.h"

/* No SQL can name it. */
extern const Format shard_format;

typedef struct {
    Str layouts;
    LIST(const Type *) types;
} ShardColumns;

/* In the region. */
ShardColumns shard_columns(Context *context, Fields fields);
/* Takes the next piece off the front, if all of it is there. */
bool shard_take_piece(Str *bytes, Str *piece);
/* The block is a view of the piece. */
Block shard_decode(Arena *arena, const ShardColumns *columns, Str piece);
