/* T is an integer as wide as an element. */
KERNEL void TYPED(coarsen)(void *restrict out, const void *elements, size_t count, Coarseness coarseness)
{
    T magnitude_bits = IS_SIGNED ? T_MAX : T_MAX >> 1;
    T exponent = coarseness.exponent;
    for (size_t i = 0; i < count; i++) {
        T kept = ((const T *)elements)[i] & (T)coarseness.kept;
        T magnitude = kept & magnitude_bits;
        bool stays = (exponent != 0) & ((magnitude == 0) | (magnitude == exponent));
        ((T *)out)[i] = kept | (stays ? 0 : (T)coarseness.middle);
    }
}
