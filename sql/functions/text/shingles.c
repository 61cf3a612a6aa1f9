/* MinHash and SimHash: sketches of a text's shingles, which are its runs of n bytes, characters or words. */
#include "runtime/base/city_hash.h"
#include "sql/functions/text/grams.h"

enum { OF_WORDS = FAMILY_FLAG };

#define LARGEST_OPTION 25
#define USUAL_SHINGLE_SIZE 3
#define USUAL_HASH_COUNT 6
#define SHORTEST_WORD 4
/* It is also the hash of no bytes, which is the only one to have more than 32 bits. */
#define SEED UINT64_MAX

typedef struct {
    u64 hash;
    Str text;
} Shingle;

/* Those of one row. */
typedef struct {
    Arena *arena;
    size_t size;
    u64 case_bits; /* set in all that is hashed */
    LIST(Shingle) found;
} Shingles;

USES_CRC static inline u64 hash_more(const Shingles *shingles, u64 hash, Str text)
{
    size_t at = 0;
    for (; at + sizeof(u64) <= text.size; at += sizeof(u64))
        hash = crc_add(hash, load_u64(text.data + at) | shingles->case_bits, sizeof(u64));
    return at < text.size ? crc_add(hash, load_u64(text.data + at) | shingles->case_bits, text.size - at) : hash;
}

USES_CRC static inline void add_shingle(Shingles *shingles, Str text)
{
    LIST_ADD(shingles->arena, &shingles->found, (Shingle){ hash_more(shingles, SEED, text), text });
}

USES_CRC static void find_of_bytes(Shingles *shingles, Str text)
{
    size_t size = MIN(shingles->size, text.size);
    for (size_t at = 0; at + size <= text.size; at++)
        add_shingle(shingles, str_slice(text, at, size));
}

/* As in ClickHouse, the first is left out, unless it is incomplete. */
USES_CRC static void find_of_characters(Shingles *shingles, Str text)
{
    size_t end = 0;
    size_t characters = 0;
    for (; characters < shingles->size && end < text.size; characters++)
        end = claimed_character_end(text, end);
    if (characters < shingles->size)
        add_shingle(shingles, text);
    for (size_t start = 0; end < text.size;) {
        start = claimed_character_end(text, start);
        end = claimed_character_end(text, end);
        add_shingle(shingles, str_range(text, start, end));
    }
}

USES_CRC static void add_words(Shingles *shingles, const Str *words, size_t count)
{
    Str last = words[count - 1];
    Shingle shingle = { SEED, { words->data, last.data + last.size - words->data } };
    for (size_t i = 0; i < count; i++)
        shingle.hash = hash_more(shingles, shingle.hash, words[i]);
    LIST_ADD(shingles->arena, &shingles->found, shingle);
}

static void find_of_words(Shingles *shingles, Str text)
{
    Str words[LARGEST_OPTION];
    size_t count = 0;
    for (size_t start, end = 0; next_run(text, &start, &end, byte_is_in_token);) {
        if (end - start < SHORTEST_WORD)
            continue;
        if (count == shingles->size)
            memmove(words, words + 1, --count * sizeof(Str));
        words[count++] = str_range(text, start, end);
        if (count == shingles->size)
            add_words(shingles, words, count);
    }
    if (count && count < shingles->size)
        add_words(shingles, words, count);
}

static Shingles shingles_start(const Batch *batch)
{
    return (Shingles){ batch->arena, argument_i64(batch, 1, 0, USUAL_SHINGLE_SIZE),
                       call_has(batch->call, ANY_CASE) ? 0x2020202020202020 : 0 };
}

static void shingles_find(Shingles *shingles, const Batch *batch, u32 row)
{
    Str text = argument_str(batch, 0, row);
    shingles->found.count = 0;
    if (call_has(batch->call, OF_WORDS))
        find_of_words(shingles, text);
    else if (call_has(batch->call, UTF8))
        find_of_characters(shingles, text);
    else
        find_of_bytes(shingles, text);
}

/* The bits that more than half of the hashes have. */
KERNEL u64 majority_bits(const Shingle *shingles, u32 count)
{
    if (count == 1)
        return shingles->hash;
    u32 votes[32] = { 0 };
    for (u32 i = 0; i < count; i++) {
        for (u32 bit = 0; bit < COUNT_OF(votes); bit++)
            votes[bit] += (u32)shingles[i].hash >> bit & 1;
    }
    u64 bits = 0;
    for (u32 bit = 0; bit < COUNT_OF(votes); bit++)
        bits |= (u64)(votes[bit] > count / 2) << bit;
    return bits;
}

static const Vector *run_sim_hash(const Batch *batch)
{
    Shingles shingles = shingles_start(batch);
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        shingles_find(&shingles, batch, row);
        ((u64 *)result->data)[row] = majority_bits(shingles.found.items, shingles.found.count);
    }
    return result;
}

/* Fills `least` with the shingles whose hashes are the least distinct ones after `flip`, in ascending order. */
static u32 find_least(const Shingle **least, u32 limit, const Shingles *shingles, u64 flip)
{
    u32 count = 0;
    FOR_EACH (shingle, shingles->found) {
        u32 at = count;
        while (at && (least[at - 1]->hash ^ flip) > (shingle->hash ^ flip))
            at--;
        if (at == limit || (at && least[at - 1]->hash == shingle->hash))
            continue;
        count = MIN(count + 1, limit);
        for (u32 i = count - 1; i > at; i--)
            least[i] = least[i - 1];
        least[at] = shingle;
    }
    return count;
}

