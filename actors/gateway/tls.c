#include "actors/gateway/tls.h"

#include <errno.h>
#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <time.h>

#include "runtime/base/error.h"
#include "runtime/ipc/bulletin.h"

#define PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA:%SERVER_PRECEDENCE"

#define LARGEST_PEM (64 * KIB)

typedef struct {
    u32 size;
    u8 bytes[LARGEST_PEM];
} Pem;

typedef struct {
    Pem certificate;
    Pem key;
} KeyPair;

/* A connection keeps the one that it started with. */
typedef struct {
    Arena *arena;
    gnutls_certificate_credentials_t credentials;
    u32 holders;
} Keyring;

struct TlsStream {
    gnutls_session_t session;
    bool has_shaken_hands;
};

static Bulletin *key_pairs;
static gnutls_priority_t priorities;

static gnutls_datum_t datum_of(const Pem *pem)
{
    return (gnutls_datum_t){ (u8 *)pem->bytes, pem->size };
}

static void read_file(Pem *pem, const char *what, const char *path)
{
    gnutls_datum_t loaded;
    if (gnutls_load_file(path, &loaded) < 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot read the TLS %s %s", what, path);
    pem->size = loaded.size;
    memcpy(pem->bytes, loaded.data, MIN(pem->size, LARGEST_PEM));
    gnutls_free(loaded.data);
    if (pem->size > LARGEST_PEM)
        fail(BAD_ARGUMENTS, "The TLS %s %s has more than %zu bytes", what, path, LARGEST_PEM);
}

static void check_dates(const gnutls_datum_t *text, const char *path)
{
    gnutls_x509_crt_t certificate;
    ENSURE(gnutls_x509_crt_init(&certificate) == 0);
    int status = gnutls_x509_crt_import(certificate, text, GNUTLS_X509_FMT_PEM);
    bool is_early = status == 0 && time(NULL) < gnutls_x509_crt_get_activation_time(certificate);
    bool is_late = status == 0 && time(NULL) > gnutls_x509_crt_get_expiration_time(certificate);
    gnutls_x509_crt_deinit(certificate);
    if (status < 0)
        fail(BAD_ARGUMENTS, "%s does not hold a certificate in PEM: %s", path, gnutls_strerror(status));
    if (is_early || is_late)
        fail(BAD_ARGUMENTS, "The certificate %s %s", path, is_late ? "has expired" : "is not valid yet");
}

static void free_credentials(void *credentials)
{
    gnutls_certificate_free_credentials(credentials);
}

static int make_credentials(Arena *arena, const KeyPair *pair, gnutls_certificate_credentials_t *credentials)
{
    ENSURE(gnutls_certificate_allocate_credentials(credentials) == 0);
    arena_defer(arena, free_credentials, *credentials);
    gnutls_datum_t certificate = datum_of(&pair->certificate), key = datum_of(&pair->key);
    return gnutls_certificate_set_x509_key_mem(*credentials, &certificate, &key, GNUTLS_X509_FMT_PEM);
}

static const KeyPair *read_key_pair(Arena *arena, const char *certificate_path, const char *key_path)
{
    KeyPair *pair = ARENA_ZEROED(arena, KeyPair, 1);
    read_file(&pair->certificate, "certificate", certificate_path);
    read_file(&pair->key, "key", key_path);
    gnutls_datum_t certificate = datum_of(&pair->certificate);
    check_dates(&certificate, certificate_path);
    int status = make_credentials(arena, pair, &(gnutls_certificate_credentials_t){ 0 });
    if (status < 0)
        fail(BAD_ARGUMENTS, "%s does not hold the key of the certificate %s, in PEM and without a passphrase: %s",
             key_path, certificate_path, gnutls_strerror(status));
    return pair;
}

void tls_check(Arena *arena, const char *certificate_path, const char *key_path)
{
    Arena *scope = arena_child(arena);
    read_key_pair(scope, certificate_path, key_path);
    arena_destroy(scope);
}

void tls_load(Arena *arena, const char *certificate_path, const char *key_path)
{
    Arena *scope = arena_child(arena);
    const KeyPair *pair = read_key_pair(scope, certificate_path, key_path);
    if (!key_pairs) {
        key_pairs = bulletin_create(sizeof *pair);
        ENSURE(gnutls_priority_init(&priorities, PRIORITIES, NULL) == 0);
    }
    bulletin_post(key_pairs, pair);
    arena_destroy(scope);
}

bool tls_is_loaded(void)
{
    return key_pairs;
}

static void release_keyring(void *resource)
{
    Keyring *keyring = resource;
    if (keyring && --keyring->holders == 0)
        arena_destroy(keyring->arena);
}

/* The newest, until `arena` ends. */
static gnutls_certificate_credentials_t hold_credentials(Arena *arena)
{
    static KeyPair pair;
    static u64 seen;
    static Keyring *newest;
    if (bulletin_fetch(key_pairs, &seen, &pair)) {
        release_keyring(newest);
        newest = NULL;
    }
    if (!newest) {
        Arena *own = arena_create();
        Keyring *keyring = ARENA_NEW(own, Keyring, own, .holders = 1);
        ENSURE(make_credentials(own, &pair, &keyring->credentials) >= 0);
        newest = keyring;
    }
    newest->holders++;
    arena_defer(arena, release_keyring, newest);
    return newest->credentials;
}

static void end_stream(void *stream)
{
    gnutls_deinit(((TlsStream *)stream)->session);
}

TlsStream *tls_accept(Arena *arena, int socket)
{
    gnutls_certificate_credentials_t credentials = hold_credentials(arena);
    TlsStream *stream = ARENA_ZEROED(arena, TlsStream, 1);
    int status = gnutls_init(&stream->session, GNUTLS_SERVER | GNUTLS_NONBLOCK | GNUTLS_NO_SIGNAL);
    if (status == 0) {
        arena_defer(arena, end_stream, stream);
        status = gnutls_priority_set(stream->session, priorities);
    }
    if (status == 0)
        status = gnutls_credentials_set(stream->session, GNUTLS_CRD_CERTIFICATE, credentials);
    if (status < 0)
        fail(NETWORK_ERROR, "Cannot start TLS: %s", gnutls_strerror(status));
    gnutls_transport_set_int(stream->session, socket);
    return stream;
}

static ssize_t as_system_call(ssize_t result)
{
    /* Both protocols say where a message ends, so a client need not say goodbye. */
    if (result >= 0 || result == GNUTLS_E_PREMATURE_TERMINATION)
        return MAX(result, 0);
    errno = result == GNUTLS_E_AGAIN ? EAGAIN : ECONNRESET;
    return -1;
}

/* The library also says "again" after a message of its own, such as a new key. The socket may then hold more, and no
 * edge would come for that. */
static bool goes_on(ssize_t result)
{
    return result == GNUTLS_E_INTERRUPTED || (result == GNUTLS_E_AGAIN && errno != EAGAIN);
}

static int shake_hands(TlsStream *stream)
{
    int status = 0;
    while (!stream->has_shaken_hands && (status == 0 || goes_on(status))) {
        errno = 0;
        status = gnutls_handshake(stream->session);
        stream->has_shaken_hands = status == 0;
    }
    if (status < 0 && status != GNUTLS_E_AGAIN)
        gnutls_alert_send_appropriate(stream->session, status);
    return status;
}

ssize_t tls_receive(TlsStream *stream, void *buffer, size_t capacity)
{
    ssize_t result = shake_hands(stream);
    if (result < 0)
        return as_system_call(result);
    do {
        errno = 0;
        result = gnutls_record_recv(stream->session, buffer, capacity);
    } while (goes_on(result));
    return as_system_call(result);
}

ssize_t tls_send(TlsStream *stream, const void *bytes, size_t size)
{
    ssize_t result = shake_hands(stream);
    if (result == 0) {
        do
            result = gnutls_record_send(stream->session, bytes, size);
        while (result == GNUTLS_E_INTERRUPTED);
    }
    return as_system_call(result == GNUTLS_E_PREMATURE_TERMINATION ? GNUTLS_E_PUSH_ERROR : result);
}

void tls_finish(TlsStream *stream)
{
    if (stream->has_shaken_hands)
        gnutls_bye(stream->session, GNUTLS_SHUT_WR);
}
