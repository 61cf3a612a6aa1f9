/* What libstoa and the gateway say to each other over a stream; docs/libstoa.md describes the conversation.
 * libstoa links nothing else of ours, so all of this is inline. Numbers are little-endian. */
#pragma once

#include "runtime/base/str.h"

/* Changes when a peer of the earlier version would misunderstand. The frame's header, WIRE_HELLO's first field and
 * WIRE_END never change, so that any two versions can tell that they differ. */
#define WIRE_VERSION 1

#define WIRE_USUAL_PORT 9000
#define WIRE_USUAL_SECURE_PORT 9440
/* In the data folder. */
#define WIRE_SOCKET "client.socket"

#define WIRE_LARGEST_BODY (256 * KIB)
#define WIRE_LARGEST_FRAME (sizeof(WireHeader) + WIRE_LARGEST_BODY)
/* The input that a client may send beyond what WIRE_TAKEN has acknowledged. The server can hold that much, so it never
 * stops reading, and sees a cancel or a hang-up at once. */
#define WIRE_WINDOW MIB

typedef enum {
    /* Frames from the client. ClickHouse's protocol starts with a zero byte, so both can share a port. */
    WIRE_HELLO = 1, /* fields: version, user, password, and the session's database and settings */
    WIRE_QUERY,     /* fields: id, database, format, settings, parameters */
    WIRE_INPUT,     /* the statement's text, then an INSERT's data */
    WIRE_INPUT_END,
    WIRE_CANCEL,
    /* Only another server sends these: see sql/cluster/. */
    WIRE_PROOF,
    WIRE_TABLE,       /* after QUERY: a name, a zero byte and the structure of a table that the query reads */
    WIRE_TABLE_BYTES, /* more of that table, in Native */

    /* Frames from the server. */
    WIRE_TAKEN = 32, /* u64: the query's input so far that no longer counts against the window */
    WIRE_OUTPUT,
    WIRE_PROGRESS,  /* a WireProgress */
    WIRE_END,       /* answers HELLO or QUERY. Fields: code, message, id, and the session's database and change */
    WIRE_FORMAT,    /* the name of the result's, before any output */
    WIRE_CHALLENGE, /* answers a HELLO that has a nonce */

    /* Fields, which are laid out like frames. */
    FIELD_VERSION = 64, /* u32 */
    FIELD_USER,
    FIELD_PASSWORD,
    FIELD_DATABASE,
    FIELD_ID,
    FIELD_FORMAT,
    FIELD_SETTING,   /* the name, a zero byte, the value */
    FIELD_PARAMETER, /* the same */
    FIELD_CODE,      /* u32 */
    FIELD_MESSAGE,
    FIELD_SESSION_HAS_CHANGED, /* u8: it is no longer as HELLO made it */
    /* Only between servers. */
    FIELD_NONCE,
    FIELD_PROOF,
    FIELD_DEPTH, /* u32 */
    FIELD_INITIAL_ID,
    FIELD_TIMEZONE,
    FIELD_ROLE, /* an empty one turns all off */
} WireKind;

typedef struct {
    u32 kind;
    u32 size; /* of the body that follows */
} WireHeader;

typedef struct {
    u64 read_rows, read_bytes, total_rows_to_read;
    u64 written_rows, written_bytes;
    u64 result_rows, result_bytes;
    u64 elapsed_ns, peak_memory_bytes;
} WireProgress;

typedef struct {
    u32 kind;
    Str body;
} WireFrame;

/* Takes a frame or field off the front of `rest`, if all of it is there. */
static inline bool wire_next(Str *rest, WireFrame *frame)
{
    WireHeader header;
    if (rest->size < sizeof header)
        return false;
    memcpy(&header, rest->data, sizeof header);
    size_t size = sizeof header + header.size;
    if (size > rest->size)
        return false;
    *frame = (WireFrame){ header.kind, str_slice(*rest, sizeof header, header.size) };
    *rest = str_slice(*rest, size, rest->size - size);
    return true;
}

/* Bytes on their way in or out: those from `start` to `end` have yet to be handled or sent. */
typedef struct {
    size_t start, end;
    bool has_overflowed;
    char bytes[WIRE_LARGEST_FRAME];
} WireBuffer;

static inline void wire_clear(WireBuffer *buffer)
{
    buffer->start = buffer->end = 0;
    buffer->has_overflowed = false;
}

static inline size_t wire_room(const WireBuffer *buffer)
{
    return sizeof buffer->bytes - buffer->end;
}

/* The frame stays valid until wire_compact(). */
static inline bool wire_take(WireBuffer *buffer, WireFrame *frame)
{
    Str rest = { buffer->bytes + buffer->start, buffer->end - buffer->start };
    bool is_whole = wire_next(&rest, frame);
    buffer->start = buffer->end - rest.size;
    return is_whole;
}

/* Whether the next frame's header has come, and no frame could have it. Otherwise the frame will fit. */
static inline bool wire_is_garbled(const WireBuffer *buffer)
{
    WireHeader header = { 0 };
    if (buffer->end - buffer->start >= sizeof header)
        memcpy(&header, buffer->bytes + buffer->start, sizeof header);
    return header.kind >= FIELD_VERSION || header.size > WIRE_LARGEST_BODY;
}

/* Makes room for the rest of a frame. */
static inline void wire_compact(WireBuffer *buffer)
{
    buffer->end -= buffer->start;
    if (buffer->start)
        memmove(buffer->bytes, buffer->bytes + buffer->start, buffer->end);
    buffer->start = 0;
}

static inline void wire_append(WireBuffer *buffer, Str bytes)
{
    buffer->has_overflowed |= bytes.size > wire_room(buffer);
    if (buffer->has_overflowed || !bytes.size)
        return;
    memcpy(buffer->bytes + buffer->end, bytes.data, bytes.size);
    buffer->end += bytes.size;
}

/* Begins a frame or field. Append its body, then pass the result to wire_close(). */
static inline size_t wire_open(WireBuffer *buffer, WireKind kind)
{
    wire_append(buffer, (Str){ (const char *)&(WireHeader){ kind }, sizeof(WireHeader) });
    return buffer->end;
}

static inline void wire_close(WireBuffer *buffer, size_t body_start)
{
    u32 size = buffer->end - body_start;
    if (!buffer->has_overflowed)
        memcpy(buffer->bytes + body_start - sizeof size, &size, sizeof size);
}

static inline void wire_add(WireBuffer *buffer, WireKind kind, Str body)
{
    size_t body_start = wire_open(buffer, kind);
    wire_append(buffer, body);
    wire_close(buffer, body_start);
}

#define WIRE_BYTES_OF(value) ((Str){ (const char *)&(value), sizeof(value) })
