/* Functions of an integer's bits. They work in 64 bits or 256, and the result is then cut to its type. */
#include "sql/formats/value/digits.h"
#include "sql/functions/digests/integer_hashes.h"
#include "sql/functions/numeric/operands.h"
#include "sql/functions/operators.h"
#include "sql/functions/string_loops.h"
#include "sql/functions/wide_loops.h"

#define WORD_LOOP(name)                                                                 \
    LOOP(name##_loop)                                                                   \
    {                                                                                   \
        for (size_t i = 0; i < rows; i++)                                               \
            ((u64 *)out)[i] = name(((const u64 *)a)[i], ((const u64 *)(b ? b : a))[i]); \
    }

/* Defines what a function does to two words, or to one given twice, and its loop. */
#define WORDS(name)                \
    INLINE u64 name(u64 x, u64 y); \
    WORD_LOOP(name)                \
    INLINE u64 name(u64 x, u64 y)

INLINE u256 each_word(u64 operation(u64, u64), u256 a, u256 b)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < COUNT_OF(a.words); i++)
        a.words[i] = operation(a.words[i], b.words[i]);
    return a;
}

// clang-format off
WORDS(bit_and) { return x & y; }
WORDS(bit_or) { return x | y; }
WORDS(bit_xor) { return x ^ y; }
WORDS(bit_not) { return ~x; }

WIDE_OPERATION(and_wide) { return each_word(bit_and, a, b); }
WIDE_OPERATION(or_wide) { return each_word(bit_or, a, b); }
WIDE_OPERATION(xor_wide) { return each_word(bit_xor, a, b); }
WIDE_OPERATION(not_wide) { return each_word(bit_not, a, b); }
// clang-format on

WORDS(hash_to_64)
{
    return int_hash64(x);
}

WORDS(hash_to_32)
{
    return int_hash32(x);
}

typedef struct {
    Loop *loop;
    Kernel *wide;
    TypeId result; /* of a hash */
} Bits;

/* As wide as the widest argument, and signed if any is. */
static void choose_result(Context *context, Call *call)
{
    bool is_signed = false;
    u32 width = 1;
    for (u32 i = 0; i < call->count; i++) {
        call_expect(context, call, i, type_is_integer(call->types[i]), "an integer");
        is_signed = is_signed || type_is_signed(call->types[i]);
        width = MAX(width, call->types[i]->width);
    }
    call->result = type_integer(is_signed, width);
}

static void take_addresses(Context *context, Call *call)
{
    for (u32 i = 0; i < call->count; i++) {
        if (call->types[i]->id == TYPE_IPV4 || call->types[i]->id == TYPE_IPV6)
            call_cast_argument(context, call, i, type_integer(false, call->types[i]->width));
    }
}

/* Whole words are read and written, as padding allows. */
static Str write_bits(const Batch *batch, u32 row, Buffer *out)
{
    Str a = vector_str(batch->arguments[0], row);
    Str b = vector_str(batch->arguments[batch->call->count - 1], row);
    char *bytes = buffer_reserve(out, a.size + sizeof(u64));
    ((const Bits *)batch->call->data)->loop(bytes, a.data, b.data, CEIL_DIV(a.size, sizeof(u64)), NULL);
    out->size += a.size;
    return WRITTEN;
}

static const Vector *run_string_bits(const Batch *batch)
{
    return build_strings(batch, write_bits);
}

static void bind_bits(Context *context, Call *call)
{
    const Bits *bits = call->data;
    const Type *first = call->types[0];
    if (call->count == 1 ? type_is_string(first)
                         : first->id == TYPE_FIXED_STRING && type_equal(first, call->types[1])) {
        call->result = first;
        call->kernel = run_string_bits;
        return;
    }
    if (call->count == 1 && type_is_float(first))
        call_cast_argument(context, call, 0, type_integer(true, first->width));
    take_addresses(context, call);
    choose_result(context, call);
    if (type_is_wide(call->result))
        call_use_wide(context, call, bits->wide, false);
    else
        call_use_loop(context, call, (LoopPlan){ bits->loop, LAYOUT_U64, LAYOUT_U64 });
}

static void bind_hash(Context *context, Call *call)
{
    const Bits *bits = call->data;
    call_expect(context, call, 0, layout_is_native_integer(call->types[0]->layout) && call->types[0]->id != TYPE_ENUM,
                "an integer");
    call->result = type_of(bits->result);
    call_use_loop(context, call, (LoopPlan){ bits->loop, LAYOUT_U64, LAYOUT_U64 });
}

