/* What passes between the gateway and a query that came over the native protocol.
 *
 * The query writes records, each a RecordHead and whole packets. The gateway sends a record only once it has all of
 * it, so an exception can always follow. It passes the client's blocks on as they came, compressed or not, in chunks:
 * a ChunkSize and that many bytes. An empty chunk follows each block. */
#pragma once

#include "runtime/base/base.h"

typedef enum {
    SERVER_HELLO,
    SERVER_DATA,
    SERVER_EXCEPTION,
    SERVER_PROGRESS,
    SERVER_PONG,
    SERVER_END_OF_STREAM,
    SERVER_PROFILE_INFO,
    SERVER_TOTALS,
    SERVER_EXTREMES,
    SERVER_TABLE_STATUS,
    SERVER_TABLE_COLUMNS = 11,
    SERVER_PROFILE_EVENTS = 14,
} ServerPacket;

typedef struct {
    u64 size : 63;
    u64 asks_for_blocks : 1; /* the client answers these packets with the rows to insert */
} RecordHead;

typedef u32 ChunkSize;
