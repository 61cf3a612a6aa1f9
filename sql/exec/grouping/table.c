#include "sql/exec/grouping/table.h"

#include "runtime/base/error.h"
#include "runtime/column/selection.h"

#define PREFETCH_DISTANCE 16

/* The hash's bits between those of the slot and those of the partition. */
INLINE u32 tag_of(u64 hash, u32 slot_mask)
{
    return (u32)(hash >> (32 - PARTITION_BITS)) & ~slot_mask;
}

static void refill_slots(KeyTable *table)
{
    u64 hashes[1024];
    for (u32 start = 0; start < table->entries.count; start += COUNT_OF(hashes)) {
        KeyRows some = table->entries;
        some.base += start * some.stride;
        some.count = MIN(COUNT_OF(hashes), some.count - start);
        keys_hash(table->shape, some, hashes);
        for (u32 i = 0; i < some.count; i++) {
            u32 at = hashes[i] & table->slot_mask;
            while (table->slots[at])
                at = (at + 1) & table->slot_mask;
            table->slots[at] = tag_of(hashes[i], table->slot_mask) | (start + i + 1);
        }
    }
}

void key_table_reserve(KeyTable *table, Arena *arena, u64 more)
{
    u64 needed = table->entries.count + more;
    if (needed <= table->capacity)
        return;
    if (needed > MOST_TABLE_ENTRIES)
        fail(MEMORY_LIMIT_EXCEEDED, "One hash table cannot hold more than %lu keys", MOST_TABLE_ENTRIES);
    size_t old = table->capacity;
    size_t capacity = next_power_of_two(MAX(needed, 16));
    size_t stride = table->entries.stride;
    /* Probing is fastest when slots are mostly empty, for as long as that fits the cache. */
    size_t slot_count = capacity * (capacity <= 32768 ? 4 : 2);
    size_t old_slot_count = old ? table->slot_mask + (size_t)1 : 0;
    table->entries.base = arena_grow(arena, table->entries.base, old * stride, capacity * stride);
    table->slots = arena_grow(arena, table->slots, old_slot_count * sizeof(u32), slot_count * sizeof(u32));
    table->capacity = capacity;
    table->slot_mask = slot_count - 1;
    memset(table->slots, 0, slot_count * sizeof(u32));
    refill_slots(table);
}

void key_table_clear(KeyTable *table)
{
    if (table->entries.count)
        memset(table->slots, 0, (table->slot_mask + (size_t)1) * sizeof(u32));
    table->entries.count = 0;
}

INLINE void add_rows(KeyTable *table, KeyRows rows, const u64 *hashes, u32 *restrict numbers, u32 word_count,
                     u32 string_count)
{
    u32 *slots = table->slots;
    u32 mask = table->slot_mask;
    u8 *entries = table->entries.base;
    u32 count = table->entries.count;
    size_t stride = rows.stride;
    for (u32 i = 0; i < rows.count; i++) {
        __builtin_prefetch(&slots[hashes[MIN(i + PREFETCH_DISTANCE, rows.count - 1)] & mask]);
        const u8 *row = rows.base + i * stride;
        u32 tag = tag_of(hashes[i], mask);
        for (u32 at = hashes[i] & mask;; at = (at + 1) & mask) {
            u32 slot = slots[at];
            if (slot == 0) {
                copy_words(entries + count * stride, row, stride);
                numbers[i] = count++;
                slots[at] = tag | count;
                break;
            }
            u32 number = (slot ^ tag) - 1;
            if (number < mask && keys_equal(entries + number * stride, row, word_count, string_count)) {
                numbers[i] = number;
                break;
            }
        }
    }
    table->entries.count = count;
}

static void keep_strings(KeyTable *table, u32 first, Arena *keeper)
{
    const KeyShape *shape = table->shape;
    KeyRows entries = table->entries;
    size_t total = 0;
    for (u32 i = first; i < entries.count; i++) {
        for (u32 s = 0; s < shape->string_count; s++)
            total += key_strings(shape, entries.base + i * entries.stride)[s].size;
    }
    char *bytes = arena_alloc(keeper, total + COPY_SLACK);
    for (u32 i = first; i < entries.count; i++) {
        Str *strings = key_strings(shape, entries.base + i * entries.stride);
        for (u32 s = 0; s < shape->string_count; s++) {
            copy_padded(bytes, strings[s].data, strings[s].size);
            strings[s].data = bytes;
            bytes += strings[s].size;
        }
    }
}

/* Whether every row has the strings of the entry that it was given. Fetching ahead hides the misses. */
static bool strings_match(const KeyTable *table, KeyRows rows, const u32 *numbers, u32 first_new)
{
    const KeyShape *shape = table->shape;
    u32 found[256];
    bool match = true;
    /* The first word of a lone string is its hash, with nothing mixed in. */
    size_t longest_proved = shape->count == 1 && shape->word_count == 1 ? LONGEST_HASHED_EXACTLY : 0;
    for (u32 row = 0, next_new = first_new; match && row < rows.count;) {
        u32 count = 0;
        for (; row < rows.count && count < COUNT_OF(found); row++) {
            bool is_new = numbers[row] == next_new;
            size_t size = key_strings(shape, rows.base + row * rows.stride)->size;
            bool is_proved = size - 1 < longest_proved && !is_new &&
                             size == key_strings(shape, table->entries.base + numbers[row] * rows.stride)->size;
            found[count] = row;
            count += !is_new && !is_proved;
            next_new += is_new;
        }
        for (u32 i = 0; i < count + PREFETCH_DISTANCE; i++) {
            for (u32 side = 0; i < count && side < 2; side++) {
                const u8 *key =
                    side ? rows.base + found[i] * rows.stride : table->entries.base + numbers[found[i]] * rows.stride;
                Str text = *key_strings(shape, key);
                __builtin_prefetch(text.data);
                __builtin_prefetch(text.data + text.size / 2);
                __builtin_prefetch(text.data + text.size);
            }
            u32 due = i >= PREFETCH_DISTANCE ? found[i - PREFETCH_DISTANCE] : UINT32_MAX;
            if (due != UINT32_MAX)
                match &= keys_equal(rows.base + due * rows.stride, table->entries.base + numbers[due] * rows.stride,
                                    shape->word_count, shape->string_count);
        }
    }
    return match;
}

void key_table_add(KeyTable *table, KeyRows rows, const u64 *hashes, u32 *numbers, Arena *keeper)
{
    const KeyShape *shape = table->shape;
    u32 first_new = table->entries.count;
    ENSURE(rows.stride == table->entries.stride && (u64)first_new + rows.count <= table->capacity);
    /* The words include the strings' hash, so rows are placed by those alone, and the strings checked afterwards. */
    if (shape->word_count == 1)
        add_rows(table, rows, hashes, numbers, 1, 0);
    else if (shape->word_count == 2)
        add_rows(table, rows, hashes, numbers, 2, 0);
    else
        add_rows(table, rows, hashes, numbers, shape->word_count, 0);
    if (shape->string_count && !strings_match(table, rows, numbers, first_new)) {
        key_table_clear(table);
        table->entries.count = first_new;
        refill_slots(table);
        add_rows(table, rows, hashes, numbers, shape->word_count, shape->string_count);
    }
    if (keeper && shape->string_count && table->entries.count > first_new)
        keep_strings(table, first_new, keeper);
}
