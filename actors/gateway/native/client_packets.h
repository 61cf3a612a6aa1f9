/* What a client of the native protocol sends, as a pure function of its bytes.
 *
 * Packets have no size, so a block is passed on in pieces while its end is found: by its layout if it is plain, and by
 * its frames' headers if it is compressed. Nothing is decoded or decompressed. */
#pragma once

#include "sql/context.h"

typedef enum {
    PACKET_NONE, /* more bytes must come */
    PACKET_HELLO,
    PACKET_QUERY,
    PACKET_PING,
    PACKET_CANCEL,
    PACKET_TABLE_STATUS, /* another server asks whether its copies of some tables lag */
    PACKET_BLOCK,        /* a block starts, for `table`; it ends where the next packet starts */
    PACKET_BLOCK_BYTES,  /* its next `bytes`, which are all that was taken */
    PACKET_LAST_BLOCK,   /* all the `bytes` of a block without columns, which ends a series */
} PacketKind;

typedef struct {
    u32 revision; /* the lower of the two sides' */
    Str database;
    Str user;
    Str password;
} ClientHello;

typedef struct {
    Str name;
    Str value;
    bool is_important; /* it may not be ignored, even if it is unknown */
    bool is_custom;    /* its value came as a literal of SQL */
} SentSetting;

typedef LIST(SentSetting) SentSettings;

typedef struct {
    Str id;
    Str client_name;
    SentSettings settings;
    SentSettings parameters;
    bool wants_whole_result; /* and not a step of a distributed query */
    bool compresses;
    Str text;
} ClientQuery;

/* A database, then a table, and so on. */
typedef LIST(Str) AskedNames;

/* Its strings last until the next read, and only as long as the bytes that it was read from. */
typedef struct {
    PacketKind kind;
    ClientHello hello;
    ClientQuery query;
    AskedNames table_names;
    Str table;
    Str bytes;
} ClientPacket;

/* The first byte of a Cancel packet, which is all of it. */
#define CLIENT_CANCEL 3

typedef struct PacketReader PacketReader;

/* It ends with the arena. It refuses a query, or any other one thing that it must see whole, past `longest` bytes. */
PacketReader *packet_reader_create(Arena *arena, size_t longest);
/* Takes the next packet off the front of `*input`, which the next call must start with. Fails if the bytes break the
 * protocol; it is of no use after that.
 *
 * A few bytes after a compressed frame may be a packet, or the start of another frame. `is_silent` says that nothing
 * has followed them for a while, which decides for the packet. */
ClientPacket packet_read(PacketReader *reader, Str *input, bool is_silent);
/* Whether the last read gave PACKET_NONE for that reason. */
bool packet_reader_is_in_doubt(const PacketReader *reader);
