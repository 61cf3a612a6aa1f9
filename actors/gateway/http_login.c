#include "actors/gateway/http_login.h"

#include <arpa/inet.h>
#include <nettle/base64.h>

#include "sql/formats/value/bytes.h"

static bool names_loopback(Str host)
{
    if (str_starts_with(host, STR("[::1]")))
        return true;
    char name[INET6_ADDRSTRLEN];
    struct in_addr address;
    LABEL_SET(name, str_take_until(&host, ':'));
    return strcasecmp(name, "localhost") == 0 ||
           (inet_pton(AF_INET, name, &address) && *(const u8 *)&address == IN_LOOPBACKNET);
}

static bool is_cross_origin(Arena *arena, const HttpMessage *message)
{
    Str site = http_header(message, "Sec-Fetch-Site");
    if (site.data && !str_is_one_of(site, "same-origin none"))
        return true;
    Str origin = http_header(message, "Origin");
    Str host = http_header(message, "Host");
    const char *scheme = str_starts_with(origin, STR("https:")) ? "https" : "http";
    return origin.data &&
           (!host.size || !str_equal_ignoring_case(origin, str_format(arena, "%s://%s", scheme, host.data)));
}

/* A page can point its own name at loopback, and so appear to have the server's origin. */
static bool may_be_rebound(const HttpMessage *message)
{
    bool is_browser = http_header(message, "Origin").data || http_header(message, "Sec-Fetch-Site").data ||
                      str_starts_with(http_header(message, "User-Agent"), STR("Mozilla/"));
    Str host = http_header(message, "Host");
    return is_browser && (!host.size || !names_loopback(host));
}

static void read_basic_login(Arena *arena, Str header, Credentials *credentials)
{
    Str scheme = str_take_until(&header, ' ');
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    char *text = arena_alloc(arena, BASE64_DECODE_LENGTH(header.size) + 1);
    Str login = { text };
    if (!str_is_one_of(scheme, "Basic") ||
        !base64_decode_update(&decoder, &login.size, (u8 *)text, header.size, header.data) ||
        !memchr(text, ':', login.size))
        fail(AUTHENTICATION_FAILED, "The Authorization header is not a valid Basic login");
    credentials->user = str_copy(arena, str_take_until(&login, ':'));
    credentials->password = str_copy(arena, login);
}

Credentials http_credentials(Arena *arena, const HttpMessage *message, const struct sockaddr *peer)
{
    bool crosses = is_cross_origin(arena, message);
    Credentials credentials = { http_header(message, "X-ClickHouse-User"), http_header(message, "X-ClickHouse-Key"),
                                peer, crosses || may_be_rebound(message) };
    /* A browser adds the login that it remembers to the requests of any page. */
    Str basic = crosses ? STR("") : http_header(message, "Authorization");
    bool is_in_url = http_argument(message, "user").data || http_argument(message, "password").data;
    if ((credentials.user.size || credentials.password.size) && (is_in_url || basic.size))
        fail(AUTHENTICATION_FAILED, "X-ClickHouse-User and X-ClickHouse-Key cannot be used with another form of login");
    if (is_in_url) {
        credentials.user = http_argument(message, "user");
        credentials.password = http_argument(message, "password");
    } else if (basic.size) {
        read_basic_login(arena, basic, &credentials);
    }
    return credentials;
}
