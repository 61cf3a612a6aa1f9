/* Hashes of any values, exactly as ClickHouse computes them: users keep them in tables, and shard and sample by them.
 * Each argument is hashed alone and then combined with those before it. A tuple counts as its fields. */
#include "runtime/base/city_hash.h"
#include "runtime/column/elements.h"
#include "sql/functions/arguments.h"
#include "sql/functions/digests/byte_hashes.h"
#include "sql/functions/digests/bytes.h"
#include "sql/functions/digests/integer_hashes.h"
#include "sql/functions/loops.h"

#define HASH_OF_NO_VALUES 0xe28dbde7fe22e41c
#define HASH_OF_NULL ((u128)0x5715f196cbea7a40 << 64 | 0xc58ad2da03d9a871)

typedef enum { BY_CITY, BY_FARM, BY_WY, BY_XOR, BY_REHASH, NOT_COMBINED } Combining;

typedef struct {
    HashRun *run;
    u32 bits;
    Combining combining;
    bool mixes_integers; /* small numbers go through intHash64 instead */
    bool is_keyed;
    bool is_number; /* though it has 128 bits */
} Algorithm;

typedef struct {
    Arena *arena;
    const Call *call;
    const Algorithm *algorithm;
    size_t words; /* in each hash */
    u32 rows;
    const u128 *keys;
    u64 *hashes; /* NULL before the first value */
} Hasher;

KERNEL void mix_integers(u64 *values, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        values[row] = int_hash64(values[row]);
}

INLINE u64 farm_pair(u64 low, u64 high)
{
    u64 a = (low ^ high) * CITY_PAIR_MULTIPLIER;
    u64 b = (high ^ a ^ a >> 47) * CITY_PAIR_MULTIPLIER;
    b = (b ^ b >> 44) * CITY_PAIR_MULTIPLIER;
    return (b ^ b >> 41) * CITY_PAIR_MULTIPLIER;
}

INLINE void interleave(u64 *restrict pairs, const u64 *firsts, const u64 *seconds, size_t rows, size_t words)
{
    for (size_t row = 0; row < rows; row++) {
        memcpy(pairs + 2 * row * words, firsts + row * words, words * sizeof(u64));
        memcpy(pairs + (2 * row + 1) * words, seconds + row * words, words * sizeof(u64));
    }
}

static void rehash(const Hasher *hasher, u64 *hashes, const u64 *others, u32 count, const u128 *keys)
{
    enum { STEP = 64 };
    u64 pairs[(size_t)STEP * 4 + ARENA_PADDING / sizeof(u64)];
    size_t words = hasher->words;
    for (u32 start = 0; start < count; start += STEP) {
        u32 rows = MIN(STEP, count - start);
        if (words == 1)
            interleave(pairs, hashes + start, others + start, rows, 1);
        else
            interleave(pairs, hashes + start * words, others + start * words, rows, 2);
        hasher->algorithm->run(hashes + start * words,
                               (HashInput){ pairs, 16 * words, rows, keys ? keys + start : NULL });
    }
}

INLINE void combine(const Hasher *hasher, u64 *hashes, const u64 *others, u32 count, const u128 *keys)
{
    switch (hasher->algorithm->combining) {
    case BY_CITY:
        for (u32 i = 0; i < count; i++)
            hashes[i] = city_hash_pair(hashes[i], others[i]);
        break;
    case BY_FARM:
        for (u32 i = 0; i < count; i++)
            hashes[i] = farm_pair(hashes[i], others[i]);
        break;
    case BY_WY:
        for (u32 i = 0; i < count; i++)
            hashes[i] = wy64_pair(hashes[i], others[i]);
        break;
    case BY_XOR:
        for (u32 i = 0; i < count; i++)
            hashes[i] = (hasher->algorithm->bits == 32 ? int_hash32(hashes[i]) : int_hash64(hashes[i])) ^ others[i];
        break;
    case BY_REHASH:
        rehash(hasher, hashes, others, count, keys);
        break;
    case NOT_COMBINED:
        fail(NOT_IMPLEMENTED, "%s cannot combine several values", hasher->call->function->name);
    }
}

