/* How alike two strings are. */
#include "sql/formats/value/bytes.h"
#include "sql/functions/text/signature.h"

enum { SWAPS = FAMILY_FLAG, WINKLER = FAMILY_FLAG << 1 };

/* The time grows with the product of the sizes. */
#define LONGEST_COMPARED 65536
#define CELLS_BETWEEN_CHECKS (1 << 20)

typedef struct {
    u32 *items;
    u32 count;
} Codes;

/* One row's two strings, and zeroed room for three tables with a cell for each code and one more. */
typedef struct {
    Codes a;
    Codes b;
    u32 *room;
} Pair;

typedef struct {
    Buffer memory;
    u64 cells;
} State;

static void *open_state(Context *context, Arena *arena, const Call *call)
{
    return ARENA_NEW(arena, State, { arena });
}

static Codes decode(const Batch *batch, Str text, u32 *out)
{
    u32 count = 0;
    for (size_t at = 0; at < text.size; count++) {
        out[count] = unit_take(text, &at, call_has(batch->call, UTF8));
        if (out[count] >= STRAY_BYTE)
            fail(BAD_ARGUMENTS, "%s was given a string that is not valid UTF-8", batch->call->function->name);
    }
    return (Codes){ out, count };
}

static Pair pair_of(const Batch *batch, u32 row)
{
    Str a = argument_str(batch, 0, row);
    Str b = argument_str(batch, 1, row);
    if (MAX(a.size, b.size) > LONGEST_COMPARED)
        fail(TOO_LARGE_STRING_SIZE, "%s takes strings of at most %d bytes", batch->call->function->name,
             LONGEST_COMPARED);
    State *state = batch->state;
    state->cells += a.size * b.size;
    if (state->cells > CELLS_BETWEEN_CHECKS) {
        state->cells = 0;
        context_check(batch->context);
    }
    size_t table = MAX(a.size, b.size) + 1;
    u32 *room = (u32 *)buffer_reserve(&state->memory, 5 * table * sizeof(u32));
    memset(room, 0, 3 * table * sizeof(u32));
    return (Pair){ decode(batch, a, room + 3 * table), decode(batch, b, room + 4 * table), room };
}

INLINE u32 edits_between(Pair pair, bool swaps)
{
    const u32 *a = pair.a.items;
    const u32 *b = pair.b.items;
    u32 *older = pair.room;
    u32 *above = older + pair.b.count + 1;
    u32 *line = above + pair.b.count + 1;
    for (u32 j = 0; j <= pair.b.count; j++)
        above[j] = j;
    for (u32 i = 0; i < pair.a.count; i++) {
        u32 cost = i + 1;
        line[0] = cost;
        for (u32 j = 0; j < pair.b.count; j++) {
            u32 best = MIN(above[j] + (a[i] != b[j]), above[j + 1] + 1);
            if (swaps && i && j && a[i] == b[j - 1] && a[i - 1] == b[j])
                best = MIN(best, older[j - 1] + 1);
            cost = MIN(best, cost + 1);
            line[j + 1] = cost;
        }
        u32 *spare = older;
        older = above;
        above = line;
        line = spare;
    }
    return above[pair.b.count];
}

/* Myers's method: a bit for each byte of `a` says whether the cost rises or falls from the cell above. */
INLINE u32 edits_of_short(Str a, Str b)
{
    u64 rises = UINT64_MAX;
    u64 falls = 0;
    u32 cost = a.size;
    for (size_t i = 0, last = a.size - 1; i < b.size; i++) {
        u64 equal = bytes_equal_64(a.data, b.data[i]) | falls;
        u64 stays = (((equal & rises) + rises) ^ rises) | equal;
        u64 gains = falls | ~(stays | rises);
        u64 losses = rises & stays;
        cost += (gains >> last & 1) - (losses >> last & 1);
        gains = gains << 1 | 1;
        rises = losses << 1 | ~(stays | gains);
        falls = gains & stays;
    }
    return cost;
}

INLINE u64 edits(const Batch *batch, u32 row, Str text)
{
    Str other = argument_str(batch, 1, row);
    Str shorter = text.size < other.size ? text : other;
    Str longer = text.size < other.size ? other : text;
    if (!call_has(batch->call, SWAPS | UTF8) && longer.size && longer.size <= 64)
        return edits_of_short(longer, shorter);
    Pair pair = pair_of(batch, row);
    return call_has(batch->call, SWAPS) ? edits_between(pair, true) : edits_between(pair, false);
}
NUMBER_KERNEL(edits, u64)