/* A shift by the value's width or more gives 0, even to the right of a negative number. */
typedef struct {
    bool left;
    bool is_signed;
    bool count_is_signed;
    u32 bits;
} Shift;

static _Noreturn void fail_negative_shift(void)
{
    fail(ARGUMENT_OUT_OF_BOUND, "A shift cannot be by a negative number of bits");
}

LOOP(shift_words)
{
    Shift shift = *(const Shift *)parameter;
    const u64 *values = a;
    const u64 *counts = b;
    u64 signs = 0;
    for (size_t i = 0; i < rows; i++) {
        u64 sign = shift.is_signed && (i64)values[i] < 0 ? UINT64_MAX : 0;
        u64 shifted = shift.left ? values[i] << (counts[i] & 63) : ((values[i] ^ sign) >> (counts[i] & 63)) ^ sign;
        ((u64 *)out)[i] = counts[i] < shift.bits ? shifted : 0;
        signs |= counts[i];
    }
    if (shift.count_is_signed && (i64)signs < 0)
        fail_negative_shift();
}

static const Vector *run_wide_shift(const Batch *batch)
{
    const Shift *shift = batch->call->data;
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        u256 value = vector_wide(batch->arguments[0], row);
        u256 count = vector_wide(batch->arguments[1], row);
        if (shift->count_is_signed && wide_is_negative(count))
            fail_negative_shift();
        if (wide_compare(count, wide_of_i128(shift->bits), false) >= 0)
            value = (u256){ 0 };
        else if (shift->left)
            value = wide_shift_left(value, count.words[0]);
        else
            value = wide_shift_right(value, count.words[0], shift->is_signed);
        vector_set_wide(result, row, value);
    }
    return result;
}

/* From the end, with zeros on both sides. */
INLINE u32 byte_from_end(Str bytes, i64 index)
{
    return (u64)index < bytes.size ? (u8)bytes.data[bytes.size - 1 - index] : 0;
}

/* A string shifts as one big-endian number. Unless its size is fixed, it grows or shrinks. */
static Str write_shifted(const Batch *batch, u32 row, Buffer *out)
{
    Str bytes = vector_str(batch->arguments[0], row);
    i64 count = vector_integer(batch->arguments[1], row);
    if (count < 0)
        fail_negative_shift();
    bool left = *(const bool *)batch->call->data;
    bool is_gone = (u64)count >= 8 * bytes.size;
    size_t size = is_gone ? 0 : left ? bytes.size + CEIL_DIV(count, 8) : bytes.size - count / 8;
    size = batch->call->result->id == TYPE_FIXED_STRING ? bytes.size : size;
    count = is_gone ? (i64)(8 * bytes.size) : count;
    for (i64 index = (i64)size - 1; index >= 0; index--) {
        i64 bit = 8 * index + (left ? -count : count);
        u32 pair = byte_from_end(bytes, (bit >> 3) + 1) << 8 | byte_from_end(bytes, bit >> 3);
        buffer_add_byte(out, (char)(pair >> (bit & 7)));
    }
    return WRITTEN;
}

static const Vector *run_string_shift(const Batch *batch)
{
    return build_strings(batch, write_shifted);
}

static void bind_shift(Context *context, Call *call)
{
    take_addresses(context, call);
    if (type_is_string(call->types[0])) {
        call_expect_word(context, call, 1);
        call_take_i64(context, call, 1);
        call->result = call->types[0];
        call->kernel = run_string_shift;
        call->can_fail = true;
        return;
    }
    choose_result(context, call);
    const Type *value = call->types[0];
    Shift *shift = ARENA_NEW(context->shared, Shift, *(const bool *)call->data, type_is_signed(value),
                             type_is_signed(call->types[1]), 8 * value->width);
    call->can_fail = shift->count_is_signed;
    call->data = shift;
    if (!type_is_wide(call->result))
        call_use_loop(context, call, (LoopPlan){ shift_words, LAYOUT_U64, LAYOUT_U64, .parameter = shift });
}

typedef struct {
    bool left;
    u32 bits;
} Rotation;

LOOP(rotate_words)
{
    Rotation rotation = *(const Rotation *)parameter;
    u32 last = rotation.bits - 1;
    for (size_t i = 0; i < rows; i++) {
        u64 value = ((const u64 *)a)[i] & UINT64_MAX >> (63 - last);
        u64 count = rotation.left ? ((const u64 *)b)[i] : -((const u64 *)b)[i];
        ((u64 *)out)[i] = value << (count & last) | value >> (-count & last);
    }
}

