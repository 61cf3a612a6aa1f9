/* Functions of a text's short substrings. They hash with CRC-32C just as ClickHouse does, since results depend on it.
 */
#include "runtime/base/city_hash.h"
#include "sql/functions/text/signature.h"

enum { SEARCHES = FAMILY_FLAG };

#define LONGEST_COMPARED (32 * KIB)
#define GRAM_SLOTS (UINT16_MAX + 1)
#define LARGEST_SKETCH_OPTION 25

/* Takes in the low `size` bytes of a word. */
#if defined(__x86_64__)
#define USES_CRC __attribute__((target("sse4.2")))
USES_CRC static u32 crc_add(u32 crc, u64 word, u32 size)
{
    if (size == sizeof word)
        return __builtin_ia32_crc32di(crc, word);
    if (size == sizeof(u32))
        return __builtin_ia32_crc32si(crc, word);
    for (; size--; word >>= 8)
        crc = __builtin_ia32_crc32qi(crc, word);
    return crc;
}
#else
#define USES_CRC
static u32 crc_add(u32 crc, u64 word, u32 size)
{
    for (u32 bit = 0; bit < 8 * size; bit++, word >>= 1)
        crc = crc >> 1 ^ ((crc ^ word) & 1 ? 0x82f63b78 : 0);
    return crc;
}
#endif

INLINE u32 lower_bytes(u32 bytes)
{
    const u32 ones = 0x01010101;
    u32 low = bytes & 0x7f * ones;
    u32 is_capital = (low + (0x80 - 'A') * ones) & ~(low + (0x7f - 'Z') * ones) & ~bytes & 0x80 * ones;
    return bytes | is_capital >> 2;
}

/* A slot for each four bytes in a row. Returns how many. */
USES_CRC static u32 list_slots(u16 *slots, Str text, bool any_case)
{
    u32 count = text.size - MIN(text.size, sizeof(u32) - 1);
    for (size_t i = 0; i < count; i++) {
        u32 gram = load_u32(text.data + i);
        slots[i] = crc_add(UINT32_MAX, any_case ? lower_bytes(gram) : gram, sizeof(u64));
    }
    return count;
}

typedef struct {
    u16 unmatched[GRAM_SLOTS]; /* of the needle's grams; all zero between rows */
    u16 needle[LONGEST_COMPARED];
    u16 text[LONGEST_COMPARED];
} GramCounts;

static u64 gram_likeness(const Batch *batch, u32 row, Str text)
{
    GramCounts *counts = batch->state;
    Str needle = argument_str(batch, 1, row);
    bool searches = call_has(batch->call, SEARCHES);
    f32 result = searches ? 0 : 1;
    if (MAX(text.size, needle.size) <= LONGEST_COMPARED) {
        u32 wanted = list_slots(counts->needle, needle, call_has(batch->call, ANY_CASE));
        u32 found = list_slots(counts->text, text, call_has(batch->call, ANY_CASE));
        u32 shared = 0;
        for (u32 i = 0; i < wanted; i++)
            counts->unmatched[counts->needle[i]]++;
        for (u32 i = 0; i < found; i++) {
            if (counts->unmatched[counts->text[i]]) {
                counts->unmatched[counts->text[i]]--;
                shared++;
            }
        }
        for (u32 i = 0; i < wanted; i++)
            counts->unmatched[counts->needle[i]] = 0;
        result = searches ? 1 - (f32)(wanted - shared) / (f32)MAX(wanted, 1)
                          : (f32)(wanted + found - 2 * shared) / (f32)MAX(wanted + found, 1);
    }
    return load_u32(&result);
}
NUMBER_KERNEL(gram_likeness, f32)

static void *open_counts(Context *context, Arena *arena, const Call *call)
{
    return ARENA_ZEROED(arena, GramCounts, 1);
}

static void bind_likeness(Context *context, Call *call)
{
    bind_text(context, call);
    call->open = open_counts;
}

/* The least distinct values so far, in ascending order. */
typedef struct {
    u32 values[LARGEST_SKETCH_OPTION + 1];
    u32 count;
} Least;

static void least_offer(Least *least, u32 value, u32 limit)
{
    u32 at = least->count;
    while (at && least->values[at - 1] > value)
        at--;
    if (at == limit || (at && least->values[at - 1] == value))
        return;
    memmove(least->values + at + 1, least->values + at, (least->count - at) * sizeof(u32));
    least->values[at] = value;
    least->count = MIN(least->count + 1, limit);
}

static u64 least_digest(const Least *least, u32 flip)
{
    u64 digest = 0;
    for (u32 i = least->count; i--;)
        digest = city_hash_pair(digest, least->values[i] ^ flip);
    return digest;
}

USES_CRC static const Vector *run_min_hash(const Batch *batch)
{
    Builder pairs = builder_start(batch->arena, batch->call->result, batch->rows);
    u8 case_bit = call_has(batch->call, ANY_CASE) ? 'a' ^ 'A' : 0;
    u32 limit = argument_i64(batch, 2, 0, 6);
    for (u32 row = 0; row < batch->rows; row++) {
        Str text = argument_str(batch, 0, row);
        size_t size = MIN((size_t)argument_i64(batch, 1, 0, 3), text.size);
        Least lowest = { 0 }, highest = { 0 };
        for (size_t at = 0; at + size <= text.size; at++) {
            u32 hash = UINT32_MAX;
            for (size_t i = 0; i < size; i++)
                hash = crc_add(hash, (u8)text.data[at + i] | case_bit, 1);
            least_offer(&lowest, hash, limit);
            least_offer(&highest, ~hash, limit);
        }
        /* In ClickHouse, the hash of no bytes is the CRC's seed, which has 64 bits. */
        u64 of_nothing = city_hash_pair(0, UINT64_MAX);
        builder_add(&pairs);
        builder_add_integer(&pairs.children[0], size ? least_digest(&lowest, 0) : of_nothing);
        builder_add_integer(&pairs.children[1], size ? least_digest(&highest, UINT32_MAX) : of_nothing);
    }
    return builder_finish(&pairs);
}

