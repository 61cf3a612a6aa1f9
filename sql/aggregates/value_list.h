/* A growable list of items of one width, inside an aggregate state. All zeros is empty. */
#pragma once

#include "sql/aggregates/ops.h"

typedef struct {
    u8 *items;
    u32 count;
    u32 capacity;
} ValueList;

/* Ops whose state starts with a ValueList. */
typedef struct {
    AggregateOps ops;
    u32 width;
    /* If set, an item is a Str with a value of this type, by value_encode(). Otherwise any bytes are an item. */
    const Type *boxed;
    bool drops_items; /* so the bytes of boxed ones are blocks that others can use */
} ListOps;

/* With merge(), save() and absorb() that put one list after another; the caller sets the rest. */
ListOps list_ops(u32 width);
ListOps list_ops_of_values(const Type *type);

void value_list_merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count);
void value_list_save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out);
void value_list_absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored);
/* Reads into an empty list whose memory ends with the block. */
void value_list_borrow(const AggregateOps *ops, const AggregateWork *work, ValueList *list, Cursor *stored);

void value_list_grow(ValueList *list, const AggregateWork *work, size_t more, u32 width);

INLINE void value_list_add(ValueList *list, const AggregateWork *work, const void *items, size_t count, u32 width)
{
    if (UNLIKELY(list->capacity - list->count < count))
        value_list_grow(list, work, count, width);
    if (count)
        memcpy(list->items + (size_t)list->count * width, items, count * width);
    list->count += count;
}

/* Adds item i to the list of row i, for the rows in the mask, or for all if it is NULL. */
void value_lists_add(const AggregateWork *work, States lists, const void *items, u32 width, const u8 *mask, u32 rows);

/* The values as items. Boxed ones are in the block's arena, until list_item_keep(). */
const u8 *list_items_of(const ListOps *self, Arena *arena, const Type *type, const Vector *values);
void list_item_keep(const ListOps *self, const AggregateWork *work, void *item);
/* For a kept item that nothing else points to. */
void list_item_drop(const ListOps *self, const AggregateWork *work, const void *item);
/* Adds the items of another list, and keeps them. */
void value_list_append(const ListOps *self, const AggregateWork *work, ValueList *list, const ValueList *more);
const Vector *list_items_load(const ListOps *self, Arena *arena, const Type *type, const void *items, u32 count);

/* Two words, as an item. */
typedef struct {
    u64 first;
    u64 second;
} Pair;

Pair *pairs_of(Arena *arena, const void *firsts, const void *seconds, u32 count);
/* By the first word and then the second. */
void pairs_sort(Arena *arena, Pair *pairs, u32 count);