INLINE u32 jaro_reach(u32 a_count, u32 b_count)
{
    return MAX(MAX(a_count, b_count) / 2, 1) - 1;
}

INLINE f64 jaro_score(u32 a_count, u32 b_count, f64 shared, u32 out_of_order)
{
    return shared ? 1.0 / 3 * (shared / a_count + shared / b_count + (shared - 0.5 * out_of_order) / shared) : 0;
}

/* With a bit for each byte of strings shorter than 64. */
INLINE f64 jaro_of_short(Str a, Str b)
{
    u64 unmatched = ((u64)1 << b.size) - 1;
    u64 window = ((u64)2 << jaro_reach(a.size, b.size)) - 1;
    u64 in_a = 0;
    u64 in_b = 0;
    for (u32 i = 0, reach = jaro_reach(a.size, b.size); unmatched && i < a.size; i++) {
        u64 places =
            b.size <= sizeof(Bytes16) ? bytes_equal(bytes_load(b.data), a.data[i]) : bytes_equal_64(b.data, a.data[i]);
        places &= window & unmatched;
        unmatched ^= places & -places;
        in_b |= places & -places;
        in_a |= (u64)(places != 0) << i;
        window = window << 1 | (i < reach);
    }
    u32 shared = 0;
    u32 out_of_order = 0;
    for (; in_a; in_a &= in_a - 1, in_b &= in_b - 1, shared++)
        out_of_order += a.data[__builtin_ctzll(in_a)] != b.data[__builtin_ctzll(in_b)];
    return jaro_score(a.size, b.size, shared, out_of_order);
}

static f64 jaro_of(Pair pair)
{
    Codes a = pair.a;
    Codes b = pair.b;
    u32 *matched = pair.room; /* a's codes that have a partner, in order */
    u32 *taken = pair.room + a.count;
    u32 reach = jaro_reach(a.count, b.count);
    u32 matches = 0;
    for (u32 i = 0; i < a.count; i++) {
        for (u32 j = i > reach ? i - reach : 0, end = MIN(i + reach + 1, b.count); j < end; j++) {
            if (a.items[i] == b.items[j] && !taken[j]) {
                taken[j] = true;
                matched[matches++] = a.items[i];
                break;
            }
        }
    }
    u32 out_of_order = 0;
    for (u32 j = 0; j < b.count; j++)
        out_of_order += taken[j] && b.items[j] != *matched++;
    return jaro_score(a.count, b.count, matches, out_of_order);
}

INLINE u64 jaro(const Batch *batch, u32 row, Str text)
{
    const f64 boost_above = 0.7;
    const f64 boost_per_code = 0.1;
    Str other = argument_str(batch, 1, row);
    f64 similarity = MAX(text.size, other.size) < 64 ? jaro_of_short(text, other) : jaro_of(pair_of(batch, row));
    u32 longest_prefix = call_has(batch->call, WINKLER) && similarity > boost_above ? 4 : 0;
    u32 prefix = 0;
    while (prefix < MIN(longest_prefix, MIN(text.size, other.size)) && text.data[prefix] == other.data[prefix])
        prefix++;
    return bits_of_f64(similarity + prefix * boost_per_code * (1 - similarity));
}
NUMBER_KERNEL(jaro, f64)

/* A byte for each code says which of the two strings have it. Counting clears it for the next row. */
INLINE u64 jaccard(const Batch *batch, u32 row, Str text)
{
    enum { IN_FIRST = 1, IN_SECOND = 2 };
    bool utf8 = call_has(batch->call, UTF8);
    Str texts[] = { text, argument_str(batch, 1, row) };
    u8 *seen = batch->state;
    u32 both = 0;
    u32 either = 0;
    for (u32 side = 0; side < 2; side++) {
        for (size_t at = 0; at < texts[side].size;)
            seen[unit_take(texts[side], &at, utf8)] |= side ? IN_SECOND : IN_FIRST;
    }
    for (u32 side = 0; side < 2; side++) {
        for (size_t at = 0; at < texts[side].size;) {
            u8 *sides = &seen[unit_take(texts[side], &at, utf8)];
            both += *sides == (IN_FIRST | IN_SECOND);
            either += *sides != 0;
            *sides = 0;
        }
    }
    return bits_of_f64(either ? (f64)both / either : 0);
}
NUMBER_KERNEL(jaccard, f64)

