/* One measure of a pair of vectors. Several running totals, side by side, let the loop use vector instructions. */
INLINE T TYPED(take)(Measure measure, T total, T a, T b, f64 power)
{
    T gap = fabs(a - b);
    switch (measure) {
    case MEASURE_L1:
        return total + gap;
    case MEASURE_LINF:
        return gap > total ? gap : total;
    case MEASURE_LP:
        return total + (power == 1 ? gap : power == 2 ? (f64)gap * gap : pow(gap, power));
    case MEASURE_DOT:
        return total + a * b;
    default:
        return total + gap * gap;
    }
}

/* `b` is NULL for the origin. */
INLINE T TYPED(total)(Measure measure, const T *a, const T *b, size_t size, f64 power)
{
    enum { LANES = 64 / sizeof(T) };
    T total = 0;
    size_t i = 0;
    if (size >= LANES) {
        T lanes[LANES] = { 0 };
        for (; i + LANES <= size; i += LANES) {
            for (size_t j = 0; j < LANES; j++)
                lanes[j] = TYPED(take)(measure, lanes[j], a[i + j], b ? b[i + j] : 0, power);
        }
        for (size_t j = 0; j < LANES; j++)
            total = measure == MEASURE_LINF ? MAX(total, lanes[j]) : total + lanes[j];
    }
    for (; i < size; i++)
        total = TYPED(take)(measure, total, a[i], b ? b[i] : 0, power);
    return total;
}

INLINE T TYPED(measure)(Metric metric, const T *a, const T *b, size_t size)
{
    switch (metric.measure) {
    case MEASURE_L1:
        return TYPED(total)(MEASURE_L1, a, b, size, 0);
    case MEASURE_LINF:
        return TYPED(total)(MEASURE_LINF, a, b, size, 0);
    case MEASURE_LP:
        return pow(TYPED(total)(MEASURE_LP, a, b, size, metric.power), 1 / metric.power);
    case MEASURE_DOT:
        return TYPED(total)(MEASURE_DOT, a, b, size, 0);
    case MEASURE_COSINE:
        return 1 - TYPED(total)(MEASURE_DOT, a, b, size, 0) /
                       sqrt(TYPED(total)(MEASURE_DOT, a, a, size, 0) * TYPED(total)(MEASURE_DOT, b, b, size, 0));
    default: {
        T squares = TYPED(total)(MEASURE_L2, a, b, size, 0);
        return metric.measure == MEASURE_L2 ? sqrt(squares) : squares;
    }
    }
}

KERNEL void TYPED(measure_rows)(T *out, Metric metric, Side a, Side b, u32 rows)
{
    for (u32 row = 0; row < rows; row++) {
        Span span = OPERAND_AT(Span, a.spans, row);
        const T *left = (const T *)a.values + span.start;
        if (b.values)
            out[row] =
                TYPED(measure)(metric, left, (const T *)b.values + OPERAND_AT(Span, b.spans, row).start, span.size);
        else if (metric.measure < MEASURE_DOT)
            out[row] = TYPED(measure)(metric, left, NULL, span.size);
    }
}

/* Unlike cosineDistance, it is never NaN or negative. */
INLINE f64 TYPED(bounded_cosine)(const T *a, const T *b, size_t size)
{
    f64 product = TYPED(total)(MEASURE_DOT, a, b, size, 0);
    f64 a_squared = TYPED(total)(MEASURE_DOT, a, a, size, 0);
    f64 b_squared = TYPED(total)(MEASURE_DOT, b, b, size, 0);
    if (product == 0)
        return a_squared != 0 || b_squared != 0;
    f64 distance = 1 - product / (sqrt(a_squared) * sqrt(b_squared));
    return distance > 0 ? distance : 0;
}

KERNEL void TYPED(measure_transposed)(f64 *out, Measure measure, Side a, Side b, u32 rows)
{
    for (u32 row = 0; row < rows; row++) {
        Span span = OPERAND_AT(Span, a.spans, row);
        const T *left = (const T *)a.values + span.start;
        const T *right = (const T *)b.values + OPERAND_AT(Span, b.spans, row).start;
        if (measure == MEASURE_COSINE)
            out[row] = TYPED(bounded_cosine)(left, right, span.size);
        else if (measure == MEASURE_DOT)
            out[row] = TYPED(total)(MEASURE_DOT, left, right, span.size, 0);
        else
            out[row] = sqrt((f64)TYPED(total)(MEASURE_L2, left, right, span.size, 0));
    }
}
