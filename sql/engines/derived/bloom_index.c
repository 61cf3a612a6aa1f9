/* bloom_filter, tokenbf_v1, ngrambf_v1 and text: for each input, a Bloom filter of its values, words or n-grams.
 * A filter's size is a power of two, so one that turns out sparse is halved by laying one half over the other. */
#include <math.h>
#include <xxhash.h>

#include "runtime/column/elements.h"
#include "sql/engines/derived/bloom.h"
#include "sql/functions/text/characters.h"
#include "sql/syntax/print.h"

#define DEFAULT_FALSE_POSITIVES 0.025
#define FEWEST_FALSE_POSITIVES 1e-6
/* A query usually needs several words or n-grams, so their errors multiply. */
#define TEXT_FALSE_POSITIVES 0.01
#define MOST_PROBES 20
#define MOST_FILTER_BYTES (8 * MIB)

static void aim_at(SkipIndex *index, f64 false_positives)
{
    index->false_positives = MIN(MAX(false_positives, FEWEST_FALSE_POSITIVES), 0.5);
    index->probes = (u32)lround(-log2(index->false_positives));
    index->most_filter_bytes = MOST_FILTER_BYTES;
}

static void resolve_values(SkipIndex *index, Nodes arguments)
{
    const Node *rate = arguments.count ? arguments.items[0] : NULL;
    if (arguments.count > 1 ||
        (rate && !(node_is_literal(rate, LITERAL_FLOAT) && rate->literal.real >= 0 && rate->literal.real <= 1)))
        fail(BAD_ARGUMENTS, "The bloom_filter `%s` takes one share of false positives, between 0 and 1",
             index->derived.name.data);
    aim_at(index, rate ? rate->literal.real : DEFAULT_FALSE_POSITIVES);
}

/* The seed changes no result, so it is not used. */
static void resolve_pieces(SkipIndex *index, Nodes arguments, Cutting cutting)
{
    bool is_valid = arguments.count == (cutting == CUT_NGRAMS ? 4 : 3);
    for (u32 i = 0; is_valid && i < arguments.count; i++)
        is_valid = node_is_literal(arguments.items[i], LITERAL_NATURAL) &&
                   (arguments.items[i]->literal.natural || i + 1 == arguments.count);
    if (!is_valid)
        fail(BAD_ARGUMENTS, "The index `%s` takes %sa size in bytes and a count of hashes, all above 0, and a seed",
             index->derived.name.data, cutting == CUT_NGRAMS ? "a length, " : "");
    const Node *const *next = arguments.items;
    index->cutting = cutting;
    index->ngram_bytes = cutting == CUT_NGRAMS ? (*next++)->literal.natural : 0;
    index->most_filter_bytes = MIN(next[0]->literal.natural, MOST_FILTER_BYTES);
    index->probes = MIN(next[1]->literal.natural, MOST_PROBES);
    index->false_positives = TEXT_FALSE_POSITIVES;
}

/* Another tokenizer would change what hasAnyTokens and hasAllTokens mean. */
static void resolve_text(Context *context, SkipIndex *index, Nodes arguments)
{
    const char *name = index->derived.name.data;
    if (!arguments.count)
        fail(BAD_ARGUMENTS, "The text index `%s` needs a tokenizer", name);
    Str written = node_sql(context->arena, arguments.items[0]);
    if (arguments.count > 1 ||
        !(str_is(written, "tokenizer = 'splitByNonAlpha'") || str_is(written, "tokenizer = splitByNonAlpha")))
        fail(NOT_IMPLEMENTED, "The text index `%s` can only have tokenizer = splitByNonAlpha", name);
    index->cutting = CUT_TOKENS;
    aim_at(index, TEXT_FALSE_POSITIVES);
}

static void resolve(Context *context, SkipIndex *index, Nodes arguments)
{
    Str kind = index->definition->type->name;
    if (str_is(kind, "bloom_filter"))
        resolve_values(index, arguments);
    else if (str_is(kind, "text"))
        resolve_text(context, index, arguments);
    else
        resolve_pieces(index, arguments, str_is(kind, "tokenbf_v1") ? CUT_TOKENS : CUT_NGRAMS);
    FOR_EACH (input, index->derived.inputs) {
        const Type *type = (*input)->type;
        const Type *element = type->id == TYPE_ARRAY ? type->children[0] : type;
        if (!type_is_string(element) && (index->cutting || !layout_is_fixed(element->layout)))
            fail(index->cutting ? BAD_ARGUMENTS : ILLEGAL_COLUMN, "The %s index `%s` cannot hold values of type %s",
                 kind.data, index->derived.name.data, type_name(context->arena, type));
        skip_index_add_column(context, index, type_of(TYPE_STRING));
    }
}