static void *open_seen(Context *context, Arena *arena, const Call *call)
{
    return arena_zeroed(arena, (call_has(call, UTF8) ? STRAY_BYTE : 0) + UINT8_MAX + 1, 1);
}

static void bind_distance(Context *context, Call *call)
{
    bind_text(context, call);
    call->open = call->kernel == run_jaccard ? open_seen : open_state;
    call->can_fail = call->kernel != run_jaccard;
}

INLINE u64 mismatches(const Batch *batch, u32 row, Str text)
{
    Str other = argument_str(batch, 1, row);
    u64 count = MAX(text.size, other.size);
    for (size_t i = 0; i < MIN(text.size, other.size); i++)
        count -= text.data[i] == other.data[i];
    return count;
}
NUMBER_KERNEL(mismatches, u64)

/* As in ClickHouse, H and W part letters with the same digit, as vowels do. */
static Str soundex(const Batch *batch, u32 row, Buffer *out)
{
    static const char digits[] = "01230120022455012623010202";
    Str text = argument_str(batch, 0, row);
    char code[] = { '0', '0', '0', '0' };
    size_t size = 0;
    char previous = 0;
    for (size_t i = 0; i < text.size && size < sizeof code; i++) {
        if (!ascii_is_letter(text.data[i]))
            continue;
        char digit = digits[ascii_upper(text.data[i]) - 'A'];
        if (size == 0)
            code[size++] = (char)ascii_upper(text.data[i]);
        else if (digit != '0' && digit != previous)
            code[size++] = digit;
        previous = digit;
    }
    buffer_add(out, code, sizeof code);
    return WRITTEN;
}
STRING_KERNEL(soundex)

// clang-format off
const Function similarity_functions[] = {
    { "editDistance", 2, 2, bind_distance, run_edits, SIGNATURE("s", TYPE_UINT64), "levenshteinDistance",
      .doc = "The fewest bytes to add, remove or change to make one string another.",
      .example = { "editDistance('form', 'from')", "2" } },
    { "editDistanceUTF8", 2, 2, bind_distance, run_edits, SIGNATURE("s", TYPE_UINT64, UTF8), "levenshteinDistanceUTF8",
      .doc = "As editDistance, in characters.", .example = { "editDistanceUTF8('é', 'e')", "1" } },
    { "damerauLevenshteinDistance", 2, 2, bind_distance, run_edits, SIGNATURE("s", TYPE_UINT64, SWAPS),
      .doc = "As editDistance, where swapping two neighbours is one edit.",
      .example = { "damerauLevenshteinDistance('form', 'from')", "1" } },
    { "jaroSimilarity", 2, 2, bind_distance, run_jaro, SIGNATURE("s", TYPE_FLOAT64),
      .doc = "Jaro's similarity, from 0 to 1.", .example = { "jaroSimilarity('ab', 'ab')", "1" } },
    { "jaroWinklerSimilarity", 2, 2, bind_distance, run_jaro, SIGNATURE("s", TYPE_FLOAT64, WINKLER),
      .doc = "As jaroSimilarity, raised for a shared start.", .example = { "jaroWinklerSimilarity('a', 'b')", "0" } },
    { "stringJaccardIndex", 2, 2, bind_distance, run_jaccard, SIGNATURE("s", TYPE_FLOAT64),
      .doc = "The share of their distinct bytes that both strings have.",
      .example = { "stringJaccardIndex('ab', 'a')", "0.5" } },
    { "stringJaccardIndexUTF8", 2, 2, bind_distance, run_jaccard, SIGNATURE("s", TYPE_FLOAT64, UTF8),
      .doc = "As stringJaccardIndex, in characters.", .example = { "stringJaccardIndexUTF8('éa', 'a')", "0.5" } },
    { "byteHammingDistance", 2, 2, bind_text, run_mismatches, SIGNATURE("s", TYPE_UINT64), "mismatches",
      .doc = "At how many positions two strings differ.", .example = { "byteHammingDistance('abc', 'ax')", "2" } },
    { "soundex", 1, 1, bind_text, run_soundex, SIGNATURE("w", TYPE_STRING), .any_case = true,
      .doc = "A code for how an English name sounds.", .example = { "soundex('Robert')", "R163" } },
    { 0 },
};
// clang-format on