static u64 *new_hashes(const Hasher *hasher)
{
    return ARENA_ARRAY(hasher->arena, u64, hasher->rows * hasher->words);
}

static void add_hashes(Hasher *hasher, u64 *hashes)
{
    if (hasher->hashes)
        combine(hasher, hasher->hashes, hashes, hasher->rows, hasher->keys);
    else
        hasher->hashes = hashes;
}

static void set_hash(const Hasher *hasher, u64 *hashes, u32 row, u128 value)
{
    hashes[row * hasher->words + hasher->words - 1] = value >> 64;
    hashes[row * hasher->words] = hasher->algorithm->bits == 32 ? (u32)value : (u64)value;
}

static u64 *finish(const Hasher *hasher)
{
    if (hasher->hashes)
        return hasher->hashes;
    u64 *hashes = new_hashes(hasher);
    for (u32 row = 0; row < hasher->rows; row++)
        set_hash(hasher, hashes, row, HASH_OF_NO_VALUES);
    return hashes;
}

static bool is_small_number(const Type *type)
{
    return type->layout < NATIVE_LAYOUTS && type->id != TYPE_DECIMAL && type->id != TYPE_DATETIME64 &&
           type->id != TYPE_INTERVAL;
}

/* Java's hashCode() of a boxed integer. */
static void hash_java_integers(u64 *hashes, const Type *type, const Vector *flat)
{
    if (!layout_is_signed_integer(type->layout))
        fail(NOT_IMPLEMENTED, "javaHash takes no unsigned integers");
    numbers_convert(hashes, LAYOUT_I64, flat->data, type->layout, flat->rows);
    for (u32 row = 0; type->width == 8 && row < flat->rows; row++)
        hashes[row] ^= hashes[row] >> 32;
}

static void hash_nulls(const Hasher *hasher, u64 *hashes, const Type *type, const Vector *flat)
{
    for (u32 row = 0; type->nullable && flat->nulls && row < hasher->rows; row++) {
        if (!flat->nulls[row])
            continue;
        set_hash(hasher, hashes, row, HASH_OF_NULL);
        if (hasher->keys)
            rehash(hasher, hashes + row * hasher->words, (const u64[2]){ 0 }, 1, hasher->keys + row);
    }
}

static u64 *hash_scalars(const Hasher *hasher, const Type *type, const Vector *flat)
{
    u64 *hashes = new_hashes(hasher);
    HashInput input = { flat->data, 0, hasher->rows, hasher->keys };
    if (hasher->algorithm->mixes_integers && is_small_number(type)) {
        numbers_convert(hashes, LAYOUT_U64, flat->data, type_integer(false, type->width)->layout, hasher->rows);
        mix_integers(hashes, hasher->rows);
    } else if (hasher->algorithm->run == java_run && is_small_number(type) && !type_is_float(type) &&
               type->id != TYPE_IPV4) {
        hash_java_integers(hashes, type, flat);
    } else {
        if (type->layout != LAYOUT_STRING) {
            input.values = bytes_of_values(hasher->arena, type, flat);
            input.width = type->width;
        }
        hasher->algorithm->run(hashes, input);
    }
    hash_nulls(hasher, hashes, type, flat);
    return hashes;
}

static void add_values(Hasher *hasher, const Type *type, const Vector *vector);

typedef struct {
    u32 row;
    u32 next;
    u32 end;
} OpenArray;

INLINE void copy_hash(u64 *to, const u64 *from, size_t words)
{
    to[0] = from[0];
    to[words - 1] = from[words - 1];
}

/* To rehash in batches, all the arrays take their first elements, then their second, and so on. */
static void rehash_elements(const Hasher *hasher, const Span *spans, const u64 *elements)
{
    enum { TILE = 256 };
    size_t words = hasher->words;
    u32 start = 0;
    for (u32 first = 0; first < hasher->rows; first += TILE) {
        OpenArray open[TILE];
        u32 count = 0;
        for (u32 row = first; row < MIN(first + TILE, hasher->rows); start += spans[row++].size) {
            open[count] = (OpenArray){ row, start, start + spans[row].size };
            count += spans[row].size != 0;
        }
        while (count) {
            u64 hashes[2 * TILE];
            u64 others[2 * TILE];
            u128 keys[TILE];
            for (size_t i = 0; i < count; i++) {
                copy_hash(hashes + i * words, hasher->hashes + open[i].row * words, words);
                copy_hash(others + i * words, elements + open[i].next++ * words, words);
                keys[i] = hasher->keys ? hasher->keys[open[i].row] : 0;
            }
            rehash(hasher, hashes, others, count, hasher->keys ? keys : NULL);
            u32 left = 0;
            for (size_t i = 0; i < count; i++) {
                copy_hash(hasher->hashes + open[i].row * words, hashes + i * words, words);
                open[left] = open[i];
                left += open[i].next < open[i].end;
            }
            count = left;
        }
    }
}

