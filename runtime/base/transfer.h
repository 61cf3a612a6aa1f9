/* One description of a stored record serves both to write it and to read it. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/base/cursor.h"
#include "runtime/base/list.h"

typedef struct {
    Arena *arena;
    Buffer *out; /* NULL when reading */
    Cursor in;
} Transfer;

static inline u64 transfer_number(Transfer *transfer, u64 value)
{
    if (!transfer->out)
        return cursor_varint(&transfer->in);
    buffer_add_varint(transfer->out, value);
    return value;
}

static inline u64 transfer_below(Transfer *transfer, u64 value, u64 limit)
{
    value = transfer_number(transfer, value);
    cursor_expect(&transfer->in, transfer->out || value < limit, "a number is too large");
    return value;
}

static inline void transfer_flag(Transfer *transfer, bool *flag)
{
    *flag = transfer_below(transfer, *flag, 2);
}

static inline void transfer_text(Transfer *transfer, Str *text)
{
    if (transfer->out)
        buffer_add_sized(transfer->out, *text);
    else
        *text = str_copy(transfer->arena, cursor_sized(&transfer->in));
}

static inline void transfer_bytes(Transfer *transfer, void *bytes, size_t size)
{
    if (transfer->out)
        buffer_add(transfer->out, bytes, size);
    else
        memcpy(bytes, cursor_take(&transfer->in, size), size);
}

static inline void *transfer_count(Transfer *transfer, void *items, u32 *count, size_t item_size)
{
    *count = transfer_below(transfer, *count, cursor_left(&transfer->in));
    return transfer->out ? items : arena_zeroed(transfer->arena, *count, item_size);
}

/* The statement after it transfers each item. */
#define TRANSFER_EACH(transfer, item, list)                                                     \
    (list).items = transfer_count(transfer, (list).items, &(list).count, sizeof *(list).items); \
    FOR_EACH (item, list)