static void bind_rotate(Context *context, Call *call)
{
    for (u32 i = 0; i < 2; i++) {
        call_take_address_as_number(context, call, i);
        call_expect_word(context, call, i);
    }
    choose_result(context, call);
    Rotation *rotation = ARENA_NEW(context->shared, Rotation, *(const bool *)call->data, 8 * call->result->width);
    call_use_loop(context, call, (LoopPlan){ rotate_words, LAYOUT_U64, LAYOUT_U64, .parameter = rotation });
}

LOOP(test_words)
{
    u32 bits = *(const u32 *)parameter;
    const u64 *positions = b;
    u64 seen = 0;
    for (size_t i = 0; i < rows; i++) {
        ((u64 *)out)[i] = ((const u64 *)a)[i] >> (positions[i] & 63) & 1;
        seen |= positions[i];
    }
    if (seen >= bits)
        fail(PARAMETER_OUT_OF_BOUND, "The position of a bit must be from 0 to %u", bits - 1);
}

static void bind_test(Context *context, Call *call)
{
    for (u32 i = 0; i < 2; i++) {
        call_take_address_as_number(context, call, i);
        call_expect_word(context, call, i);
    }
    u32 bits = 8 * call->types[0]->width;
    const Vector *position = call_constant(call, 1);
    call->result = type_of(TYPE_UINT8);
    call->can_fail = !position || (u64)vector_integer(position, 0) >= bits;
    call_use_loop(
        context, call,
        (LoopPlan){ test_words, LAYOUT_U64, LAYOUT_U64, .parameter = arena_copy(context->shared, &bits, sizeof bits) });
}

static void bind_test_several(Context *context, Call *call)
{
    Exprs tests = { 0 };
    for (u32 i = 1; i < call->count; i++) {
        call_expect(context, call, i, !type_is_signed(call->types[i]), "an unsigned integer");
        LIST_ADD(context->arena, &tests, EXPR_CALL_OF(context, "bitTest", call->arguments[0], call->arguments[i]));
    }
    call->replacement =
        tests.count > 1 ? expr_call(context, str_of(call->data), tests.items, tests.count) : tests.items[0];
}

/* It reads past the end, as arenas allow. */
INLINE u64 first_bytes(const char *bytes, size_t size)
{
    return size >= sizeof(u64) ? load_u64(bytes) : load_u64(bytes) & (((u64)1 << 8 * size) - 1);
}

INLINE u64 count_bits(const char *bytes, size_t size)
{
    u64 count = 0;
    for (size_t at = 0; at < size; at += sizeof(u64))
        count += __builtin_popcountll(first_bytes(bytes + at, size - at));
    return count;
}

KERNEL void count_each(u64 *restrict out, const Vector *in)
{
    size_t width = in->type->width;
    if (in->type->layout == LAYOUT_STRING) {
        for (u32 row = 0; row < in->rows; row++)
            out[row] = count_bits(((const Str *)in->data)[row].data, ((const Str *)in->data)[row].size);
    } else {
        for (u32 row = 0; row < in->rows; row++)
            out[row] = count_bits((const char *)in->data + row * width, width);
    }
}

static const Vector *run_count(const Batch *batch)
{
    u64 *counts = ARENA_ARRAY(batch->arena, u64, batch->rows);
    count_each(counts, batch->arguments[0]);
    return batch_result_of(batch, counts, LAYOUT_U64);
}

static void bind_count(Context *context, Call *call)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, type_is_number(type) || type_is_string(type), "a number or a string");
    call->result = type_of(type->id == TYPE_STRING                                        ? TYPE_UINT64
                           : type->id == TYPE_FIXED_STRING || type->width == sizeof(u256) ? TYPE_UINT16
                                                                                          : TYPE_UINT8);
}

/* The shorter string goes on with zero bytes. */
static const Vector *run_string_distance(const Batch *batch)
{
    u64 *counts = ARENA_ARRAY(batch->arena, u64, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Str a = vector_str(batch->arguments[0], row);
        Str b = vector_str(batch->arguments[1], row);
        size_t size = MIN(a.size, b.size);
        counts[row] = count_bits(a.data + size, a.size - size) + count_bits(b.data + size, b.size - size);
        for (size_t at = 0; at < size; at += sizeof(u64))
            counts[row] +=
                __builtin_popcountll(first_bytes(a.data + at, size - at) ^ first_bytes(b.data + at, size - at));
    }
    return batch_result_of(batch, counts, LAYOUT_U64);
}

