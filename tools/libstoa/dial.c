/* From an address to an open stream. */
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>
#include <unistd.h>

#include "tools/libstoa/link.h"

/* It needs nng.h first. */
#include <nng/supplemental/tls/tls.h>

#define IPC_SCHEME "ipc://"
#define SYSTEM_CA_FILE "/etc/ssl/certs/ca-certificates.crt"

/* Returns nng's status. */
static int dial_url(Link *link, const char *url, nng_tls_config *tls)
{
    link_hang_up(link);
    int status = nng_stream_dialer_alloc(&link->dialer, url);
    if (!status && tls)
        status = nng_stream_dialer_set_ptr(link->dialer, NNG_OPT_TLS_CONFIG, tls);
    if (status)
        return status;
    nng_stream_dialer_dial(link->dialer, link->sending);
    nng_aio_wait(link->sending);
    status = nng_aio_result(link->sending);
    if (!status)
        link->stream = nng_aio_get_output(link->sending, 0);
    link->is_open = !status;
    return status;
}

static bool report(Link *link, const char *address, int status)
{
    return !status || link_fail(link, status == NNG_ETIMEDOUT ? SOCKET_TIMEOUT : NETWORK_ERROR,
                                "Cannot connect to %s: %s", address, nng_strerror(status));
}

/* A path too long for a socket's address is reached through a descriptor. */
static int dial_path(Link *link, const char *address)
{
    const char *path = address + strlen(IPC_SCHEME);
    char alias[sizeof((struct sockaddr_un){ 0 }).sun_path];
    if (strlen(path) < sizeof alias)
        return dial_url(link, address, NULL);
    int file = open(path, O_PATH | O_CLOEXEC);
    if (file < 0)
        return errno == EACCES ? NNG_EPERM : NNG_ECONNREFUSED;
    snprintf(alias, sizeof alias, IPC_SCHEME "/proc/self/fd/%d", file);
    int status = dial_url(link, alias, NULL);
    close(file);
    return status;
}

/* nng would try only the first address of a name, and `localhost` often has two. */
static bool dial_host(Link *link, const char *address, const nng_url *url, nng_tls_config *tls)
{
    struct addrinfo *found;
    int status = getaddrinfo(url->u_hostname, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (status)
        return link_fail(link, NETWORK_ERROR, "Cannot find the host %s: %s", url->u_hostname, gai_strerror(status));
    char usual_port[NI_MAXSERV];
    snprintf(usual_port, sizeof usual_port, "%d", tls ? WIRE_USUAL_SECURE_PORT : WIRE_USUAL_PORT);
    const char *port = *url->u_port ? url->u_port : usual_port;
    for (const struct addrinfo *each = found; each && !link->is_open; each = each->ai_next) {
        char number[INET6_ADDRSTRLEN + 32] = "";
        getnameinfo(each->ai_addr, each->ai_addrlen, number, sizeof number, NULL, 0, NI_NUMERICHOST);
        bool is_bracketed = each->ai_family == AF_INET6;
        char numeric[2 * sizeof number];
        snprintf(numeric, sizeof numeric, "%s://%s%s%s:%s", url->u_scheme, is_bracketed ? "[" : "", number,
                 is_bracketed ? "]" : "", port);
        status = dial_url(link, numeric, tls);
    }
    freeaddrinfo(found);
    return report(link, address, status);
}

static bool configure_tls(Link *link, const StoaOptions *options, const char *host, nng_tls_config **tls)
{
    int status = nng_tls_config_alloc(tls, NNG_TLS_MODE_CLIENT);
    if (!status)
        status = nng_tls_config_server_name(*tls, host);
    if (!status)
        status = nng_tls_config_auth_mode(*tls, options->accepts_any_certificate ? NNG_TLS_AUTH_MODE_NONE
                                                                                 : NNG_TLS_AUTH_MODE_REQUIRED);
    if (status)
        return link_fail(link, NETWORK_ERROR, "Cannot set up TLS: %s", nng_strerror(status));
    if (options->accepts_any_certificate)
        return true;
    const char *trusted = options->ca_file ? options->ca_file : secure_getenv("SSL_CERT_FILE");
    if (!trusted)
        trusted = SYSTEM_CA_FILE;
    status = nng_tls_config_ca_file(*tls, trusted);
    return !status ||
           link_fail(link, CANNOT_OPEN_FILE, "Cannot read certificates from %s: %s", trusted, nng_strerror(status));
}

bool link_dial(Link *link, const StoaOptions *options, u32 timeout_ms)
{
    link_hang_up(link);
    nng_aio_set_timeout(link->sending, (nng_duration)MIN(timeout_ms, INT32_MAX));
    const char *address = options->address;
    if (str_starts_with(str_of(address), STR(IPC_SCHEME)))
        return report(link, address, dial_path(link, address));
    bool is_secure = str_starts_with(str_of(address), STR("tls+tcp://"));
    nng_url *url;
    if ((!is_secure && !str_starts_with(str_of(address), STR("tcp://"))) || nng_url_parse(&url, address))
        return link_fail(link, BAD_ARGUMENTS, "'%s' is not tcp://HOST:PORT, tls+tcp://HOST:PORT or ipc://PATH",
                         address);
    nng_tls_config *tls = NULL;
    if (!is_secure || configure_tls(link, options, url->u_hostname, &tls))
        dial_host(link, address, url, tls);
    if (tls)
        nng_tls_config_free(tls);
    nng_url_free(url);
    return link->is_open;
}
