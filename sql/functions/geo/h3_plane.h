/* What the H3 grid's files share.
 *
 * Positions on a face are complex numbers. Its corners are at 2, 2w and 2w^2, where w is a third of a turn, and base
 * cells are one apart. Each resolution is the one before, shrunk by the square root of 7 and turned to and fro. */
#pragma once

#include <complex.h>

#include "sql/functions/geo/h3_grid.h"

#define FACES 20
#define DIRECTIONS 6
#define DIGIT_BITS 3
#define HALF_ROOT_3 0.86602540378443864676
/* From a face's first corner towards its middle, in sixths of a turn. */
#define INWARDS 3

typedef double complex Plane;

/* Anticlockwise. */
typedef struct {
    u8 corners[3];
} Face;

/* Past the face's edges, its plane goes on over the faces that lie there. */
typedef struct {
    Face face;
    Plane at;
} Spot;

/* a + bw */
typedef struct {
    i32 a;
    i32 b;
} Lattice;

/* By sixths of a turn. */
static const Plane turns[DIRECTIONS] = { 1,  0.5 + HALF_ROOT_3 *I,  -0.5 + HALF_ROOT_3 *I,
                                         -1, -0.5 - HALF_ROOT_3 *I, 0.5 - HALF_ROOT_3 *I };

INLINE Plane turned(Plane at, int sixths)
{
    return at * turns[(sixths % DIRECTIONS + DIRECTIONS) % DIRECTIONS];
}

/* A position is the sum of the corners, each times its weight. One is negative past the edge that faces its corner. */
INLINE f64 weight_of(Plane at, u32 corner)
{
    return (1 + creal(turned(at, -2 * (int)corner))) / 3;
}

INLINE u32 digit_shift(u32 resolution)
{
    return (H3_FINEST - resolution) * DIGIT_BITS;
}

INLINE u32 digit_at(u64 cell, u32 resolution)
{
    return cell >> digit_shift(resolution) & 7;
}

/* The first that is not 0, if any. */
u32 h3_leading_digit(u64 cell);

/* On the face whose axes its digits follow. Also gives the step to the neighbour in the direction of the digit 4. */
Spot h3_spot_of_cell(u64 cell, Plane *step);
/* On the face that holds its centre. */
Spot h3_own_spot(u64 cell);

/* These need one of the two above to have been called. */
Face h3_face(u32 number);
/* The next face clockwise around the first corner. */
Face h3_face_after(Face face);
/* From a cell to the next. */
Plane h3_step(u32 resolution);
Lattice h3_nearest_point(Plane at, u32 resolution);
u64 h3_cell_beside(Spot spot, Plane offset, u32 resolution);
/* So many steps along the axes of its base cell. 0 if that leads out of the base cell, or it is a pentagon. */
u64 h3_cell_moved(u64 cell, Lattice offset);
