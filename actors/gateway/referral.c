#include "actors/gateway/referral.h"

#include <stdlib.h>

#include "actors/gateway/dispatch.h"
#include "runtime/time/zone.h"
#include "sql/cluster/inquiry.h"

#define MOST_TABLES 1024

bool handshake_check(Handshake *handshake, Request *request, Str hello)
{
    if (handshake->stage == HANDSHAKE_NONE) {
        arc4random_buf(handshake->challenge, sizeof handshake->challenge);
        handshake->transcript = greeting_transcript(request->arena, hello, WIRE_BYTES_OF(handshake->challenge));
        handshake->stage = HANDSHAKE_OWES_CHALLENGE;
    }
    if (handshake->stage != HANDSHAKE_HAS_PROOF)
        return false;
    if (!topology_is_proof(CALLER_PURPOSE, handshake->transcript, handshake->proof))
        fail(AUTHENTICATION_FAILED, "The two hosts do not have the same cluster_secret_file");
    return true;
}

void handshake_add_challenge(Handshake *handshake, WireBuffer *out)
{
    if (handshake->stage != HANDSHAKE_OWES_CHALLENGE)
        return;
    wire_add(out, WIRE_CHALLENGE, WIRE_BYTES_OF(handshake->challenge));
    handshake->stage = HANDSHAKE_AWAITS_PROOF;
}

bool handshake_hear_proof(Handshake *handshake, Request *request, Str proof)
{
    if (handshake->stage != HANDSHAKE_AWAITS_PROOF || proof.size != PROOF_SIZE)
        return false;
    handshake->proof = str_copy(request->arena, proof);
    handshake->stage = HANDSHAKE_HAS_PROOF;
    return true;
}

void handshake_add_proof(const Handshake *handshake, WireBuffer *out)
{
    Proof proof = topology_prove(CALLED_PURPOSE, handshake->transcript);
    wire_add(out, FIELD_PROOF, WIRE_BYTES_OF(proof));
}

/* A time without a zone must mean here what it means where the query came from. */
static void take_timezone(Settings *settings, Str name)
{
    if (!str_is(name, zone_name(zone_of(NULL, settings->session_timezone))))
        settings_set(settings, STR("session_timezone"), name);
}

bool referral_take_field(Request *request, WireFrame field)
{
    Query *query = &request->query;
    if (field.kind == FIELD_DEPTH && field.body.size == sizeof(u32))
        query->provenance.depth = load_u32(field.body.data);
    else if (field.kind == FIELD_INITIAL_ID && field.body.size <= LONGEST_LABEL)
        query->provenance.initial_id = str_copy(request->arena, field.body);
    else if (field.kind == FIELD_TIMEZONE && query->session.identity.is_vouched)
        take_timezone(&query->settings, field.body);
    else if (field.kind == FIELD_TIMEZONE && !str_is(field.body, zone_name(zone_of_server())))
        settings_change(&query->settings, STR("session_timezone"), field.body);
    else if (field.kind == FIELD_ROLE && field.body.size)
        request_add_role(request, field.body);
    else if (field.kind == FIELD_ROLE)
        query->session.roles = (RoleChoice){ .is_made = true };
    else
        return field.kind == FIELD_TIMEZONE;
    return true;
}

void referral_finish(Request *request)
{
    if (request->query.session.identity.is_vouched)
        settings_keep_result_whole(&request->query.settings);
}

typedef struct {
    Request *request;
    WireFrame frame;
} Arrival;

static void add_to_tables(void *argument)
{
    Request *request = ((Arrival *)argument)->request;
    WireFrame frame = ((Arrival *)argument)->frame;
    ExternalTables *tables = &request->query.external_tables;
    size_t total = frame.body.size;
    FOR_EACH (table, *tables)
        total += table->name.size + table->structure.size + table->data.size;
    if (total > MOST_ATTACHED_BYTES + MIB || tables->count > MOST_TABLES)
        fail(TOO_MANY_BYTES, "The tables that come with the query are too large");
    if (frame.kind == WIRE_TABLE) {
        Str name = str_copy(request->arena, str_take_until(&frame.body, 0));
        LIST_ADD(request->arena, tables, (ExternalTable){ name, STR("Native"), str_copy(request->arena, frame.body) });
        request->table_bytes = (Buffer){ request->arena };
    } else if (tables->count) {
        buffer_add_str(&request->table_bytes, frame.body);
        tables->items[tables->count - 1].data = buffer_finish(&request->table_bytes);
    }
}

void referral_hear_table(Request *request, WireFrame frame)
{
    Error error;
    if (request->stage == REQUEST_GATHERING && !guard(add_to_tables, &(Arrival){ request, frame }, &error))
        request_fail(request, &error);
}
