/* Passes a client's blocks to its request, in the chunks of sql/formats/binary/exchange.h. Those that come before the
 * request starts are its external tables. */
#pragma once

#include "actors/gateway/native/client_packets.h"
#include "actors/gateway/request.h"

typedef struct Upload Upload;

/* It ends with the request. The tables may take `longest` bytes in all. */
Upload *upload_create(Request *request, size_t longest);

/* Each takes a packet of one of the three kinds that make up blocks. A last block hands the tables to the request. */
void upload_add_to_tables(Upload *upload, const ClientPacket *packet);
/* Call upload_flush() until it is true before the next. It borrows no bytes: of a PACKET_BLOCK_BYTES, the input of
 * upload_flush() must start with them again. A last block ends the request's input. */
void upload_add_to_input(Upload *upload, const ClientPacket *packet);
/* Takes those bytes off `*input`, as far as the request has room. Returns whether nothing is left to pass on. */
bool upload_flush(Upload *upload, Str *input);
/* The bytes that upload_flush() has yet to take. */
size_t upload_bytes_due(const Upload *upload);
