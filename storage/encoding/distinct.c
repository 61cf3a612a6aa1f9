#include "storage/encoding/distinct.h"

#include "runtime/base/hash.h"
#include "runtime/column/selection.h"

#define BATCH 128
/* Hashing stops here if hardly a row has repeated. */
#define TRIAL_ROWS 8192
/* About what a row's code takes, in bytes of text before compression. */
#define CODE_COST 4

typedef struct {
    u32 *slots; /* an entry's number plus one, under the high bits of its hash */
    u32 mask;
    u64 collisions;
    Str *entries;
    u32 count;
} Table;

/* Of a string of at most eight bytes. */
INLINE u64 short_word(Str value)
{
    return value.size ? load_u64(value.data) << (64 - 8 * value.size) : 0;
}

INLINE u64 hash_of(Str value)
{
    return value.size <= 8 ? hash_combine(value.size, hash_combine(0, short_word(value))) : hash_str(value);
}

INLINE bool same(Str a, Str b)
{
    if (a.size != b.size)
        return false;
    return a.size <= 8 ? short_word(a) == short_word(b) : a.data == b.data || memcmp(a.data, b.data, a.size) == 0;
}

INLINE u32 find_or_add(Table *table, Str value, u64 hash)
{
    u32 tag = (u32)(hash >> 32) & ~table->mask;
    u32 at = hash & table->mask;
    for (u32 slot; (slot = table->slots[at]); at = (at + 1) & table->mask, table->collisions++) {
        u32 entry = (slot & table->mask) - 1;
        if ((slot & ~table->mask) == tag && same(table->entries[entry], value))
            return entry;
    }
    table->entries[table->count++] = value;
    table->slots[at] = tag | table->count;
    return table->count - 1;
}

static Str hidden_value(Arena *arena, const Type *type)
{
    return vector_str(vector_defaults(arena, type, 1), 0);
}

/* Gives each row of `flat` its code, and returns the entries. With `may_give_up`, NULL if rows seem not to repeat. */
static const Vector *number_rows(Arena *arena, const Vector *flat, u32 *codes, bool may_give_up)
{
    const Str *values = flat->data;
    size_t rows = flat->rows;
    u64 slot_count = MIN(next_power_of_two(2 * rows), (u64)1 << 32);
    Table table = { ARENA_ZEROED(arena, u32, slot_count), slot_count - 1, 0, ARENA_ARRAY(arena, Str, rows) };
    u32 null_entry = UINT32_MAX;
    for (size_t start = 0; start < rows; start += BATCH) {
        if (table.collisions > 16 * rows || (may_give_up && start == TRIAL_ROWS && table.count > start - start / 64))
            return NULL;
        size_t end = MIN(rows, start + BATCH);
        u64 hashes[BATCH];
        for (size_t row = start; row < end; row++) {
            strings_prefetch(values, row, rows);
            hashes[row - start] = hash_of(values[row]);
            __builtin_prefetch(&table.slots[hashes[row - start] & table.mask]);
        }
        for (size_t row = start; row < end; row++) {
            bool is_null = flat->nulls && flat->nulls[row];
            if (UNLIKELY(is_null && null_entry == UINT32_MAX)) {
                null_entry = table.count++;
                table.entries[null_entry] = hidden_value(arena, flat->type);
            }
            codes[row] = is_null ? null_entry : find_or_add(&table, values[row], hashes[row - start]);
        }
    }
    Vector *entries = vector_over(arena, flat->type, table.entries, NULL, table.count);
    if (null_entry != UINT32_MAX) {
        entries->nulls = ARENA_ZEROED(arena, u8, table.count);
        entries->nulls[null_entry] = 1;
    }
    return entries;
}

/* Hashes each used entry once. */
static const Vector *number_entries(Arena *arena, const Vector *dictionary, u32 *codes)
{
    u32 *numbers = ARENA_ZEROED(arena, u32, dictionary->entries->rows);
    u32 *used = ARENA_ARRAY(arena, u32, (size_t)dictionary->rows + 1);
    u32 used_count = 0;
    for (u32 row = 0, rows = dictionary->rows; row < rows; row++) {
        u32 entry = dictionary->codes[row];
        u32 number = numbers[entry];
        used[used_count] = entry;
        used_count += number == 0;
        number = number ? number : used_count;
        numbers[entry] = number;
        codes[row] = number - 1;
    }
    u32 *merged = ARENA_ARRAY(arena, u32, used_count);
    const Vector *candidates = vector_gather(arena, dictionary->entries, used, used_count);
    const Vector *entries =
        number_rows(arena, candidates, merged, used_count > dictionary->rows - dictionary->rows / 8);
    for (u32 row = 0, rows = dictionary->rows; entries && entries->rows < used_count && row < rows; row++)
        codes[row] = merged[codes[row]];
    return entries;
}

/* Few entries always pay, because queries then work on codes. */
static bool dictionary_pays(const Vector *entries, u32 rows)
{
    u64 entry_bytes = vector_bytes(entries) / entries->rows;
    return entries->rows <= rows / 2 || (rows - entries->rows) * entry_bytes > (u64)rows * CODE_COST;
}

static const Vector *without_hidden_values(Arena *arena, const Vector *flat)
{
    if (!flat->nulls)
        return flat;
    Str hidden = hidden_value(arena, flat->type);
    Str *values = ARENA_ARRAY(arena, Str, flat->rows);
    for (u32 row = 0; row < flat->rows; row++)
        values[row] = flat->nulls[row] ? hidden : vector_str(flat, row);
    return vector_over(arena, flat->type, values, flat->nulls, flat->rows);
}

const Vector *distinct_strings(Arena *arena, const Vector *strings)
{
    u32 rows = strings->rows;
    if (rows > 1) {
        u32 *codes = ARENA_ARRAY(arena, u32, rows);
        /* Far more entries than rows is a permutation of a larger vector. */
        bool by_entry = strings->form == VECTOR_DICTIONARY && strings->entries->rows / 32 <= rows;
        if (!by_entry)
            strings = vector_flatten(arena, strings);
        const Vector *entries =
            by_entry ? number_entries(arena, strings, codes) : number_rows(arena, strings, codes, true);
        if (entries && dictionary_pays(entries, rows))
            return vector_dictionary(arena, entries, codes, rows);
    }
    return without_hidden_values(arena, vector_flatten(arena, strings));
}
