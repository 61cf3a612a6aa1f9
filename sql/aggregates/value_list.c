#include "sql/aggregates/value_list.h"

#include "runtime/column/row_binary.h"
#include "runtime/column/sort.h"
#include "sql/aggregates/state_memory.h"
#include "sql/aggregates/value_map.h"
#include "sql/exec/mask.h"

/* Where most rows start a group of their own, most lists never get a second item. */
#define FIRST_BYTES 16
#define SECOND_BYTES 64
#define PREFETCH_ROWS 16
#define FEW_PAIRS 48

void value_list_grow(ValueList *list, const AggregateWork *work, size_t more, u32 width)
{
    size_t needed = list->count + more;
    if (needed > UINT32_MAX)
        fail(TOO_LARGE_ARRAY_SIZE, "One aggregate state cannot hold %zu values", needed);
    size_t least = (list->capacity ? SECOND_BYTES : FIRST_BYTES) / width;
    size_t capacity = MIN(MAX(MAX(needed, 2 * (size_t)list->capacity), least), UINT32_MAX);
    u8 *items = state_memory_take(work, capacity * width);
    if (list->count)
        memcpy(items, list->items, (size_t)list->count * width);
    state_memory_give_back(work, list->items, (size_t)list->capacity * width);
    list->items = items;
    list->capacity = capacity;
}

INLINE u32 selected(Selection selection, u32 index)
{
    return selection.rows ? selection.rows[index] : index;
}

/* With many groups, both a list and its end miss the cache, so they are fetched ahead in turn. */
INLINE void scatter(const AggregateWork *work, States lists, const u8 *items, u32 width, Selection kept)
{
    for (u32 i = 0; i < kept.count; i++) {
        if (i + 2 * PREFETCH_ROWS < kept.count) {
            __builtin_prefetch(state_at(lists, selected(kept, i + 2 * PREFETCH_ROWS)));
            const ValueList *soon = state_at(lists, selected(kept, i + PREFETCH_ROWS));
            __builtin_prefetch((const void *)((uintptr_t)soon->items + (size_t)soon->count * width));
        }
        size_t row = selected(kept, i);
        value_list_add(state_at(lists, row), work, items + row * width, 1, width);
    }
}

void value_lists_add(const AggregateWork *work, States lists, const void *items, u32 width, const u8 *mask, u32 rows)
{
    Selection kept = mask_select(work->arena, mask, rows);
    if (lists.stride == 0 && !kept.rows)
        value_list_add((ValueList *)lists.base, work, items, kept.count, width);
    else if (width == 4)
        scatter(work, lists, items, 4, kept);
    else if (width == 8)
        scatter(work, lists, items, 8, kept);
    else if (width == 16)
        scatter(work, lists, items, 16, kept);
    else
        scatter(work, lists, items, width, kept);
}

void value_list_merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        ValueList *target = state_at(into, i);
        const ValueList *source = state_at(from, i);
        if (target->count)
            value_list_add(target, work, source->items, source->count, ((const ListOps *)ops)->width);
        else
            *target = *source;
    }
}

void value_list_save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const ListOps *self = (const ListOps *)ops;
    const ValueList *list = state;
    buffer_add_varint(out, list->count);
    if (!self->boxed)
        buffer_add(out, list->items, (size_t)list->count * self->width);
    for (u32 i = 0; self->boxed && i < list->count; i++)
        buffer_add_sized(out, ((const Str *)list->items)[i]);
}

void value_list_absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    const ListOps *self = (const ListOps *)ops;
    u64 count = cursor_varint(stored);
    cursor_expect(stored, count <= cursor_left(stored), "it ends too early");
    if (!self->boxed)
        value_list_add(state, work, cursor_take(stored, count * self->width), count, self->width);
    for (u64 i = 0; self->boxed && i < count; i++) {
        Str item = value_key_read(work->arena, self->boxed, stored);
        list_item_keep(self, work, &item);
        value_list_add(state, work, &item, 1, sizeof item);
    }
}

void value_list_borrow(const AggregateOps *ops, const AggregateWork *work, ValueList *list, Cursor *stored)
{
    Context local = *work->context;
    local.shared = work->arena;
    value_list_absorb(ops, &(AggregateWork){ &local, work->arena }, list, stored);
}

