#if IS_FLOAT
/* Whether every value is exactly a small whole number, bit for bit, as floor() and round() give. */
KERNEL bool TYPED(to_whole)(i32 *restrict out, const T *values, size_t rows)
{
    u64 differs = 0;
    for (size_t i = 0; i < rows; i++) {
        f64 value = values[i];
        /* The addition leaves a whole number in the low bits, where a cast would need a check of the range. */
        i32 whole = (i32)load_u64(&(f64){ value + 0x1.8p52 });
        differs |= load_u64(&(f64){ whole }) ^ load_u64(&value);
        out[i] = whole;
    }
    return !differs;
}
#else
/* Returns the largest value less the smallest. */
KERNEL u64 TYPED(extent)(const void *data, size_t rows, u64 *smallest)
{
    const T *values = data;
    T low = T_MAX;
    T high = T_MIN;
    for (size_t i = 0; i < rows; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
    }
    *smallest = (u64)low;
    return (u64)high - (u64)low;
}

/* Each value's distance from `smallest` in steps, plus `first`. Returns the largest distance, which is past any true
 * one if some value is not a whole number of steps away. */
KERNEL u64 TYPED(count_steps)(u32 *restrict out, const void *data, size_t rows, u64 smallest, u64 step, u32 first)
{
    const T *values = data;
    typedef typeof(__builtin_choose_expr(sizeof *values > sizeof(u32), (u64)0, (u32)0)) Word;
    u32 twos = __builtin_ctzll(step);
    Word inverse = (Word)inverse_of_odd(step >> twos);
    Word largest = 0;
    for (size_t i = 0; i < rows; i++) {
        Word product = ((Word)values[i] - (Word)smallest) * inverse;
        Word steps = product >> twos | product << 1 << (8 * sizeof(Word) - 1 - twos);
        largest = MAX(largest, steps);
        out[i] = (u32)steps + first;
    }
    return largest;
}

/* Appends a digit of base `size` to each code, or starts the codes. The last digit stands for NULL. */
KERNEL void TYPED(add_digit)(u32 *restrict codes, const void *data, const u8 *nulls, size_t rows, u32 smallest,
                             u32 size, bool starts)
{
    const T *values = data;
    if (nulls) {
        for (size_t i = 0; i < rows; i++) {
            u32 is_null = -(u32)nulls[i];
            u32 digit = (((u32)values[i] - smallest) & ~is_null) | ((size - 1) & is_null);
            codes[i] = codes[i] * (starts ? 0 : size) + digit;
        }
    } else if (starts) {
        for (size_t i = 0; i < rows; i++)
            codes[i] = (u32)values[i] - smallest;
    } else {
        for (size_t i = 0; i < rows; i++)
            codes[i] = codes[i] * size + ((u32)values[i] - smallest);
    }
}

#if !IS_SIGNED
KERNEL void TYPED(mark_changes)(u8 *restrict starts, const void *data, size_t rows)
{
    const T *values = data;
    for (size_t i = 1; i < rows; i++)
        starts[i] |= values[i] != values[i - 1];
}
#endif
#endif
