#include "sql/exec/window/series.h"

#include <math.h>

static f64 fading(Decaying series, u32 row, u32 later_row)
{
    return exp((series.times[row] - series.times[later_row]) / series.decay);
}

static f64 decayed(Decaying series, u32 row, u32 later_row)
{
    return (series.values ? series.values[row] : 1) * fading(series, row, later_row);
}

/* Each frame's sum follows from the one before it, if they overlap. */
void series_decayed_sums(f64 *results, const Frames *frames, Decaying series)
{
    u32 start = 0;
    u32 end = 0;
    f64 sum = 0;
    for (u32 row = 0; row < frames->rows; row++) {
        u32 new_start = frames->frames.start[row];
        u32 new_end = MAX(frames->frames.end[row], new_start);
        if (new_start >= end) {
            start = new_start;
            end = new_start;
            sum = 0;
        } else if (new_end > end) {
            sum *= fading(series, end - 1, new_end - 1);
        }
        for (; start < new_start; start++)
            sum -= decayed(series, start, new_end - 1);
        for (; end < new_end; end++)
            sum += decayed(series, end, new_end - 1);
        results[row] = sum;
    }
}

/* Decay keeps the order of two values, so a row that a later one outdoes is never the maximum again. */
void series_decayed_maxima(Arena *arena, f64 *results, const Frames *frames, Decaying series)
{
    u32 *contenders = ARENA_ARRAY(arena, u32, frames->rows);
    u32 first = 0;
    u32 count = 0;
    u32 next = 0;
    for (u32 row = 0; row < frames->rows; row++) {
        u32 start = frames->frames.start[row];
        u32 end = frames->frames.end[row];
        while (first < count && contenders[first] < start)
            first++;
        for (next = MAX(next, start); next < end; next++) {
            if (isnan(series.values[next]))
                continue;
            while (first < count && !(decayed(series, contenders[count - 1], next) > series.values[next]))
                count--;
            contenders[count++] = next;
        }
        results[row] = first < count ? decayed(series, contenders[first], end - 1) : NAN;
    }
}

void series_rates(f64 *results, const Frames *frames, const f64 *values, const i64 *ticks, f64 per)
{
    for (u32 row = 0; row < frames->rows; row++) {
        bool follows = row > frames->partitions.start[row] && ticks[row] > ticks[row - 1];
        f64 rate = follows ? (values[row] - values[row - 1]) / (f64)((u64)ticks[row] - ticks[row - 1]) * per : 0;
        results[row] = rate > 0 ? rate : 0;
    }
}
