/* Functions over bitmaps: sets of integers, held as states of groupBitmap. */
#include "runtime/column/builder.h"
#include "runtime/column/elements.h"
#include "runtime/column/sort_words.h"
#include "sql/aggregates/bitmap.h"
#include "sql/aggregates/inputs.h"
#include "sql/functions/collections/arrays.h"

/* Up to this size, an array is sorted by insertion. */
#define SHORT_ARRAY 16
/* A bitmap this many times the size of another is searched, not walked. */
#define LOPSIDED 16
#define WORDS_BETWEEN_CHECKS 65536

/* Which values an operation on two sets keeps, and what it gives of them. */
enum { FIRST_ONLY = 1, BOTH = 2, SECOND_ONLY = 4, GIVES_COUNT = 8, GIVES_ANY = 16, GIVES_NONE = 32 };
/* What a function of one bitmap gives. */
enum { CARDINALITY, SMALLEST, LARGEST, CONTAINS, IN_RANGE, FROM_VALUE, FROM_POSITION };

/* Reads an argument's bitmaps, once for as long as rows repeat one. */
typedef struct {
    Buffer room;
    const Vector *states;
    Str last;
    Bitmap bitmap;
} Reader;

INLINE Bitmap read_row(Reader *reader, u32 row)
{
    Str state = vector_str(reader->states, row);
    if (state.data != reader->last.data || state.size != reader->last.size)
        reader->bitmap = bitmap_read(&reader->room, state);
    reader->last = state;
    return reader->bitmap;
}

static int operation_of(const Call *call)
{
    return *(const int *)call->data;
}

static const Type *take_bitmap(Context *context, Call *call, u32 index)
{
    const Type *element = bitmap_element(call->types[index]);
    call_expect(context, call, index, element, "a bitmap");
    call->can_fail = true;
    call->costly = true;
    call->takes_constants = true;
    return element;
}

