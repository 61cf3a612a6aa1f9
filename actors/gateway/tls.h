/* TLS for every listener, with one certificate. */
#pragma once

#include <sys/types.h>

#include "runtime/base/str.h"

typedef struct TlsStream TlsStream;

/* The files are in PEM. Fails unless they hold a certificate, perhaps followed by its chain, that is valid now, and the
 * key that goes with it. */
void tls_check(Arena *arena, const char *certificate_path, const char *key_path);
/* The same, and then new connections use them. For the supervisor, which calls it first before it forks. */
void tls_load(Arena *arena, const char *certificate_path, const char *key_path);
bool tls_is_loaded(void);

/* The server's side of a socket that does not block. It ends with the arena, and does not close the socket. */
TlsStream *tls_accept(Arena *arena, int socket);
/* As recv() and send(), with the handshake inside. They never fail(). After -1 with EAGAIN, call again when the socket
 * has become readable or writable, whichever the call: so watch for both edges. Bytes wait inside the stream too, so
 * receive until EAGAIN. After a send's EAGAIN, the next send must start with the same bytes, at any address. */
ssize_t tls_receive(TlsStream *stream, void *buffer, size_t capacity);
ssize_t tls_send(TlsStream *stream, const void *bytes, size_t size);
/* Tells the client that nothing more comes, if that needs no waiting. Call it before closing the socket. */
void tls_finish(TlsStream *stream);
