#include "sql/exec/grouping/recurrence.h"

#define SMALLEST_SAMPLE 256

Recurrence recurrence_start(Arena *arena)
{
    KeyShape shape = key_shape(arena, (const Type *[]){ type_of(TYPE_UINT64) }, 1);
    return (Recurrence){ { arena }, key_table(arena_copy(arena, &shape, sizeof shape), sizeof(u64)) };
}

u64 recurring_groups(Recurrence *recurrence, Arena *scratch, f64 times)
{
    Buffer *hashes = &recurrence->hashes;
    KeyTable *distinct = &recurrence->distinct;
    KeyRows rows = { (u8 *)hashes->data, sizeof(u64), hashes->size / sizeof(u64) };
    if (rows.count < SMALLEST_SAMPLE)
        return 0;
    key_table_reserve(distinct, hashes->arena, rows.count);
    u64 *places = ARENA_ARRAY(scratch, u64, rows.count);
    keys_hash(distinct->shape, rows, places);
    key_table_add(distinct, rows, places, ARENA_ARRAY(scratch, u32, rows.count), NULL);
    hashes->size = 0;
    recurrence->sampled += rows.count;
    return (f64)recurrence->sampled >= times * distinct->entries.count ? (u64)distinct->entries.count * PARTITIONS : 0;
}
