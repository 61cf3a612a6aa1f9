/* A NaN gives way to any number, as in ClickHouse. */
INLINE void TYPED(offer)(Extreme *extreme, T value, bool largest)
{
    T *best = (T *)extreme->value;
    bool is_better = largest ? value > *best : value < *best;
#if IS_FLOAT
    is_better |= isnan(*best);
#endif
    if (is_better | !extreme->seen)
        *best = value;
    extreme->seen = true;
}

INLINE void TYPED(offer_all)(Extreme *extreme, const T *values, size_t rows, bool largest)
{
    T worst = largest ? T_MIN : T_MAX;
    T lanes[32];
    for (size_t i = 0; i < 32; i++)
        lanes[i] = worst;
    size_t row = 0;
    for (; row + 32 <= rows; row += 32) {
        for (size_t i = 0; i < 32; i++)
            lanes[i] = largest ? MAX(values[row + i], lanes[i]) : MIN(values[row + i], lanes[i]);
    }
    bool found = false;
    for (size_t i = 0; i < 32; i++) {
        if (lanes[i] != worst)
            TYPED(offer)(extreme, lanes[i], largest);
        found |= lanes[i] != worst;
    }
    /* If no lane moved, the values are the worst one or NaN, and only a second look can tell which. */
    for (row = found ? row : 0; row < rows; row++)
        TYPED(offer)(extreme, values[row], largest);
}

INLINE void TYPED(offer_rows)(States states, const T *values, size_t rows, bool largest)
{
    if (states.stride == 0) {
        TYPED(offer_all)((Extreme *)states.base, values, rows, largest);
        return;
    }
    /* Once groups have had many rows each, a new extreme is rare. */
    if (states.id_count && states.id_count <= rows / 16) {
        for (size_t row = 0; row < rows; row++) {
            Extreme *extreme = (Extreme *)(states.base + states.ids[row] * states.stride);
            T best = *(const T *)extreme->value;
            if (UNLIKELY(!(largest ? values[row] <= best : values[row] >= best) || !extreme->seen))
                TYPED(offer)(extreme, values[row], largest);
        }
        return;
    }
    for (size_t row = 0; row < rows; row++)
        TYPED(offer)((Extreme *)(states.base + states.ids[row] * states.stride), values[row], largest);
}

KERNEL void TYPED(add_numbers)(States states, const void *values, size_t rows, bool largest)
{
    if (largest)
        TYPED(offer_rows)(states, values, rows, true);
    else
        TYPED(offer_rows)(states, values, rows, false);
}

static void TYPED(merge_numbers)(States into, States from, size_t count, bool largest)
{
    for (size_t i = 0; i < count; i++) {
        const Extreme *source = state_at(from, i);
        if (source->seen)
            TYPED(offer)(state_at(into, i), *(const T *)source->value, largest);
    }
}