/* The result lies in `room`. */
INLINE Bitmap bitmap_of_words(Buffer *room, const u64 *words, u32 count)
{
    u64 *sorted = (u64 *)buffer_reserve(room, 2 * (size_t)count * sizeof(u64));
    if (count > SHORT_ARRAY)
        sort_words(memcpy(sorted, words, count * sizeof(u64)), sorted + count, count, 0, count);
    for (u32 i = 0; count <= SHORT_ARRAY && i < count; i++) {
        u32 at = i;
        for (; at > 0 && sorted[at - 1] > words[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = words[i];
    }
    Bitmap bitmap = { sorted, count > 0 };
    for (u32 i = 1; i < count; i++) {
        bool is_new = sorted[i] != sorted[i - 1];
        sorted[bitmap.count] = sorted[i];
        bitmap.count += is_new;
    }
    return bitmap;
}

static const Vector *run_build(const Batch *batch)
{
    Packed packed = arrays_pack(batch->arena, batch->arguments[0]);
    const u64 *words = words_of(batch->arena, packed.elements);
    Buffer room = { batch->arena };
    Str *states = ARENA_ARRAY(batch->arena, Str, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Span span = packed.spans[row];
        states[row] = bitmap_write(batch->arena, bitmap_of_words(&room, words + span.start, span.size));
    }
    return batch_values(batch, states);
}

static void bind_build(Context *context, Call *call)
{
    const Type *element = call->types[0]->id == TYPE_ARRAY ? call->types[0]->children[0] : call->types[0];
    bool suits = element != call->types[0] && type_is_integer(element) && type_is_native_number(element);
    call_expect(context, call, 0, suits && !element->nullable, "an array of integers");
    call->result = aggregate_state_type(context, STR("groupBitmap"), (Exprs){ 0 }, &element, 1);
    call->costly = true;
}

static const Vector *run_to_array(const Batch *batch)
{
    Reader reader = { { batch->arena }, batch->arguments[0] };
    Builder arrays = builder_start(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Bitmap bitmap = read_row(&reader, row);
        for (u32 i = 0; i < bitmap.count; i++)
            builder_add_integer(&arrays.children[0], bitmap.words[i]);
        builder_end_array(&arrays);
    }
    return builder_finish(&arrays);
}

static void bind_to_array(Context *context, Call *call)
{
    call->result = type_array(context->shared, take_bitmap(context, call, 0));
}

static u32 count_below(Bitmap bitmap, u64 word)
{
    u32 low = 0;
    for (u32 high = bitmap.count; low < high;) {
        u32 middle = low + (high - low) / 2;
        if (bitmap.words[middle] < word)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Bitmap subset(int operation, Bitmap bitmap, u64 from, u64 extent)
{
    u32 start = operation == FROM_POSITION ? MIN(from, bitmap.count) : count_below(bitmap, from);
    u32 size =
        operation == IN_RANGE ? count_below(bitmap, MAX(from, extent)) - start : MIN(extent, bitmap.count - start);
    return (Bitmap){ size ? bitmap.words + start : NULL, size };
}

static u64 measure(int operation, Bitmap bitmap, u64 word)
{
    if (operation == CONTAINS) {
        u32 at = count_below(bitmap, word);
        return at < bitmap.count && bitmap.words[at] == word;
    }
    if (operation == CARDINALITY)
        return bitmap.count;
    if (bitmap.count == 0)
        return operation == SMALLEST ? UINT32_MAX : 0;
    return bitmap.words[operation == SMALLEST ? 0 : bitmap.count - 1];
}

static const Vector *run_single(const Batch *batch)
{
    int operation = operation_of(batch->call);
    Reader reader = { { batch->arena }, batch->arguments[0] };
    const u64 *first = batch->call->count > 1 ? words_of(batch->arena, batch->arguments[1]) : NULL;
    const u64 *second = batch->call->count > 2 ? words_of(batch->arena, batch->arguments[2]) : NULL;
    Builder results = builder_start(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Bitmap bitmap = read_row(&reader, row);
        u64 word = first ? first[row] : 0;
        if (second)
            builder_add_view(&results, bitmap_write(batch->arena, subset(operation, bitmap, word, second[row])));
        else
            builder_add_integer(&results, measure(operation, bitmap, word));
    }
    return builder_finish(&results);
}

static void bind_single(Context *context, Call *call)
{
    take_bitmap(context, call, 0);
    for (u32 i = 1; i < call->count; i++)
        call_expect(context, call, i, type_is_integer(call->types[i]) && type_is_native_number(call->types[i]),
                    "an integer");
    call->result = call->count == 3 ? call->types[0] : type_of(call->count == 2 ? TYPE_UINT8 : TYPE_UINT64);
}

INLINE Bitmap merged(Bitmap a, Bitmap b, int operation, Buffer *scratch)
{
    Bitmap kept = { (u64 *)buffer_reserve(scratch, ((size_t)a.count + b.count + 1) * sizeof(u64)) };
    u32 i = 0;
    u32 j = 0;
    while (i < a.count && j < b.count) {
        u64 first = a.words[i];
        u64 second = b.words[j];
        kept.words[kept.count] = MIN(first, second);
        kept.count += (operation & (first == second ? BOTH : first < second ? FIRST_ONLY : SECOND_ONLY)) != 0;
        i += first <= second;
        j += second <= first;
    }
    while ((operation & FIRST_ONLY) && i < a.count)
        kept.words[kept.count++] = a.words[i++];
    while ((operation & SECOND_ONLY) && j < b.count)
        kept.words[kept.count++] = b.words[j++];
    return kept;
}

INLINE u64 count_common(Bitmap small, Bitmap large)
{
    u64 common = 0;
    if (large.count / LOPSIDED > small.count) {
        for (u32 i = 0; i < small.count; i++)
            common += measure(CONTAINS, large, small.words[i]);
        return common;
    }
    for (u32 i = 0, j = 0; i < small.count && j < large.count;) {
        u64 first = small.words[i];
        u64 second = large.words[j];
        common += first == second;
        i += first <= second;
        j += second <= first;
    }
    return common;
}

/* The size of merged(). */
INLINE u64 count_merged(Bitmap a, Bitmap b, int operation)
{
    u64 common = a.count < b.count ? count_common(a, b) : count_common(b, a);
    return (operation & BOTH ? common : 0) + (operation & FIRST_ONLY ? a.count - common : 0) +
           (operation & SECOND_ONLY ? b.count - common : 0);
}

static const Vector *run_pair(const Batch *batch)
{
    int operation = operation_of(batch->call);
    Reader readers[] = { { { batch->arena }, batch->arguments[0] }, { { batch->arena }, batch->arguments[1] } };
    Vector *results = vector_new(batch->arena, batch->call->result, batch->rows);
    Buffer scratch = { batch->arena };
    u64 unchecked = 0;
    for (u32 row = 0; row < batch->rows; row++) {
        Bitmap a = read_row(&readers[0], row);
        Bitmap b = read_row(&readers[1], row);
        unchecked += (u64)a.count + b.count;
        if (unchecked > WORDS_BETWEEN_CHECKS) {
            context_check(batch->context);
            unchecked = 0;
        }
        if (operation < GIVES_COUNT)
            ((Str *)results->data)[row] = bitmap_write(batch->arena, merged(a, b, operation, &scratch));
        else if (operation & GIVES_COUNT)
            ((u64 *)results->data)[row] = count_merged(a, b, operation);
        else
            ((u8 *)results->data)[row] = !count_merged(a, b, operation) == !(operation & GIVES_ANY);
    }
    return results;
}

static void bind_pair(Context *context, Call *call)
{
    const Type *element = take_bitmap(context, call, 0);
    call_expect(context, call, 1, type_equal(element, take_bitmap(context, call, 1)), "a bitmap of the same type");
    int operation = operation_of(call);
    call->result =
        operation < GIVES_COUNT ? call->types[0] : type_of(operation & GIVES_COUNT ? TYPE_UINT64 : TYPE_UINT8);
}

static void replace_value(Bitmap *bitmap, u64 from, u64 to)
{
    u32 at = count_below(*bitmap, from);
    if (at == bitmap->count || bitmap->words[at] != from)
        return;
    memmove(bitmap->words + at, bitmap->words + at + 1, (--bitmap->count - at) * sizeof(u64));
    at = count_below(*bitmap, to);
    if (at < bitmap->count && bitmap->words[at] == to)
        return;
    memmove(bitmap->words + at + 1, bitmap->words + at, (bitmap->count++ - at) * sizeof(u64));
    bitmap->words[at] = to;
}

static const Vector *run_transform(const Batch *batch)
{
    Elements pairs = elements_of(batch->arena, batch->arguments + 1, 2, batch->rows);
    const u64 *from = words_of(batch->arena, pairs.values.columns[0]);
    const u64 *to = words_of(batch->arena, pairs.values.columns[1]);
    Vector *results = vector_new(batch->arena, batch->call->result, batch->rows);
    Buffer room = { batch->arena };
    for (u32 row = 0, at = 0; row < batch->rows; row++) {
        Bitmap bitmap = bitmap_read(&room, vector_str(batch->arguments[0], row));
        for (; at < pairs.values.rows && pairs.rows[at] == row; at++) {
            context_check(batch->context);
            replace_value(&bitmap, from[at], to[at]);
        }
        ((Str *)results->data)[row] = bitmap_write(batch->arena, bitmap);
    }
    return results;
}

static void bind_transform(Context *context, Call *call)
{
    const Type *array = type_array(context->shared, take_bitmap(context, call, 0));
    for (u32 i = 1; i < call->count; i++) {
        call_expect(context, call, i, call->types[i]->id == TYPE_ARRAY, "an array");
        call_cast_argument(context, call, i, array);
    }
    call->result = call->types[0];
}

#define SOME "bitmapBuild([1, 3, 5, 7])"
#define OF_ONE(name, count, operation, its_doc, sql, result)                                                 \
    {                                                                                                        \
        name, count, count, bind_single, run_single, &(const int){ operation }, .doc = its_doc, .example = { \
            sql,                                                                                             \
            result                                                                                           \
        }                                                                                                    \
    }
#define OF_TWO(name, operation, its_doc, outer, result)                                          \
    {                                                                                            \
        name, 2, 2, bind_pair, run_pair, &(const int){ operation }, .doc = its_doc, .example = { \
            outer "(" name "(" SOME ", bitmapBuild([3, 4])))",                                   \
            result                                                                               \
        }                                                                                        \
    }
#define SET_OPERATION(name, operation, values, result, count)                               \
    OF_TWO(name, operation, "A bitmap of the values " values ".", "bitmapToArray", result), \
        OF_TWO(name "Cardinality", (operation) | GIVES_COUNT, "How many values are " values ".", "", count)

const Function bitmap_functions[] = {
    { "bitmapBuild", 1, 1, bind_build, run_build, .doc = "A bitmap of an array's integers.",
      .example = { "bitmapCardinality(bitmapBuild([2, 2, 9]))", "2" } },
    { "bitmapToArray", 1, 1, bind_to_array, run_to_array, .doc = "A bitmap's values, in order.",
      .example = { "bitmapToArray(bitmapBuild([9, 2]))", "[2,9]" } },
    { "bitmapTransform", 3, 3, bind_transform, run_transform,
      .doc = "Replaces each value of one array, in turn, by its partner in another.",
      .example = { "bitmapToArray(bitmapTransform(" SOME ", [1, 2], [9, 8]))", "[3,5,7,9]" } },
    OF_ONE("bitmapCardinality", 1, CARDINALITY, "How many values a bitmap has.", "bitmapCardinality(" SOME ")", "4"),
    OF_ONE("bitmapMin", 1, SMALLEST, "A bitmap's smallest value, or 4294967295 if it is empty.", "bitmapMin(" SOME ")",
           "1"),
    OF_ONE("bitmapMax", 1, LARGEST, "A bitmap's largest value, or 0 if it is empty.", "bitmapMax(" SOME ")", "7"),
    OF_ONE("bitmapContains", 2, CONTAINS, "Whether a bitmap has a value.", "bitmapContains(" SOME ", 3)", "1"),
    OF_ONE("bitmapSubsetInRange", 3, IN_RANGE, "The values from a start up to, but without, an end.",
           "bitmapToArray(bitmapSubsetInRange(" SOME ", 3, 7))", "[3,5]"),
    OF_ONE("bitmapSubsetLimit", 3, FROM_VALUE, "So many values, from a given one on.",
           "bitmapToArray(bitmapSubsetLimit(" SOME ", 2, 2))", "[3,5]"),
    OF_ONE("subBitmap", 3, FROM_POSITION, "So many values, after skipping some.",
           "bitmapToArray(subBitmap(" SOME ", 2, 2))", "[5,7]"),
    SET_OPERATION("bitmapAnd", BOTH, "in both bitmaps", "[3]", "1"),
    SET_OPERATION("bitmapOr", FIRST_ONLY | BOTH | SECOND_ONLY, "in either bitmap", "[1,3,4,5,7]", "5"),
    SET_OPERATION("bitmapXor", FIRST_ONLY | SECOND_ONLY, "in just one bitmap", "[1,4,5,7]", "4"),
    SET_OPERATION("bitmapAndnot", FIRST_ONLY, "in only the first bitmap", "[1,5,7]", "3"),
    OF_TWO("bitmapHasAny", BOTH | GIVES_ANY, "Whether two bitmaps share a value.", "", "1"),
    OF_TWO("bitmapHasAll", SECOND_ONLY | GIVES_NONE, "Whether the first bitmap has every value of the second.", "",
           "0"),
    { 0 },
};