static void add_digest(Builder *out, const Shingle *const *least, u32 count)
{
    u64 digest = 0;
    while (count--)
        digest = city_hash_pair(digest, least[count]->hash);
    builder_add_integer(out, digest);
}

static void add_texts(Builder *out, const Shingle *const *least, u32 count)
{
    builder_add(out);
    for (u32 i = 0; i < out->type->child_count; i++) {
        if (i < count)
            builder_add_view(&out->children[i], least[count - 1 - i]->text);
        else
            builder_add_default(&out->children[i]);
    }
}

static const Vector *run_min_hash(const Batch *batch)
{
    Shingles shingles = shingles_start(batch);
    u32 limit = argument_i64(batch, 2, 0, USUAL_HASH_COUNT);
    Builder pairs = builder_start(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        shingles_find(&shingles, batch, row);
        builder_add(&pairs);
        for (u32 side = 0; side < 2; side++) {
            const Shingle *least[LARGEST_OPTION];
            u32 count = find_least(least, limit, &shingles, side ? UINT64_MAX : 0);
            Builder *out = &pairs.children[side];
            (out->type->id == TYPE_TUPLE ? add_texts : add_digest)(out, least, count);
        }
    }
    return builder_finish(&pairs);
}

static void bind_sketch(Context *context, Call *call)
{
    bind_text(context, call);
    for (u32 i = 1; i < call->count; i++) {
        call_expect(context, call, i, call_constant(call, i), "a constant");
        i64 option = call_constant_integer(context, call, i);
        if (option < 1 || option > LARGEST_OPTION)
            fail(ARGUMENT_OUT_OF_BOUND, "Argument %u of %s must be from 1 to %d", i + 1, call->function->name,
                 LARGEST_OPTION);
    }
}

static const Type *tuple_of_alike(Context *context, const Type *field, u32 count)
{
    const Type *fields[LARGEST_OPTION];
    for (u32 i = 0; i < count; i++)
        fields[i] = field;
    return type_tuple(context->shared, fields, NULL, count);
}

static void bind_min_hash(Context *context, Call *call)
{
    bind_sketch(context, call);
    u32 limit = call->count > 2 ? call_constant_integer(context, call, 2) : USUAL_HASH_COUNT;
    const Type *side = call->result->id == TYPE_STRING ? tuple_of_alike(context, call->result, limit) : call->result;
    call->result = tuple_of_alike(context, side, 2);
}

// clang-format off
#define SIM_HASH(flags) 1, 2, bind_sketch, run_sim_hash, SIGNATURE("su", TYPE_UINT64, flags)
#define MIN_HASH(flags) 1, 3, bind_min_hash, run_min_hash, SIGNATURE("su", TYPE_UINT64, flags)
#define MIN_HASH_TEXTS(flags) 1, 3, bind_min_hash, run_min_hash, SIGNATURE("su", TYPE_STRING, flags)
/* A function and its three variants. `alike` is a text that gives what 'stoa' does when case is ignored. */
#define VARIANTS(name, KIND, flags, alike, its_doc, arguments, result)                                         \
    { name, KIND(flags), .doc = its_doc, .example = { name arguments, result } },                              \
    { name "CaseInsensitive", KIND((flags) | ANY_CASE), .doc = "As " name ", ignoring ASCII case.",            \
      .example = { name "CaseInsensitive('" alike "', 5) = " name "('stoa', 5)", "1" } },                      \
    { name "UTF8", KIND((flags) | UTF8), .doc = "As " name ", for UTF-8.",                                     \
      .example = { name "UTF8('été', 6) = " name "('été', 6)", "1" } },                                        \
    { name "CaseInsensitiveUTF8", KIND((flags) | ANY_CASE | UTF8), .doc = "As " name "UTF8, ignoring ASCII case.", \
      .example = { name "CaseInsensitiveUTF8('" alike "', 5) = " name "UTF8('stoa', 5)", "1" } }

const Function shingle_functions[] = {
    VARIANTS("ngramSimHash", SIM_HASH, 0, "Stoa",
             "A hash of a text's n-grams, in which like texts differ by few bits. Takes n.",
             "('ClickHouse')", "1627567969"),
    VARIANTS("ngramMinHash", MIN_HASH, 0, "Stoa",
             "Digests of the least and the greatest hashes of a text's n-grams. Takes n, and how many hashes.",
             "('ClickHouse')", "(18333312859352735453,9054248444481805918)"),
    VARIANTS("ngramMinHashArg", MIN_HASH_TEXTS, 0, "stoa", "The n-grams that ngramMinHash digests.",
             "('abcdef', 3, 2)", "(('abc','def'),('cde','bcd'))"),
    VARIANTS("wordShingleSimHash", SIM_HASH, OF_WORDS, "Stoa",
             "As ngramSimHash, of runs of words that have four bytes or more.", "('a b c')", "0"),
    VARIANTS("wordShingleMinHash", MIN_HASH, OF_WORDS, "Stoa",
             "As ngramMinHash, of runs of words that have four bytes or more.", "('a b c')", "(0,0)"),
    VARIANTS("wordShingleMinHashArg", MIN_HASH_TEXTS, OF_WORDS, "stoa", "The runs that wordShingleMinHash digests.",
             "('a painted porch', 2, 1)", "(('painted porch'),('painted porch'))"),
    { 0 },
};
// clang-format on