static void bind_distance(Context *context, Call *call)
{
    if (type_is_string(call->types[0]) && type_is_string(call->types[1])) {
        bool fixed = call->types[0]->id == TYPE_FIXED_STRING && call->types[1]->id == TYPE_FIXED_STRING;
        call->result = type_of(fixed ? TYPE_UINT16 : TYPE_UINT64);
        call->takes_constants = true;
        return;
    }
    take_addresses(context, call);
    for (u32 i = 0; i < 2; i++)
        if (type_is_float(call->types[i]))
            call_cast_argument(context, call, i, type_of(TYPE_INT64));
    choose_result(context, call);
    for (u32 i = 0; i < 2 && !type_is_wide(call->result); i++)
        call_cast_argument(context, call, i, type_of(TYPE_UINT64));
    call->replacement =
        EXPR_CALL_OF(context, "bitCount", EXPR_CALL_OF(context, "bitXor", call->arguments[0], call->arguments[1]));
}

MAP_LOOP(swap_words, u64, u64, __builtin_bswap64(x) >> (64 - 8 * ((const Type *)parameter)->width))

static const Vector *run_wide_swap(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    size_t words = result->type->width / sizeof(u64);
    for (size_t i = 0; i < batch->rows * words; i++)
        ((u64 *)result->data)[i] = __builtin_bswap64(((const u64 *)batch->arguments[0]->data)[i ^ (words - 1)]);
    return result;
}

static void bind_swap(Context *context, Call *call)
{
    choose_result(context, call);
    if (!type_is_wide(call->result))
        call_use_loop(context, call, (LoopPlan){ swap_words, LAYOUT_U64, LAYOUT_U64, .parameter = call->result });
}

/* The position of each set bit, or its value. */
static const Vector *run_set_bits(const Batch *batch)
{
    const Vector *in = batch->arguments[0];
    bool as_values = *(const bool *)batch->call->data;
    size_t width = in->type->width;
    u64 total = count_bits(in->data, batch->rows * width);
    if (total > UINT32_MAX)
        fail(TOO_LARGE_ARRAY_SIZE, "A block of arrays cannot hold more than %u elements", UINT32_MAX);
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    u64 *items = ARENA_ARRAY(batch->arena, u64, total);
    u32 next = 0;
    for (u32 row = 0; row < batch->rows; row++) {
        u32 start = next;
        for (size_t at = 0; at < width; at += sizeof(u64)) {
            for (u64 word = first_bytes((const char *)in->data + row * width + at, width - at); word; word &= word - 1)
                items[next++] = as_values ? word & -word : 8 * at + __builtin_ctzll(word);
        }
        ((Span *)result->data)[row] = (Span){ start, next - start };
    }
    Vector *elements = vector_new(batch->arena, result->type->children[0], next);
    numbers_convert(elements->data, elements->type->layout, items, LAYOUT_U64, next);
    result->children[0] = elements;
    return result;
}

static void bind_set_bits(Context *context, Call *call)
{
    bool as_values = *(const bool *)call->data;
    if (as_values)
        call_expect_word(context, call, 0);
    choose_result(context, call);
    call->result = type_array(context->shared, as_values ? call->result : type_of(TYPE_UINT64));
}

/* A power of two and a comma. */
typedef struct {
    char text[31];
    u8 size;
} Power;

INLINE Str write_bit_list(const Batch *batch, u32 row, Buffer *out)
{
    enum { LONGEST_POWER = 24 };
    u32 width = batch->call->types[0]->width;
    u64 word = first_bytes((const char *)batch->arguments[0]->data + (size_t)row * width, width);
    char *start = buffer_reserve(out, 64 * LONGEST_POWER);
    char *at = start;
    for (; word; word &= word - 1) {
        const Power *power = (const Power *)batch->call->data + __builtin_ctzll(word);
        memcpy(at, power->text, LONGEST_POWER);
        at += power->size;
    }
    out->size += at - start - (at > start);
    return WRITTEN;
}

static const Vector *run_bit_list(const Batch *batch)
{
    return build_strings(batch, write_bit_list);
}

static void bind_bit_list(Context *context, Call *call)
{
    call_expect_word(context, call, 0);
    u32 bits = 8 * call->types[0]->width;
    Power *powers = ARENA_ZEROED(context->shared, Power, bits);
    for (u32 bit = 0; bit < bits; bit++) {
        char *text = powers[bit].text;
        bool is_sign = bit + 1 == bits && type_is_signed(call->types[0]);
        *text = '-';
        powers[bit].size = stpcpy(digits_put(text + is_sign, (u64)1 << bit), ",") - text;
    }
    call->data = powers;
    call->result = type_of(TYPE_STRING);
    call->costly = true;
}

