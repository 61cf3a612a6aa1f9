/* Inside request.h: who a request comes from. */
#pragma once

#include "actors/gateway/request.h"

void login_start(const Host *host);
/* Makes a new session the request's user's, or a request that has not logged in the session's user's. */
void login_enter_session(Request *request, Session *session);
