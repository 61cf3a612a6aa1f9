/* Window functions of values at times. Each fills a result for every row. */
#pragma once

#include "sql/exec/window/frames.h"

/* A value shrinks e times in each `decay`, up to the time of its frame's last row. */
typedef struct {
    const f64 *values; /* NULL for ones */
    const f64 *times;
    f64 decay;
} Decaying;

void series_decayed_sums(f64 *results, const Frames *frames, Decaying series);
/* NaN for an empty frame. */
void series_decayed_maxima(Arena *arena, f64 *results, const Frames *frames, Decaying series);
/* The rise in `per` ticks since the partition's previous row, or 0. */
void series_rates(f64 *results, const Frames *frames, const f64 *values, const i64 *ticks, f64 per);
