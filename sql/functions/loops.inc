KERNEL void TYPED(convert)(void *restrict out, Layout to, const void *from, size_t rows)
{
    const T *in = from;
#if IS_FLOAT
#define NARROW(value) float_to_i32(value)
#define FULL(value) float_to_i64(value)
#else
#define NARROW(value) (value)
#define FULL(value) (value)
#endif
    if (to == LAYOUT_F64) {
        for (size_t i = 0; i < rows; i++)
            ((f64 *)out)[i] = !IS_FLOAT && sizeof *in > sizeof(u32) ? word_to_f64((u64)in[i], IS_SIGNED) : (f64)in[i];
    } else if (to == LAYOUT_F32) {
        for (size_t i = 0; i < rows; i++)
            ((f32 *)out)[i] = (f32)in[i];
    } else if (IS_FLOAT && to == LAYOUT_U64) {
        for (size_t i = 0; i < rows; i++)
            ((u64 *)out)[i] = float_to_u64(in[i]);
    } else if (IS_FLOAT && to == LAYOUT_U32) {
        for (size_t i = 0; i < rows; i++)
            ((u32 *)out)[i] = (u32)FULL(in[i]);
    } else if (to == LAYOUT_U64 || to == LAYOUT_I64) {
        for (size_t i = 0; i < rows; i++)
            ((u64 *)out)[i] = (u64)FULL(in[i]);
    } else if (to == LAYOUT_U32 || to == LAYOUT_I32) {
        for (size_t i = 0; i < rows; i++)
            ((u32 *)out)[i] = (u32)NARROW(in[i]);
    } else if (to == LAYOUT_U16 || to == LAYOUT_I16) {
        for (size_t i = 0; i < rows; i++)
            ((u16 *)out)[i] = (u16)NARROW(in[i]);
    } else {
        for (size_t i = 0; i < rows; i++)
            ((u8 *)out)[i] = (u8)NARROW(in[i]);
    }
#undef NARROW
#undef FULL
}

#if !IS_FLOAT
KERNEL void TYPED(range)(const void *values, size_t rows, i128 *least, i128 *greatest)
{
    const T *in = values;
    T low = T_MAX;
    T high = T_MIN;
    for (size_t i = 0; i < rows; i++) {
        low = MIN(low, in[i]);
        high = MAX(high, in[i]);
    }
    *least = low;
    *greatest = high;
}
#endif
