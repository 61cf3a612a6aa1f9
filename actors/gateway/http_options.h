/* What an HTTP request's URL and headers ask for. */
#pragma once

#include "actors/gateway/http_message.h"
#include "actors/gateway/request.h"

/* Describes a request that has logged in, and starts its text with `statement`, whose data may be NULL. */
void http_describe_request(Request *request, const HttpMessage *message, Str statement, const struct sockaddr *peer,
                           SessionHold *hold);
/* These two hold even for a request that is refused. */
void http_name_request(Request *request, const HttpMessage *message);
Compression http_answer_compression(const HttpMessage *message, const Settings *settings);
