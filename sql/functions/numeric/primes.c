/* Whether an integer is prime. */
#include "sql/functions/numeric/operands.h"

#define PRIMES_BELOW_64 0x28208a20a08a28ac

INLINE u64 multiply_modulo(u64 a, u64 b, u64 modulus)
{
    return modulus <= UINT32_MAX ? a * b % modulus : (u128)a * b % modulus;
}

/* Miller and Rabin's test of an odd number, which every prime passes. */
static bool passes_for_base(u64 number, u64 base)
{
    u32 twos = __builtin_ctzll(number - 1);
    u64 power = 1;
    for (u64 exponent = (number - 1) >> twos; exponent; exponent >>= 1) {
        if (exponent & 1)
            power = multiply_modulo(power, base, number);
        base = multiply_modulo(base, base, number);
    }
    if (power == 1)
        return true;
    for (; twos > 1 && power != number - 1; twos--)
        power = multiply_modulo(power, power, number);
    return power == number - 1;
}

static bool is_prime(u64 number)
{
    /* No composite of 32 or 64 bits passes for all of these. */
    static const u32 narrow_bases[] = { 2, 7, 61, 0 };
    static const u32 wide_bases[] = { 2, 325, 9375, 28178, 450775, 9780504, 1795265022, 0 };
    if (number < 64)
        return PRIMES_BELOW_64 >> number & 1;
#pragma GCC unroll 64
    for (u64 divisor = 2; divisor < 64; divisor++) {
        if ((PRIMES_BELOW_64 >> divisor & 1) && number % divisor == 0)
            return false;
    }
    if (number < (u64)64 * 64)
        return true;
    const u32 *base = number <= UINT32_MAX ? narrow_bases : wide_bases;
    while (*base && passes_for_base(number, *base))
        base++;
    return !*base;
}

MAP_LOOP(mark_primes, u64, u8, is_prime(x))

static void bind_is_prime(Context *context, Call *call)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, type_is_integer(type) && type->layout <= LAYOUT_U64,
                "an unsigned integer of at most 64 bits");
    call->result = type_of(TYPE_UINT8);
    call_use_loop(context, call, (LoopPlan){ mark_primes, LAYOUT_U64, LAYOUT_U8 });
    call->costly = true;
}

// clang-format off
const Function prime_functions[] = {
    { "isPrime", 1, 1, bind_is_prime, .doc = "Whether an integer is prime.", .example = { "isPrime(97)", "1" } },
    { 0 },
};
// clang-format on