/* An array counts as its size, then its elements. */
static void add_arrays(Hasher *hasher, const Type *type, const Vector *flat)
{
    const Span *spans = flat->data;
    u64 *sizes = new_hashes(hasher);
    for (u32 row = 0; row < hasher->rows; row++) {
        u32 size = spans[row].size;
        set_hash(hasher, sizes, row, hasher->algorithm->bits == 64 ? int_hash64(size) : int_hash32(size));
    }
    add_hashes(hasher, sizes);

    Elements elements = elements_of(hasher->arena, &flat, 1, hasher->rows);
    Hasher inner = { hasher->arena, hasher->call, hasher->algorithm, hasher->words, elements.values.rows };
    if (!inner.rows)
        return;
    if (hasher->keys) {
        u128 *keys = ARENA_ARRAY(hasher->arena, u128, inner.rows);
        for (u32 i = 0; i < inner.rows; i++)
            keys[i] = hasher->keys[elements.rows[i]];
        inner.keys = keys;
    }
    add_values(&inner, type->children[0], elements.values.columns[0]);
    const u64 *hashes = finish(&inner);
    if (hasher->algorithm->combining == BY_REHASH) {
        rehash_elements(hasher, spans, hashes);
        return;
    }
    for (u32 i = 0; i < inner.rows; i++)
        combine(hasher, hasher->hashes + elements.rows[i] * hasher->words, hashes + i * hasher->words, 1, NULL);
}

/* A NULL counts as one value, and any other tuple as its fields. */
static void add_nullable_tuples(Hasher *hasher, const Type *type, const Vector *flat)
{
    size_t words = hasher->words;
    Hasher of_nulls = *hasher;
    if (hasher->hashes)
        of_nulls.hashes = arena_copy(hasher->arena, hasher->hashes, hasher->rows * words * sizeof(u64));
    u64 *nulls = ARENA_ZEROED(hasher->arena, u64, hasher->rows * words);
    hash_nulls(hasher, nulls, type, flat);
    add_hashes(&of_nulls, nulls);
    add_values(hasher, type_plain(hasher->arena, type), flat);
    for (u32 row = 0; row < hasher->rows; row++) {
        if (flat->nulls[row])
            copy_hash(hasher->hashes + row * words, of_nulls.hashes + row * words, words);
    }
}

static void add_values(Hasher *hasher, const Type *type, const Vector *vector)
{
    if (type->id == TYPE_VARIANT || type->id == TYPE_STATE || type->id == TYPE_QBIT)
        fail(NOT_IMPLEMENTED, "%s cannot hash %s", hasher->call->function->name, type_name(hasher->arena, type));
    const Vector *flat = vector_flatten(hasher->arena, vector);
    if (type_is_nullable_tuple(type) && flat->nulls) {
        add_nullable_tuples(hasher, type, flat);
    } else if (type->layout == LAYOUT_TUPLE) {
        if (!type->child_count)
            hasher->hashes = finish(hasher);
        for (u32 i = 0; i < type->child_count; i++)
            add_values(hasher, type->children[i], flat->children[i]);
    } else if (type->layout == LAYOUT_ARRAY) {
        add_arrays(hasher, type, flat);
    } else {
        add_hashes(hasher, hash_scalars(hasher, type, flat));
    }
}