// clang-format off
const Function bit_functions[] = {
    { "bitAnd", 2, 2, bind_bits, .data = &(const Bits){ bit_and_loop, run_and_wide },
      .doc = "The bits set in both integers.", .example = { "bitAnd(12, 10)", "8" } },
    { "bitOr", 2, 2, bind_bits, .data = &(const Bits){ bit_or_loop, run_or_wide },
      .doc = "The bits set in either integer.", .example = { "bitOr(12, 10)", "14" } },
    { "bitXor", 2, 2, bind_bits, .data = &(const Bits){ bit_xor_loop, run_xor_wide },
      .doc = "The bits set in just one of two integers.", .example = { "bitXor(12, 10)", "6" } },
    { "bitNot", 1, 1, bind_bits, .data = &(const Bits){ bit_not_loop, run_not_wide },
      .doc = "An integer with every bit flipped.", .example = { "bitNot(1)", "254" } },
    { "bitShiftLeft", 2, 2, bind_shift, run_wide_shift, &(const bool){ true },
      .doc = "Moves an integer's bits up.", .example = { "bitShiftLeft(3, 2)", "12" } },
    { "bitShiftRight", 2, 2, bind_shift, run_wide_shift, &(const bool){ false },
      .doc = "Moves an integer's bits down, keeping its sign.", .example = { "bitShiftRight(-8, 1)", "-4" } },
    { "intHash32", 1, 1, bind_hash, .data = &(const Bits){ hash_to_32_loop, .result = TYPE_UINT32 },
      .doc = "A quick 32-bit hash of an integer.", .example = { "intHash32(1)", "1343103100" } },
    { "intHash64", 1, 1, bind_hash, .data = &(const Bits){ hash_to_64_loop, .result = TYPE_UINT64 },
      .doc = "A quick 64-bit hash of an integer.", .example = { "intHash64(1)", "10577349846663553072" } },
    { "bitRotateLeft", 2, 2, bind_rotate, .data = &(const bool){ true },
      .doc = "Moves an integer's bits up, and the top ones round to the bottom.",
      .example = { "bitRotateLeft(129, 1)", "3" } },
    { "bitRotateRight", 2, 2, bind_rotate, .data = &(const bool){ false },
      .doc = "Moves an integer's bits down, and the bottom ones round to the top.",
      .example = { "bitRotateRight(3, 1)", "129" } },
    { "bitTest", 2, 2, bind_test,
      .doc = "The bit at a position, counting from 0.", .example = { "bitTest(4, 2)", "1" } },
    { "bitTestAll", 2, ANY_COUNT, bind_test_several, .data = "and",
      .doc = "Whether the bits at all the positions are set.", .example = { "bitTestAll(5, 0, 1)", "0" } },
    { "bitTestAny", 2, ANY_COUNT, bind_test_several, .data = "or",
      .doc = "Whether the bit at any of the positions is set.", .example = { "bitTestAny(5, 0, 1)", "1" } },
    { "bitCount", 1, 1, bind_count, run_count,
      .doc = "How many bits of a number or string are set.", .example = { "bitCount(7)", "3" } },
    { "bitHammingDistance", 2, 2, bind_distance, run_string_distance,
      .doc = "In how many bits two integers or strings differ.", .example = { "bitHammingDistance(12, 10)", "2" } },
    { "byteSwap", 1, 1, bind_swap, run_wide_swap, .any_case = true,
      .doc = "An integer with its bytes in reverse.", .example = { "byteSwap(256)", "1" } },
    { "bitmaskToArray", 1, 1, bind_set_bits, run_set_bits, &(const bool){ true },
      .doc = "The powers of two that add up to an integer.", .example = { "bitmaskToArray(10)", "[2,8]" } },
    { "bitmaskToList", 1, 1, bind_bit_list, run_bit_list,
      .doc = "The powers of two that add up to an integer, as text.", .example = { "bitmaskToList(10)", "2,8" } },
    { "bitPositionsToArray", 1, 1, bind_set_bits, run_set_bits, &(const bool){ false },
      .doc = "The positions of an integer's set bits.", .example = { "bitPositionsToArray(10)", "[1,3]" } },
    { 0 },
};
// clang-format on
