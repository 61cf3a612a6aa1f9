/* Inside conversation.h: what only another host says. */
#pragma once

#include "actors/gateway/request.h"
#include "runtime/ipc/wire.h"
#include "sql/cluster/greeting.h"

/* The proofs of sql/cluster/greeting.h. */
typedef struct {
    enum { HANDSHAKE_NONE, HANDSHAKE_OWES_CHALLENGE, HANDSHAKE_AWAITS_PROOF, HANDSHAKE_HAS_PROOF } stage;
    u8 challenge[NONCE_SIZE];
    Str transcript, proof; /* these end with the request that logs in */
} Handshake;

/* False until the caller's proof has come. Fails with AUTHENTICATION_FAILED if that is wrong. */
bool handshake_check(Handshake *handshake, Request *request, Str hello);
void handshake_add_challenge(Handshake *handshake, WireBuffer *out);
/* False if none is due. */
bool handshake_hear_proof(Handshake *handshake, Request *request, Str proof);
void handshake_add_proof(const Handshake *handshake, WireBuffer *out);

/* False if the field of a QUERY is not one of these. */
bool referral_take_field(Request *request, WireFrame field);
/* After the query's settings. */
void referral_finish(Request *request);
/* WIRE_TABLE or WIRE_TABLE_BYTES. It never fails, but may fail the request. */
void referral_hear_table(Request *request, WireFrame frame);
