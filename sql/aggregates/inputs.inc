KERNEL void TYPED(to_words)(u64 *restrict words, const void *values, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
#if IS_FLOAT
        words[row] = 0;
        memcpy(&words[row], (const T *)values + row, sizeof(T));
#else
        words[row] = (u64)((const T *)values)[row];
#endif
    }
}

KERNEL void TYPED(to_keys)(u64 *restrict keys, const void *values, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
#if IS_FLOAT
        u64 bits = load_u64(&(f64){ ((const T *)values)[row] });
        keys[row] = bits & SIGN_BIT ? ~bits : bits ^ SIGN_BIT;
#else
        keys[row] = (u64)((const T *)values)[row] ^ (IS_SIGNED ? SIGN_BIT : 0);
#endif
    }
}
