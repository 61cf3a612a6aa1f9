/* The bits of a QBit's elements. */
#pragma once

#include "sql/functions/arguments.h"

/* tupleElement() of a QBit: a plane of bits, counting from 1. */
void bind_bit_plane(Context *context, Call *call);
/* An array of what the highest `bits` of each element stand for. */
const Expr *expr_coarse_elements(Context *context, const Expr *qbits, u32 bits);
