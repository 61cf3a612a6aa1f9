/* The packets that the gateway writes itself. Those with rows come from the query. */
#pragma once

#include "actors/gateway/native/client_packets.h"
#include "actors/gateway/request.h"
#include "runtime/base/buffer.h"
#include "sql/formats/binary/exchange.h"

/* What a Progress packet tells the growth of, in its order. */
typedef struct {
    u64 read_rows;
    u64 read_bytes;
    u64 total_rows_to_read;
    u64 written_rows;
    u64 written_bytes;
    u64 elapsed_ns;
} Reported;

void write_hello(Buffer *out, u32 revision);
void write_exception(Buffer *out, const Error *error);
/* Tells what has happened since `*reported`, and brings that up to date. Unless `is_owed`, time alone is no news. */
void write_progress(Buffer *out, u32 revision, const RequestStatus *status, Reported *reported, bool is_owed);
/* Says that none is replicated, without looking at them. */
void write_table_status(Buffer *out, AskedNames names);
/* What newer clients wait for after each block that they insert. */
void write_block_answer(Buffer *out, u32 revision);
