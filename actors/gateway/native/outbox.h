/* What waits to go to a client of the native protocol: whole packets, and then perhaps the start of a query's record.
 * It starts as { { arena } }. */
#pragma once

#include "actors/gateway/request.h"
#include "runtime/base/buffer.h"
#include "sql/formats/binary/exchange.h"

typedef struct {
    Buffer bytes; /* others may add whole packets, unless `is_inside_record` */
    size_t sent;
    RecordHead head; /* of the record that is coming */
    size_t head_size;
    size_t record_start;
    bool is_inside_record;
} Outbox;

typedef enum { OUTBOX_WAITS, OUTBOX_IS_FULL, OUTBOX_HAS_ASKED, OUTBOX_HAS_ALL } Collected;

/* Takes the request's records, until there is no more or no room, or one asks for blocks. */
Collected outbox_collect(Outbox *outbox, Request *request);
/* Forgets a record that will never be whole. */
void outbox_drop_record(Outbox *outbox);
bool outbox_has_room(const Outbox *outbox);

/* It starts with the same bytes until they are sent. */
Str outbox_peek(const Outbox *outbox);
void outbox_consume(Outbox *outbox, size_t size);
/* Gives back its memory, if it is empty. Its arena must be its own. */
void outbox_shrink(Outbox *outbox);
