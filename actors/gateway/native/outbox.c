#include "actors/gateway/native/outbox.h"

#include "runtime/base/take.h"

/* Small records gather up to this size. A larger one has the outbox to itself. */
#define GATHERED_BYTES (64 * KIB)
/* Room for more than this is made only as the bytes come. */
#define TRUSTED_SIZE (16 * MIB)

bool outbox_has_room(const Outbox *outbox)
{
    return outbox->bytes.size < GATHERED_BYTES;
}

static bool start_record(Outbox *outbox)
{
    size_t size = outbox->head.size;
    if (outbox->bytes.size && outbox->bytes.size + size > GATHERED_BYTES)
        return false;
    buffer_reserve(&outbox->bytes, MIN(size, TRUSTED_SIZE));
    outbox->record_start = outbox->bytes.size;
    outbox->is_inside_record = true;
    return true;
}

static size_t record_bytes_left(const Outbox *outbox)
{
    return outbox->record_start + outbox->head.size - outbox->bytes.size;
}

Collected outbox_collect(Outbox *outbox, Request *request)
{
    for (;;) {
        if (outbox->head_size == sizeof outbox->head && !outbox->is_inside_record && !start_record(outbox))
            return OUTBOX_IS_FULL;
        if (!request_await_output(request, 1))
            return OUTBOX_WAITS;
        Str output = request_peek(request);
        if (!output.size)
            return request_has_ended(request) ? OUTBOX_HAS_ALL : OUTBOX_WAITS;
        if (!outbox->is_inside_record) {
            size_t size = str_take_into(&output, (char *)&outbox->head + outbox->head_size,
                                        sizeof outbox->head - outbox->head_size);
            outbox->head_size += size;
            request_consume(request, size);
            continue;
        }
        Str bytes = str_take(&output, record_bytes_left(outbox));
        buffer_add_str(&outbox->bytes, bytes);
        request_consume(request, bytes.size);
        if (record_bytes_left(outbox))
            continue;
        outbox->is_inside_record = false;
        outbox->head_size = 0;
        if (outbox->head.asks_for_blocks)
            return OUTBOX_HAS_ASKED;
    }
}

void outbox_drop_record(Outbox *outbox)
{
    if (outbox->is_inside_record)
        outbox->bytes.size = outbox->record_start;
    outbox->is_inside_record = false;
    outbox->head_size = 0;
}

Str outbox_peek(const Outbox *outbox)
{
    size_t end = outbox->is_inside_record ? outbox->record_start : outbox->bytes.size;
    return end > outbox->sent ? (Str){ outbox->bytes.data + outbox->sent, end - outbox->sent } : STR("");
}

void outbox_consume(Outbox *outbox, size_t size)
{
    outbox->sent += size;
    if (outbox->sent == outbox->bytes.size)
        outbox->sent = outbox->bytes.size = outbox->record_start = 0;
}

void outbox_shrink(Outbox *outbox)
{
    if (outbox->bytes.size)
        return;
    arena_reset(outbox->bytes.arena);
    outbox->bytes = (Buffer){ outbox->bytes.arena };
}
