/* libstoa: runs SQL on a Stoa server. Build with `pkg-config --cflags --libs libstoa`, and see libstoa(3).
 *
 * A connection has a session and runs one statement at a time: stoa_start(), then stoa_write() or stoa_write_block()
 * for an INSERT's data, then stoa_read() or stoa_read_block() until it returns something other than STOA_MORE.
 * Use a connection from one thread at a time, and not in a child forked after any connection was made.
 * In the structs that you fill in, zero and NULL choose the default, and nothing need outlive the call. */
#ifndef STOA_H
#define STOA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct StoaConnection StoaConnection;

/* After 209 (SOCKET_TIMEOUT) or 210 (NETWORK_ERROR), a write whose input had ended may or may not have been applied. */
typedef struct {
    int code; /* ClickHouse's, or 0 */
    char message[1020];
} StoaError;

/* A setting, or a value for {name:Type} in TabSeparated's escaped form. */
typedef struct {
    const char *name;
    const char *value;
} StoaPair;

/* No zero byte need follow them. */
typedef struct {
    const char *data;
    size_t size;
} StoaBytes;

typedef struct {
    /* tcp://HOST[:9000], tls+tcp://HOST[:9440] or ipc://DATA_FOLDER/client.socket; tcp://localhost by default. */
    const char *address;
    const char *ca_file; /* who may have signed the server's certificate; by default, whoever the system trusts */
    bool accepts_any_certificate;

    const char *user;
    const char *password;
    /* What the session starts with. USE and SET change them. */
    const char *database;
    const StoaPair *settings;
    size_t setting_count;

    uint32_t connect_timeout_ms; /* 10 seconds by default */
    uint32_t silence_timeout_ms; /* 300 seconds by default. A server reports ten times a second on any query */
} StoaOptions;

typedef struct {
    uint64_t read_rows, read_bytes, total_rows_to_read;
    uint64_t written_rows, written_bytes;
    uint64_t result_rows, result_bytes;
    uint64_t elapsed_ns, peak_memory_bytes;
} StoaProgress;

/* The format that stoa_read_block() and stoa_write_block() use. */
#define STOA_BLOCKS "Native"

typedef struct {
    const char *sql;
    size_t sql_size; /* by default, up to its zero byte */
    const char *id;
    const char *database;
    const char *format; /* of the result, unless the statement names one; TabSeparated by default */
    const StoaPair *settings;
    size_t setting_count;
    const StoaPair *parameters;
    size_t parameter_count;
    /* Cancels it after this long, with 159 (TIMEOUT_EXCEEDED). Time is checked inside the calls below. */
    uint32_t timeout_ms;
    /* Called from inside the calls that write and read. Of this library, it may call only stoa_cancel(). */
    void (*on_progress)(const StoaProgress *progress, void *context);
    void *context;
} StoaQuery;

/* What a column's `values` point at. Nullable adds `nulls`, and LowCardinality changes nothing. */
typedef enum {
    STOA_FIXED,  /* `width` bytes for each row: numbers, dates, decimals, enums, UUID, FixedString */
    STOA_STRING, /* a StoaBytes for each row */
    STOA_ARRAY,  /* a uint64_t for each row: where its elements end in the one child. A Map is an array of pairs */
    STOA_TUPLE,  /* nothing: there is a child for each field */
} StoaLayout;

typedef struct StoaColumn {
    const char *name; /* to write, a child needs no name or type */
    const char *type; /* as in SQL */
    const void *values;
    const uint8_t *nulls; /* 1 for each row that is NULL; a null pointer says that none is */
    const struct StoaColumn *children;
    size_t child_count;

    /* Reading fills these in, and writing ignores them. */
    StoaLayout layout;
    size_t width;
    size_t rows;
} StoaColumn;

typedef struct {
    size_t rows;
    const StoaColumn *columns;
    size_t column_count;
} StoaBlock;

typedef enum { STOA_FAILED = -1, STOA_DONE, STOA_MORE } StoaStep;

/* How the latest statement stands. */
typedef struct {
    StoaError error;
    StoaProgress progress;
    char format[256]; /* known from the first output on; empty for a statement with no result */
    /* Known when it has ended. */
    char id[256];
    char database[256]; /* the session's */
} StoaStatus;

/* Connects and logs in. Returns NULL, and fills in `error`, if it cannot. */
StoaConnection *stoa_connect(const StoaOptions *options, StoaError *error);
/* Cancels any statement. An INSERT stores nothing unless it was read from. NULL is allowed. */
void stoa_close(StoaConnection *connection);

/* Each of the next five reports a failure in stoa_status(), and the statement is then over. */

/* Begins a statement, after cancelling any that was not read to its end. A connection that was lost is made again
 * first, and nothing is ever sent twice. But if USE, SET or a temporary table had changed its session, that cannot be
 * brought back, and this fails from then on with 372 (SESSION_NOT_FOUND). */
bool stoa_start(StoaConnection *connection, const StoaQuery *query);
/* Sends more data, cut anywhere, for an INSERT that ends in FORMAT and a name. Waits while the server is behind. */
bool stoa_write(StoaConnection *connection, const void *data, size_t size);
/* The same for one that ends in "FORMAT " STOA_BLOCKS. The server matches columns by name, and converts them. */
bool stoa_write_block(StoaConnection *connection, const StoaBlock *block);
/* Ends the data, and waits for the next bytes of the result, which are cut anywhere and last until the next call on
 * the connection. A statement can fail after some output. */
StoaStep stoa_read(StoaConnection *connection, StoaBytes *bytes);
/* The same for the next rows of a query whose format is STOA_BLOCKS. */
StoaStep stoa_read_block(StoaConnection *connection, StoaBlock *block);

/* Asks for the statement to end with 394 (QUERY_WAS_CANCELLED); it may yet succeed. The request goes out from a call
 * that writes or reads, even one that is waiting. Safe in a signal handler, and from another thread. */
void stoa_cancel(StoaConnection *connection);
/* The same struct for as long as the connection lasts. */
const StoaStatus *stoa_status(const StoaConnection *connection);

#ifdef __cplusplus
}
#endif

#endif