ListOps list_ops(u32 width)
{
    return (ListOps){
        { sizeof(ValueList), .merge = value_list_merge, .save = value_list_save, .absorb = value_list_absorb }, width
    };
}

ListOps list_ops_of_values(const Type *type)
{
    bool is_plain = layout_is_fixed(type->layout) && !type->nullable;
    ListOps self = list_ops(is_plain ? type->width : sizeof(Str));
    self.boxed = is_plain ? NULL : type;
    return self;
}

const u8 *list_items_of(const ListOps *self, Arena *arena, const Type *type, const Vector *values)
{
    return self->boxed ? (void *)values_encode(arena, type, values) : vector_flatten(arena, values)->data;
}

static size_t block_size(Str item)
{
    return next_power_of_two(MAX(item.size, sizeof(void *)));
}

void list_item_keep(const ListOps *self, const AggregateWork *work, void *item)
{
    Str *boxed = item;
    if (self->boxed && self->drops_items)
        boxed->data = memcpy(state_memory_take(work, block_size(*boxed)), boxed->data, boxed->size);
    else if (self->boxed)
        *boxed = str_copy(work->context->shared, *boxed);
}

void list_item_drop(const ListOps *self, const AggregateWork *work, const void *item)
{
    const Str *boxed = item;
    if (self->boxed && self->drops_items)
        state_memory_give_back(work, (void *)boxed->data, block_size(*boxed));
}

void value_list_append(const ListOps *self, const AggregateWork *work, ValueList *list, const ValueList *more)
{
    size_t first = list->count;
    value_list_add(list, work, more->items, more->count, self->width);
    for (size_t i = first; self->boxed && i < list->count; i++)
        list_item_keep(self, work, list->items + i * self->width);
}

const Vector *list_items_load(const ListOps *self, Arena *arena, const Type *type, const void *items, u32 count)
{
    if (!self->boxed && count)
        return vector_over(arena, type, items, NULL, count);
    Builder values = builder_start(arena, type, count);
    for (u32 i = 0; i < count; i++) {
        Cursor bytes = cursor_over(((const Str *)items)[i], LOGICAL_ERROR, "An aggregate state");
        value_decode(&values, &bytes);
    }
    return builder_finish(&values);
}

Pair *pairs_of(Arena *arena, const void *firsts, const void *seconds, u32 count)
{
    Pair *pairs = ARENA_ARRAY(arena, Pair, count);
    for (size_t i = 0; i < count; i++)
        pairs[i] = (Pair){ load_u64((const u64 *)firsts + i), load_u64((const u64 *)seconds + i) };
    return pairs;
}

INLINE u128 pair_rank(Pair pair)
{
    return (u128)pair.first << 64 | pair.second;
}

void pairs_sort(Arena *arena, Pair *pairs, u32 count)
{
    if (count <= FEW_PAIRS) {
        for (u32 i = 1; i < count; i++) {
            Pair moved = pairs[i];
            u32 at = i;
            for (; at > 0 && pair_rank(pairs[at - 1]) > pair_rank(moved); at--)
                pairs[at] = pairs[at - 1];
            pairs[at] = moved;
        }
        return;
    }
    u32 in_order = 1;
    while (in_order < count && pair_rank(pairs[in_order - 1]) <= pair_rank(pairs[in_order]))
        in_order++;
    if (in_order == count)
        return;
    Arena *scratch = arena_child(arena);
    u64 *firsts = ARENA_ARRAY(scratch, u64, count);
    u64 *seconds = ARENA_ARRAY(scratch, u64, count);
    for (u32 i = 0; i < count; i++) {
        firsts[i] = pairs[i].first;
        seconds[i] = pairs[i].second;
    }
    const Vector *columns[] = { vector_over(scratch, type_of(TYPE_UINT64), firsts, NULL, count),
                                vector_over(scratch, type_of(TYPE_UINT64), seconds, NULL, count) };
    const u32 *order = sort_rows(scratch, &(Block){ count, 2, columns }, (SortKey[]){ { 0 }, { 1 } }, 2, count);
    for (u32 i = 0; i < count; i++)
        pairs[i] = (Pair){ firsts[order[i]], seconds[order[i]] };
    arena_destroy(scratch);
}