static void bind_min_hash(Context *context, Call *call)
{
    bind_text(context, call);
    for (u32 i = 1; i < call->count; i++) {
        call_expect(context, call, i, call_constant(call, i), "a constant");
        i64 option = call_constant_integer(context, call, i);
        if (option < 1 || option > LARGEST_SKETCH_OPTION)
            fail(ARGUMENT_OUT_OF_BOUND, "Argument %u of %s must be from 1 to %d", i + 1, call->function->name,
                 LARGEST_SKETCH_OPTION);
    }
    call->result = type_tuple(context->shared, (const Type *[]){ call->result, call->result }, NULL, 2);
}

/* The last, partial word also holds its size: above its bytes if it is the only one, and otherwise below. */
USES_CRC static u32 border_hash(Str text)
{
    u32 crc = 0;
    size_t at = 0;
    for (; at + sizeof(u64) <= text.size; at += sizeof(u64))
        crc = crc_add(crc, load_u64(text.data + at), sizeof(u64));
    u64 rest = text.size - at;
    if (rest == 0)
        return crc;
    u32 spare_bits = 64 - 8 * rest;
    u64 high = load_u64(text.data + at) << spare_bits;
    return crc_add(crc, at ? high | rest : high >> spare_bits | rest << 56, sizeof(u64));
}

typedef struct {
    size_t start;
    u32 hash;
} Border;

typedef LIST(Border) Borders;

/* The stack holds the borders that no later one has outranked, so each pairs with the next that does. */
static const Vector *run_sparse_grams(const Batch *batch)
{
    size_t border_size = argument_i64(batch, 1, 0, 3) - 1;
    size_t longest = argument_i64(batch, 2, 0, 100);
    Builder arrays = builder_start(batch->arena, batch->call->result, batch->rows);
    Borders stack = { 0 };
    for (u32 row = 0; row < batch->rows; row++) {
        Str text = argument_str(batch, 0, row);
        stack.count = 0;
        for (size_t end = border_size; end <= text.size; end++) {
            if (end % KIB == 0)
                context_check(batch->context);
            Border right = { end - border_size, border_hash(str_range(text, end - border_size, end)) };
            while (stack.count) {
                Border left = stack.items[stack.count - 1];
                if (end - left.start <= longest)
                    builder_add_view(arrays.children, str_range(text, left.start, end));
                stack.count -= left.hash <= right.hash;
                if (left.hash >= right.hash)
                    break;
            }
            LIST_ADD(batch->arena, &stack, right);
        }
        builder_end_array(&arrays);
    }
    return builder_finish(&arrays);
}

static void bind_sparse_grams(Context *context, Call *call)
{
    bind_text(context, call);
    i64 shortest = call->count > 1 ? call_constant_integer(context, call, 1) : 3;
    i64 longest = call->count > 2 ? call_constant_integer(context, call, 2) : 100;
    if (shortest < 3 || longest < shortest)
        fail(BAD_ARGUMENTS, "The least length of sparseGrams must be from 3 up to the greatest");
}

// clang-format off
#define LIKENESS(name, flags, its_doc, result)                                                \
    { name, 2, 2, bind_likeness, run_gram_likeness, SIGNATURE("s", TYPE_FLOAT32, flags), .doc = its_doc, \
      .example = { name "('ClickHouse', 'house')", result } }

const Function gram_functions[] = {
    LIKENESS("ngramDistance", 0, "The share of two texts' 4-grams that only one of them has.", "0.7777778"),
    LIKENESS("ngramDistanceCaseInsensitive", ANY_CASE, "As ngramDistance, ignoring ASCII case.", "0.5555556"),
    LIKENESS("ngramSearch", SEARCHES, "The share of the second text's 4-grams that the first has.", "0.5"),
    LIKENESS("ngramSearchCaseInsensitive", SEARCHES | ANY_CASE, "As ngramSearch, ignoring ASCII case.", "1"),
    { "ngramMinHash", 1, 3, bind_min_hash, run_min_hash, SIGNATURE("su", TYPE_UINT64),
      .doc = "Digests of the least and the greatest hashes of a text's n-grams. Takes n, and how many hashes.",
      .example = { "ngramMinHash('ClickHouse')", "(18333312859352735453,9054248444481805918)" } },
    { "ngramMinHashCaseInsensitive", 1, 3, bind_min_hash, run_min_hash, SIGNATURE("su", TYPE_UINT64, ANY_CASE),
      .doc = "As ngramMinHash, ignoring ASCII case.",
      .example = { "ngramMinHashCaseInsensitive('Stoa') = ngramMinHash('stoa')", "1" } },
    { "sparseGrams", 1, 3, bind_sparse_grams, run_sparse_grams, SIGNATURE("si", TYPE_STRING, IN_ARRAY),
      .doc = "The substrings, between two lengths, whose ends hash higher than all that lies between.",
      .example = { "sparseGrams('alice')", "['ali','lic','ice','lice']" } },
    { 0 },
};
// clang-format on
