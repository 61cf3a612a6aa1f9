/* Who an HTTP request says that it comes from. */
#pragma once

#include "actors/gateway/http_message.h"
#include "actors/gateway/request.h"

/* `peer` is borrowed. Fails with AUTHENTICATION_FAILED if the forms of login are mixed or malformed. */
Credentials http_credentials(Arena *arena, const HttpMessage *message, const struct sockaddr *peer);
