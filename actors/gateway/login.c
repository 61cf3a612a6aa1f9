#include "actors/gateway/login.h"

#include <netinet/in.h>

#include "actors/gateway/dispatch.h"

static bool is_loopback(const struct sockaddr *peer)
{
    if (peer->sa_family == AF_INET)
        return *(const u8 *)&((const struct sockaddr_in *)peer)->sin_addr == IN_LOOPBACKNET;
    const struct in6_addr *address = &((const struct sockaddr_in6 *)peer)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(address) || (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == IN_LOOPBACKNET);
}

bool request_log_in(Request *request, const Credentials *credentials)
{
    Str user = credentials->user;
    if (user.size && !str_is(user, DEFAULT_USER))
        fail(AUTHENTICATION_FAILED, "%.*s: there is no such user, or the password is wrong", STR_ARG(user));
    if (credentials->password.size)
        fail(REQUIRED_PASSWORD, DEFAULT_USER ": the password is wrong");
    if (credentials->is_foreign_page || (credentials->peer && !is_loopback(credentials->peer)))
        fail(AUTHENTICATION_FAILED, DEFAULT_USER ": this user has no password, so it works only from the server's own "
                                                 "host, and not from a web page of another origin");
    request->query.user = STR(DEFAULT_USER);
    return true;
}

void login_enter_session(Request *request, Session *session)
{
    request->query.user = STR(DEFAULT_USER);
}

void request_add_role(Request *request, Str name)
{
    fail(NOT_IMPLEMENTED, "Roles are not supported");
}
