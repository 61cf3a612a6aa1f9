/* A QBit as ClickHouse shows and sends it. Plane 0 has the highest bit of each element, plane 1 the next, and so on. A
 * row of a plane is a big-endian number whose bit i is element i's. */
#pragma once

#include "runtime/column/vector.h"

static inline u32 bit_plane_count(const Type *qbit)
{
    const Type *element = qbit->children[0];
    return 8 * (element->id == TYPE_BFLOAT16 ? sizeof(u16) : element->width);
}

/* Of one row. */
static inline u32 bit_plane_bytes(const Type *qbit)
{
    return CEIL_DIV(qbit->length, 8);
}

/* Writes `count` planes from `first` on, each with all its rows before the next. */
void bit_planes_write(Arena *scratch, u8 *out, const Type *qbit, const Vector *vector, u32 first, u32 count);
/* From all the planes, laid out in that way. */
const Vector *bit_planes_read(Arena *arena, const Type *qbit, const u8 *planes, u32 rows);
