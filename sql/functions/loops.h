/* Loops over native numbers. An operator has one loop for each layout, and its operands are converted to that layout
 * in tiles that stay in the first cache. A constant fills its tile once. */
#pragma once

#include "sql/functions/function.h"

#define TILE_ROWS 1024

/* `b` is NULL for a function of one argument. */
typedef void Loop(void *restrict out, const void *a, const void *b, size_t rows, const void *parameter);

/* Declares a Loop. */
#define LOOP(name) \
    KERNEL void name(void *restrict out, const void *a, const void *b, size_t rows, const void *parameter)

typedef struct {
    Loop *loop;
    Layout reads;  /* of both operands, unless `mixed` */
    Layout writes; /* converted to the call's result */
    bool mixed;
    Layout second_reads;
    bool swapped;          /* the second argument is `a` */
    const void *parameter; /* static or in the region */
} LoopPlan;

/* For bind(): makes the loop the kernel of a call whose one or two arguments have native layouts. */
void call_use_loop(Context *context, Call *call, LoopPlan plan);

/* Reads a flat or constant vector as `layout`. If that is not the vector's own, both must be native. */
typedef struct {
    const u8 *data;
    Layout from;
    Layout to;
    u32 width;
    bool constant;
    _Alignas(32) u8 tile[TILE_ROWS * sizeof(u64)];
} Tiles;

/* A constant may be no wider than 8 bytes. */
void tiles_start(Tiles *tiles, const Vector *vector, Layout layout);
/* `rows` is at most TILE_ROWS. The result lasts until the next call. */
const void *tiles_read(Tiles *tiles, u32 start, u32 rows);

/* Whether converting from one layout to the other keeps every bit where it is. */
bool layouts_alike(Layout a, Layout b);
/* As a C cast between native layouts. A float that the integer cannot hold gives what it does on x86. */
void numbers_convert(void *out, Layout to, const void *in, Layout from, size_t rows);
/* The least and the greatest of at least one native integer. */
void integers_range(const void *values, Layout layout, size_t rows, i128 *least, i128 *greatest);

/* A flat or constant vector, read row by row at no more cost for either. */
typedef struct {
    const void *data;
    u32 mask;
} Operand;

static inline Operand operand_of(const Vector *vector)
{
    return vector->form == VECTOR_FLAT ? (Operand){ vector->data, UINT32_MAX } : (Operand){ vector->entries->data, 0 };
}

#define OPERAND_AT(Item, operand, row) (((const Item *)(operand).data)[(row) & (operand).mask])
