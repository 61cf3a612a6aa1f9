INLINE char *TYPED(put)(TextWriter *writer, char *out, const void *value)
{
#if IS_SIGNED
    return digits_put_signed(out, *(const T *)value);
#else
    return digits_put(out, *(const T *)value);
#endif
}

static void TYPED(write)(TextWriter *writer, Buffer *out, const Vector *flat, u32 row)
{
    write_with(TYPED(put), writer, out, flat, row);
}

static void TYPED(run)(TextWriter *writer, TextRun *run, const void *values, u32 count)
{
    run_with(TYPED(put), writer, run, values, count);
}
