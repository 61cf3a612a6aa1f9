/* Comparing texts by their n-grams, and listing sparse grams. */
#include "sql/functions/text/grams.h"

enum { SEARCHES = FAMILY_FLAG, HASHED = FAMILY_FLAG << 1 };

#define LONGEST_COMPARED (32 * KIB)
#define GRAM_SLOTS (UINT16_MAX + 1)

INLINE u32 lower_bytes(u32 bytes)
{
    const u32 ones = 0x01010101;
    u32 low = bytes & 0x7f * ones;
    u32 is_capital = (low + (0x80 - 'A') * ones) & ~(low + (0x7f - 'Z') * ones) & ~bytes & 0x80 * ones;
    return bytes | is_capital >> 2;
}

/* A slot for each four bytes in a row. Returns how many. */
USES_CRC static u32 list_byte_slots(u16 *slots, Str text, bool any_case)
{
    u32 count = text.size - MIN(text.size, sizeof(u32) - 1);
    for (size_t i = 0; i < count; i++) {
        u32 gram = load_u32(text.data + i);
        slots[i] = crc_add(UINT32_MAX, any_case ? lower_bytes(gram) : gram, sizeof(u64));
    }
    return count;
}

/* The same for each three characters. To ignore case, ClickHouse clears the bits that tell it in ASCII and Cyrillic. */
USES_CRC static u32 list_character_slots(u16 *slots, Str text, bool any_case)
{
    u64 previous = 0; /* the last two characters' bytes */
    u32 characters = 0;
    for (size_t at = 0, end; at < text.size; at = end) {
        end = claimed_character_end(text, at);
        u32 bytes = load_u32(text.data + at) & UINT32_MAX >> 8 * (sizeof(u32) - (end - at));
        if (any_case)
            bytes &= ~(0x20202020U | (end - at > 1));
        if (++characters > 2)
            slots[characters - 3] = crc_add(bytes, previous, sizeof(u64));
        previous = previous << 32 | bytes;
    }
    return characters - MIN(characters, 2);
}

static u32 list_slots(const Call *call, u16 *slots, Str text)
{
    return (call_has(call, UTF8) ? list_character_slots : list_byte_slots)(slots, text, call_has(call, ANY_CASE));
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
        u32 wanted = list_slots(batch->call, counts->needle, needle);
        u32 found = list_slots(batch->call, counts->text, text);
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
    size_t position; /* in bytes or characters */
    u32 hash;
} Border;

typedef LIST(Border) Borders;

INLINE size_t unit_end(Str text, size_t at, bool utf8)
{
    return utf8 ? claimed_character_end(text, at) : at + 1;
}

static void add_sparse_gram(const Call *call, Builder *grams, Str gram)
{
    if (call_has(call, HASHED))
        builder_add_integer(grams, border_hash(gram));
    else
        builder_add_view(grams, gram);
}

/* The stack holds the borders that no later one has outranked, so each pairs with the next that does. */
static const Vector *run_sparse_grams(const Batch *batch)
{
    size_t border_size = argument_i64(batch, 1, 0, 3) - 1;
    size_t longest = argument_i64(batch, 2, 0, 100);
    bool utf8 = call_has(batch->call, UTF8);
    Builder arrays = builder_start(batch->arena, batch->call->result, batch->rows);
    Borders stack = { 0 };
    for (u32 row = 0; row < batch->rows; row++) {
        Str text = argument_str(batch, 0, row);
        stack.count = 0;
        for (size_t start = 0, end = 0, units = 1; end < text.size; units++) {
            end = unit_end(text, end, utf8);
            if (units % KIB == 0)
                context_check(batch->context);
            if (units < border_size)
                continue;
            Border right = { start, units - border_size, border_hash(str_range(text, start, end)) };
            while (stack.count) {
                Border left = stack.items[stack.count - 1];
                if (units - left.position <= longest)
                    add_sparse_gram(batch->call, arrays.children, str_range(text, left.start, end));
                stack.count -= left.hash <= right.hash;
                if (left.hash >= right.hash)
                    break;
            }
            LIST_ADD(batch->arena, &stack, right);
            start = unit_end(text, start, utf8);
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
    LIKENESS("ngramDistanceUTF8", UTF8, "As ngramDistance, by 3-grams of characters.", "0.6363636"),
    LIKENESS("ngramDistanceCaseInsensitiveUTF8", UTF8 | ANY_CASE,
             "As ngramDistanceUTF8, ignoring ASCII and most Cyrillic case.", "0.45454547"),
    LIKENESS("ngramSearchUTF8", SEARCHES | UTF8, "As ngramSearch, by 3-grams of characters.", "0.6666666"),
    LIKENESS("ngramSearchCaseInsensitiveUTF8", SEARCHES | UTF8 | ANY_CASE,
             "As ngramSearchUTF8, ignoring ASCII and most Cyrillic case.", "1"),
    { "sparseGrams", 1, 3, bind_sparse_grams, run_sparse_grams, SIGNATURE("si", TYPE_STRING, IN_ARRAY),
      .doc = "The substrings, between two lengths, whose ends hash higher than all that lies between.",
      .example = { "sparseGrams('alice')", "['ali','lic','ice','lice']" } },
    { "sparseGramsUTF8", 1, 3, bind_sparse_grams, run_sparse_grams, SIGNATURE("si", TYPE_STRING, IN_ARRAY | UTF8),
      .doc = "As sparseGrams, in characters.", .example = { "sparseGramsUTF8('été')", "['été']" } },
    { "sparseGramsHashes", 1, 3, bind_sparse_grams, run_sparse_grams, SIGNATURE("si", TYPE_UINT32, IN_ARRAY | HASHED),
      .doc = "A hash of each of the sparseGrams.", .example = { "sparseGramsHashes('ali')", "[3851133533]" } },
    { "sparseGramsHashesUTF8", 1, 3, bind_sparse_grams, run_sparse_grams,
      SIGNATURE("si", TYPE_UINT32, IN_ARRAY | HASHED | UTF8),
      .doc = "A hash of each of the sparseGramsUTF8.", .example = { "sparseGramsHashesUTF8('али')", "[1328958118]" } },
    { 0 },
};
// clang-format on