static const u128 *keys_of(const Batch *batch)
{
    const u64 *low = vector_flatten(batch->arena, batch->arguments[0]->children[0])->data;
    const u64 *high = vector_flatten(batch->arena, batch->arguments[0]->children[1])->data;
    u128 *keys = ARENA_ARRAY(batch->arena, u128, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        keys[row] = (u128)high[row] << 64 | low[row];
    return keys;
}

static const Vector *run_hash(const Batch *batch)
{
    const Call *call = batch->call;
    const Algorithm *algorithm = call->data;
    Hasher hasher = { batch->arena, call, algorithm, CEIL_DIV(algorithm->bits, 64), batch->rows };
    if (algorithm->is_keyed && call->count)
        hasher.keys = keys_of(batch);
    for (u32 i = algorithm->is_keyed; i < call->count; i++)
        add_values(&hasher, call->types[i], batch->arguments[i]);
    const u64 *hashes = finish(&hasher);
    if (type_is_string(call->result))
        return strings_of_size(batch, hashes, sizeof(u128));
    if (algorithm->bits >= 64)
        return vector_over(batch->arena, call->result, hashes, NULL, batch->rows);
    Vector *result = vector_new(batch->arena, call->result, batch->rows);
    numbers_convert(result->data, LAYOUT_U32, hashes, LAYOUT_U64, batch->rows);
    return result;
}

static bool is_key(const Type *type)
{
    return type->id == TYPE_TUPLE && type->child_count == 2 && type_equal(type->children[0], type_of(TYPE_UINT64)) &&
           type_equal(type->children[1], type_of(TYPE_UINT64));
}

static void bind_hash(Context *context, Call *call)
{
    const Algorithm *algorithm = call->data;
    if (algorithm->is_keyed && call->count && !is_key(call->types[0]))
        fail(BAD_ARGUMENTS, "The key of %s must be a Tuple(UInt64, UInt64)", call->function->name);
    bool is_java = algorithm->combining == NOT_COMBINED;
    call->result = algorithm->bits == 128 && !algorithm->is_number ? type_fixed_string(context->shared, sizeof(u128))
                                                                   : type_integer(is_java, algorithm->bits / 8);
    call->can_fail = algorithm->run == java_utf16_run;
    call->costly = true;
}

#define HASH(name, ...)                                         \
    name, 0, ANY_COUNT, bind_hash, run_hash, &(const Algorithm) \
    {                                                           \
        __VA_ARGS__                                             \
    }

// clang-format off
const Function hash_functions[] = {
    { HASH("cityHash64", city64_run, 64, BY_CITY, .mixes_integers = true),
      .doc = "CityHash 1.0.2 of any values.", .example = { "cityHash64('a')", "2603192927274642682" } },
    { HASH("farmFingerprint64", farm64_run, 64, BY_FARM, .mixes_integers = true),
      .doc = "FarmHash's Fingerprint64 of any values.", .example = { "farmFingerprint64('a')", "12917804110809363939" } },
    { HASH("farmHash64", farm_hash64_run, 64, BY_CITY, .mixes_integers = true),
      .doc = "FarmHash's Hash64 of any values, as on x86-64.", .example = { "farmHash64('a')", "12917804110809363939" } },
    { HASH("metroHash64", metro64_run, 64, BY_CITY, .mixes_integers = true),
      .doc = "MetroHash of any values.", .example = { "metroHash64('a')", "6759146875928959315" } },
    { HASH("wyHash64", wy64_run, 64, BY_WY),
      .doc = "wyhash of any values.", .example = { "wyHash64('a')", "7852112099385141351" } },
    { HASH("halfMD5", half_md5_run, 64, BY_REHASH),
      .doc = "The first 8 bytes of the MD5 of any values.", .example = { "halfMD5('a')", "919145239626757800" } },
    { HASH("sipHash64", sip64_run, 64, BY_REHASH),
      .doc = "SipHash-2-4 of any values.", .example = { "sipHash64('a')", "10863254463029944905" } },
    { HASH("sipHash128", sip128_run, 128, BY_REHASH),
      .doc = "ClickHouse's 128-bit form of SipHash.",
      .example = { "hex(sipHash128('a'))", "71315E763CCB60893893CDBB5CC3A21F" } },
    { HASH("sipHash128Reference", sip128_reference_run, 128, BY_REHASH),
      .doc = "The standard 128-bit SipHash.",
      .example = { "hex(sipHash128Reference('a'))", "FFCC4E749C37A0BEE6C404890ECD7325" } },
    { HASH("sipHash64Keyed", sip64_run, 64, BY_REHASH, .is_keyed = true),
      .doc = "sipHash64 with a key of two UInt64.",
      .example = { "sipHash64Keyed((1::UInt64, 2::UInt64), 'a')", "5158252350249958646" } },
    { HASH("sipHash128Keyed", sip128_run, 128, BY_REHASH, .is_keyed = true),
      .doc = "sipHash128 with a key of two UInt64.",
      .example = { "hex(sipHash128Keyed((1::UInt64, 2::UInt64), 'a'))", "7A8AD4F2115F08188C76AC243F949D5F" } },
    { HASH("sipHash128ReferenceKeyed", sip128_reference_run, 128, BY_REHASH, .is_keyed = true),
      .doc = "sipHash128Reference with a key of two UInt64.",
      .example = { "hex(sipHash128ReferenceKeyed((1::UInt64, 2::UInt64), 'a'))", "9B458EFAD72B6ACBA51B89563BB82AD4" } },
    { HASH("xxHash32", xx32_run, 32, BY_XOR),
      .doc = "The 32-bit xxHash of any values.", .example = { "xxHash32('a')", "1426945110" } },
    { HASH("xxHash64", xx64_run, 64, BY_CITY),
      .doc = "The 64-bit xxHash of any values.", .example = { "xxHash64('a')", "15154266338359012955" } },
    { HASH("xxh3", xxh3_run, 64, BY_CITY),
      .doc = "The 64-bit XXH3 of any values.", .example = { "xxh3('a')", "16629034431890738719" } },
    { HASH("xxh3_128", xxh3_128_run, 128, BY_REHASH, .is_number = true),
      .doc = "The 128-bit XXH3 of any values.", .example = { "hex(xxh3_128('a'))", "A96FAF705AF16834E6C632B61E964E1F" } },
    { HASH("murmurHash2_32", murmur2_32_run, 32, BY_XOR),
      .doc = "The 32-bit MurmurHash2 of any values.", .example = { "murmurHash2_32('a')", "2456313694" } },
    { HASH("murmurHash2_64", murmur2_64_run, 64, BY_XOR),
      .doc = "The 64-bit MurmurHash2 of any values.", .example = { "murmurHash2_64('a')", "510903276987443985" } },
    { HASH("gccMurmurHash", murmur_gcc_run, 64, BY_XOR),
      .doc = "MurmurHash2 with libstdc++'s seed.", .example = { "gccMurmurHash('a')", "4993892634952068459" } },
    { HASH("kafkaMurmurHash", murmur_kafka_run, 32, BY_XOR),
      .doc = "MurmurHash2 as Kafka picks partitions by it.", .example = { "kafkaMurmurHash('a')", "584102524" } },
    { HASH("murmurHash3_32", murmur3_32_run, 32, BY_XOR),
      .doc = "The 32-bit MurmurHash3 of any values.", .example = { "murmurHash3_32('a')", "1009084850" } },
    { HASH("murmurHash3_64", murmur3_64_run, 64, BY_XOR),
      .doc = "The 128-bit MurmurHash3, folded in half.", .example = { "murmurHash3_64('a')", "7196874446409822675" } },
    { HASH("murmurHash3_128", murmur3_128_run, 128, BY_REHASH),
      .doc = "The 128-bit MurmurHash3 of any values.",
      .example = { "hex(murmurHash3_128('a'))", "897859F6655555855A890E51483AB5E6" } },
    { HASH("javaHash", java_run, 32, NOT_COMBINED),
      .doc = "Java's hashCode() of a string or a signed integer.", .example = { "javaHash('ab')", "3105" } },
    { HASH("javaHashUTF16LE", java_utf16_run, 32, NOT_COMBINED),
      .doc = "Java's hashCode() of a string in UTF-16LE.", .example = { "javaHashUTF16LE('a\\0b\\0')", "3105" } },
    { HASH("hiveHash", hive_run, 32, NOT_COMBINED),
      .doc = "javaHash of a string, without the sign.", .example = { "hiveHash('ab')", "3105" } },
    { 0 },
};
// clang-format on
