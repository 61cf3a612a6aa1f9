/* From a client's Query packet to a request. */
#pragma once

#include "actors/gateway/native/client_packets.h"
#include "actors/gateway/request.h"

/* Never fails: the request does. It starts with request_end_input(). */
void describe_request(Request *request, Session *session, u32 revision, const ClientQuery *query);