void bloom_hash_text(Arena *arena, Hashes *hashes, const SkipIndex *index, Str text, u32 open)
{
    /* A FixedString equals the same text with more or fewer of these. */
    while (text.size && text.data[text.size - 1] == 0)
        text.size--;
    if (index->cutting == CUT_NOTHING && !open)
        LIST_ADD(arena, hashes, XXH3_64bits(text.data, text.size));
    for (size_t at = 0; index->cutting == CUT_NGRAMS && text.size - at >= index->ngram_bytes; at++)
        LIST_ADD(arena, hashes, XXH3_64bits(text.data + at, index->ngram_bytes));
    for (size_t start = 0, end = 0; index->cutting == CUT_TOKENS && start < text.size; start = ++end) {
        while (end < text.size && byte_is_in_token(text.data[end]))
            end++;
        if (end > start && (start > 0 || !(open & OPEN_START)) && (end < text.size || !(open & OPEN_END)))
            LIST_ADD(arena, hashes, XXH3_64bits(text.data + start, end - start));
    }
}

u64 bloom_hash_value(const Vector *values, u32 row)
{
    return XXH3_64bits(vector_value(values, row), values->type->width);
}

static u64 probed_bit(u64 hash, u32 probe, size_t filter_bytes)
{
    return (hash + probe * (hash >> 32 | 1)) & (8 * filter_bytes - 1);
}

static void filter_add(u8 *filter, size_t size, u32 probes, u64 hash)
{
    for (u32 probe = 0; probe < probes; probe++) {
        u64 bit = probed_bit(hash, probe, size);
        filter[bit / 8] |= 1 << bit % 8;
    }
}

static bool filter_has(Str filter, u32 probes, u64 hash)
{
    for (u32 probe = 0; filter.size && probe < probes; probe++) {
        u64 bit = probed_bit(hash, probe, filter.size);
        if (!((u8)filter.data[bit / 8] >> bit % 8 & 1))
            return false;
    }
    return true;
}

/* Halves the filter for as long as no more than this share of its bits would be set. Returns the words left. */
static size_t shrink(u64 *words, size_t count, f64 most_set)
{
    for (; count > 1; count /= 2) {
        size_t half = count / 2;
        u64 set = 0;
        for (size_t i = 0; i < half; i++)
            set += __builtin_popcountll(words[i] | words[half + i]);
        if ((f64)set > most_set * (f64)(64 * half))
            break;
        for (size_t i = 0; i < half; i++)
            words[i] |= words[half + i];
    }
    return count;
}

/* The values, or the arrays' elements, each at least once. */
static const Vector *values_to_hash(Arena *arena, const Vector *values)
{
    if (values->type->id == TYPE_ARRAY) {
        values = vector_flatten(arena, values);
        values = elements_of(arena, &values, 1, values->rows).values.columns[0];
    }
    return values->form == VECTOR_FLAT ? values : vector_prune_entries(arena, values)->entries;
}

static Str make_filter(Arena *arena, const SkipIndex *index, const Vector *values)
{
    f64 most_set = pow(index->false_positives, 1.0 / index->probes);
    u64 most_hashes = index->cutting ? vector_bytes(values) : values->rows;
    f64 wanted_bytes = (f64)most_hashes * index->probes / -log(1 - most_set) / 8;
    size_t size = sizeof(u64);
    while (size < index->most_filter_bytes && (f64)size < wanted_bytes)
        size *= 2;
    u64 *words = ARENA_ZEROED(arena, u64, size / sizeof(u64));
    Hashes hashes = { 0 };
    for (u32 row = 0; row < values->rows; row++) {
        hashes.count = 0;
        if (values->type->layout == LAYOUT_STRING)
            bloom_hash_text(arena, &hashes, index, vector_str(values, row), 0);
        else
            LIST_ADD(arena, &hashes, bloom_hash_value(values, row));
        FOR_EACH (hash, hashes)
            filter_add((u8 *)words, size, index->probes, *hash);
    }
    return (Str){ (const char *)words, shrink(words, size / sizeof(u64), most_set) * sizeof(u64) };
}

static Block summarize(Arena *arena, const SkipIndex *index, const Block *values)
{
    Block entry = block_new(arena, values->count, 1);
    for (u32 i = 0; i < values->count; i++)
        entry.columns[i] = vector_of_str(arena, make_filter(arena, index, values_to_hash(arena, values->columns[i])));
    return entry;
}

static bool may_hold(const SkipIndex *index, const Needle *needle, const Block *entries, u32 row)
{
    Str filter = vector_str(entries->columns[needle->subject], row);
    FOR_EACH (hash, needle->hashes)
        if (filter_has(filter, index->probes, *hash) != needle->needs_all)
            return !needle->needs_all;
    FOR_EACH (below, needle->below)
        if (may_hold(index, *below, entries, row) != needle->needs_all)
            return !needle->needs_all;
    return needle->needs_all;
}

static const u8 *judge(Context *context, Arena *arena, const SkipIndex *index, const void *test, const Block *entries)
{
    u8 *kept = arena_alloc(arena, entries->rows);
    for (u32 row = 0; row < entries->rows; row++)
        kept[row] = may_hold(index, test, entries, row);
    return kept;
}

const IndexKind bloom_index = { resolve, summarize, bloom_needles, judge };
