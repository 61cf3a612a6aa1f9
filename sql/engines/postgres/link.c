#include "sql/engines/postgres/link.h"

#if __has_include(<postgresql/libpq-fe.h>)

#include <fcntl.h>
#include <poll.h>
#include <postgresql/libpq-fe.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/base/buffer.h"
#include "runtime/base/clock.h"
#include "runtime/base/library.h"
#include "runtime/base/pulse.h"
#include "sql/formats/paths.h"
#include "sql/outside/reach.h"

/* A cancel wakes a futex, which poll() cannot watch. */
#define CHECK_EVERY_MS 50
/* An older connection is not used again, so a change of password or address soon counts. */
#define LONGEST_REUSE_NS (10 * NS_PER_SECOND)
#define LONG_COPY_ROWS 10000
#define GATHERING_MICROSECONDS 400
#define LARGEST_MESSAGE (64 * KIB)
/* In place of a file that libpq would look for in the home folder. */
#define NO_FILE "/dev/null/none"
#define FIRST_VERSION 120000
#define FIRST_VERSION_WATCHING_CLIENTS 140000

// clang-format off
#define PQ_FUNCTIONS(X) \
    X(PQconnectStartParams) X(PQconnectPoll) X(PQstatus) X(PQsocket) X(PQfinish) X(PQerrorMessage) X(PQserverVersion) \
    X(PQsetnonblocking) X(PQsetNoticeProcessor) X(PQsendQuery) X(PQsendQueryParams) X(PQsendPrepare) \
    X(PQsendDescribePrepared) X(PQflush) X(PQconsumeInput) X(PQisBusy) X(PQgetResult) X(PQresultStatus) \
    X(PQresultErrorField) X(PQclear) X(PQntuples) X(PQnfields) X(PQgetvalue) X(PQfname) X(PQftype) X(PQfmod) \
    X(PQftable) X(PQftablecol) X(PQgetCopyData) X(PQfreemem) X(PQputCopyData) X(PQputCopyEnd)
// clang-format on

static struct {
    PQ_FUNCTIONS(LIBRARY_POINTER)
} pq;

struct PostgresLink {
    Context *context;
    Arena *arena;
    const PostgresServer *server;
    PostgresAccess access;
    PGconn *connection;
    u64 connected_ns;
    u64 rows_received;
    /* The link owns these, so that a failure frees them. */
    PGresult *result;
    char *message;
};

/* Connecting costs more than a small query does. */
static struct {
    PGconn *connection;
    u64 connected_ns;
    Str login; /* from malloc() */
} spare;

/* libpq fills in whatever it is not told from PG* variables, and Kerberos would offer the Unix user's tickets. */
static void forget_ambient_credentials(Arena *arena)
{
    LIST(Str) names = { 0 };
    for (char **variable = environ; variable && *variable; variable++)
        if (str_starts_with(str_of(*variable), STR("PG")))
            LIST_ADD(arena, &names, str_copy(arena, (Str){ *variable, strcspn(*variable, "=") }));
    FOR_EACH (name, names)
        unsetenv(name->data);
    if (setenv("KRB5CCNAME", "MEMORY:", true) != 0 || setenv("KRB5_CLIENT_KTNAME", NO_FILE, true) != 0)
        fail_errno(POSTGRESQL_CONNECTION_FAILURE, "Cannot prepare the environment of libpq");
}

static void close_link(void *resource)
{
    PostgresLink *link = resource;
    pq.PQfreemem(link->message);
    pq.PQclear(link->result);
    pq.PQfinish(link->connection);
    link->message = NULL;
    link->result = NULL;
    link->connection = NULL;
}

static _Noreturn void fail_link(const PostgresLink *link)
{
    Str message = str_of(pq.PQerrorMessage(link->connection));
    Str first_line = str_take_until(&message, '\n');
    fail(POSTGRESQL_CONNECTION_FAILURE, "The connection to PostgreSQL at %s:%u failed: %.*s", link->server->host.data,
         link->server->port, STR_ARG(first_line));
}

static void expect(const PostgresLink *link, bool has_worked)
{
    if (!has_worked)
        fail_link(link);
}

static ErrorCode code_of_state(Str state)
{
    static const struct {
        const char *start;
        ErrorCode code;
    } known[] = {
        { "08", POSTGRESQL_CONNECTION_FAILURE },
        { "22", INCORRECT_DATA },
        { "23", VIOLATED_CONSTRAINT },
        { "3F000", UNKNOWN_TABLE },
        { "42501", ACCESS_DENIED },
        { "42703", THERE_IS_NO_COLUMN },
        { "42P01", UNKNOWN_TABLE },
        { "57P", POSTGRESQL_CONNECTION_FAILURE },
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (str_starts_with(state, str_of(known[i].start)))
            return known[i].code;
    return EXTERNAL_LIBRARY_ERROR;
}

static _Noreturn void fail_result(const PostgresLink *link)
{
    const char *state = pq.PQresultErrorField(link->result, PG_DIAG_SQLSTATE);
    const char *message = pq.PQresultErrorField(link->result, PG_DIAG_MESSAGE_PRIMARY);
    const char *severity = pq.PQresultErrorField(link->result, PG_DIAG_SEVERITY_NONLOCALIZED);
    const char *detail = pq.PQresultErrorField(link->result, PG_DIAG_MESSAGE_DETAIL);
    const char *place = pq.PQresultErrorField(link->result, PG_DIAG_CONTEXT);
    expect(link, state && message && severity);
    fail(strcmp(severity, "ERROR") == 0 ? code_of_state(str_of(state)) : POSTGRESQL_CONNECTION_FAILURE,
         "PostgreSQL at %s:%u says: %s (SQLSTATE %s)%s%s%s%s", link->server->host.data, link->server->port, message,
         state, detail ? ". " : "", detail ? detail : "", place ? " In " : "", place ? place : "");
}

static void wait_for(const PostgresLink *link, short events, u64 since_ns, f64 limit_seconds)
{
    struct pollfd socket = { pq.PQsocket(link->connection), events };
    expect(link, socket.fd >= 0);
    for (;;) {
        context_check(link->context);
        pulse_rest();
        int ready = poll(&socket, 1, CHECK_EVERY_MS);
        pulse_resume();
        if (ready > 0)
            return;
        if (limit_seconds > 0 && (f64)(clock_now_ns() - since_ns) >= limit_seconds * NS_PER_SECOND)
            fail(SOCKET_TIMEOUT, "PostgreSQL at %s:%u has not answered for %g seconds", link->server->host.data,
                 link->server->port, limit_seconds);
    }
}

static void wait_and_read(const PostgresLink *link, short other_events)
{
    wait_for(link, POLLIN | other_events, clock_now_ns(), link->context->settings->external_storage_rw_timeout_sec);
    expect(link, pq.PQconsumeInput(link->connection));
}

static void flush(const PostgresLink *link)
{
    int outcome;
    while ((outcome = pq.PQflush(link->connection)) > 0)
        wait_and_read(link, POLLOUT);
    expect(link, outcome == 0);
}

/* Keeps the statement's last result, or its error. A COPY stops at its start. Returns whether all is well. */
static bool await_results(PostgresLink *link)
{
    flush(link);
    for (bool has_failed = false;;) {
        while (pq.PQisBusy(link->connection))
            wait_and_read(link, 0);
        PGresult *next = pq.PQgetResult(link->connection);
        if (!next)
            return !has_failed;
        pq.PQclear(link->result);
        link->result = next;
        ExecStatusType status = pq.PQresultStatus(next);
        if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT)
            return true;
        has_failed = status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK;
        const char *severity = pq.PQresultErrorField(next, PG_DIAG_SEVERITY_NONLOCALIZED);
        if (has_failed && !(severity && strcmp(severity, "ERROR") == 0))
            fail_result(link);
    }
}

/* `was_sent` is what one of libpq's PQsend functions returned. */
static void finish(PostgresLink *link, int was_sent)
{
    expect(link, was_sent);
    if (!await_results(link))
        fail_result(link);
}

/* This form of the protocol takes one statement, and no more. */
static void run(PostgresLink *link, Str sql)
{
    finish(link, pq.PQsendQueryParams(link->connection, sql.data, 0, NULL, NULL, NULL, NULL, 0));
}

/* libpq opens the file by name, so it is given the name of a descriptor that obeys the rules of users' files. */
static const char *root_certificate(const PostgresLink *link)
{
    Str path = link->server->root_certificate;
    if (!path.size)
        return NO_FILE;
    int descriptor = path_open(link->context, link->arena, path, O_RDONLY | O_NONBLOCK);
    if (descriptor < 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot open the root certificate '%s'", path.data);
    return str_format(link->arena, "/proc/self/fd/%d", descriptor).data;
}

/* Returns false if it is refused. */
static bool connect_to(PostgresLink *link, Str address)
{
    const PostgresServer *server = link->server;
    const char *const options[][2] = {
        { "host", server->host.data },
        { "hostaddr", address.data },
        { "port", str_format(link->arena, "%u", server->port).data },
        { "dbname", server->database.data },
        { "user", server->user.data },
        { "password", server->password.data },
        { "sslmode", server->ssl_mode.data },
        { "sslrootcert", root_certificate(link) },
        { "client_encoding", "UTF8" },
        { "application_name", "stoa" },
        { "gssencmode", "disable" },
        { "passfile", NO_FILE },
        { "sslcert", NO_FILE },
        { "sslkey", NO_FILE },
        { "sslcrl", NO_FILE },
    };
    const char *keys[COUNT_OF(options) + 1] = { 0 };
    const char *values[COUNT_OF(options) + 1] = { 0 };
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        keys[i] = options[i][0];
        values[i] = options[i][1];
    }
    close_link(link);
    link->connection = pq.PQconnectStartParams(keys, values, false);
    link->connected_ns = clock_now_ns();
    for (PostgresPollingStatusType step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK;
         step = pq.PQconnectPoll(link->connection)) {
        if (step == PGRES_POLLING_FAILED || pq.PQstatus(link->connection) == CONNECTION_BAD)
            return false;
        wait_for(link, step == PGRES_POLLING_READING ? POLLIN : POLLOUT, link->connected_ns,
                 link->context->settings->external_storage_connect_timeout_sec);
    }
    return true;
}

static void ignore_notice(void *unused, const char *notice)
{
}

/* The settings fix how values are spelled. They are local, so that a pooler's next client does not get them. */
static void start_transaction(void *data)
{
    PostgresLink *link = data;
    Str begin = str_format(link->arena,
                           "BEGIN%s; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; "
                           "SET LOCAL extra_float_digits = 3",
                           link->access == POSTGRES_READ_ONLY ? " READ ONLY" : "");
    if (pq.PQserverVersion(link->connection) >= FIRST_VERSION_WATCHING_CLIENTS) {
        /* The server then drops the work of a query that was killed here. Not every platform lets it. */
        Str watched = str_format(link->arena, "%s; SET LOCAL client_connection_check_interval = 500", begin.data);
        expect(link, pq.PQsendQuery(link->connection, watched.data));
        if (await_results(link))
            return;
        run(link, STR("ROLLBACK"));
    }
    finish(link, pq.PQsendQuery(link->connection, begin.data));
}

/* Equal only for servers that are equal in every field. */
static Str login_of(const PostgresLink *link)
{
    const PostgresServer *server = link->server;
    Str fields[] = { server->host,     server->database, server->user,
                     server->password, server->ssl_mode, server->root_certificate };
    Buffer login = { link->arena };
    buffer_add_varint(&login, server->port);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_add_sized(&login, fields[i]);
    return buffer_finish(&login);
}

void postgres_close_spare(bool at_any_age)
{
    if (!spare.login.data || (!at_any_age && clock_now_ns() - spare.connected_ns < LONGEST_REUSE_NS))
        return;
    pq.PQfinish(spare.connection);
    free((char *)spare.login.data);
    memset(&spare, 0, sizeof spare);
}

/* Returns false if there is none to use, or the server has closed it meanwhile. */
static bool begin_on_spare(PostgresLink *link)
{
    postgres_close_spare(false);
    if (!str_equal(spare.login, login_of(link)))
        return false;
    link->connection = spare.connection;
    link->connected_ns = spare.connected_ns;
    spare.connection = NULL;
    postgres_close_spare(true);
    Error error;
    bool has_begun = guard(start_transaction, link, &error);
    if (!has_begun && error.code != POSTGRESQL_CONNECTION_FAILURE)
        fail_with(&error);
    return has_begun;
}

PostgresLink *postgres_begin(Context *context, Arena *arena, const PostgresServer *server, PostgresAccess access)
{
    static const char *const names[] = { PQ_FUNCTIONS(LIBRARY_NAME) NULL };
    NumericHosts addresses = reach_resolve(arena, server->host, server->port);
    forget_ambient_credentials(arena);
    library_load("PostgreSQL", (const char *[]){ "libpq.so.5", NULL }, names, &pq);
    PostgresLink *link = ARENA_NEW(arena, PostgresLink, context, arena, server, access);
    arena_defer(arena, close_link, link);
    if (begin_on_spare(link))
        return link;
    for (u32 i = 0; !connect_to(link, addresses.items[i]); i++)
        expect(link, i + 1 < addresses.count);
    if (pq.PQserverVersion(link->connection) < FIRST_VERSION)
        fail(NOT_IMPLEMENTED, "PostgreSQL at %s:%u is older than version 12", server->host.data, server->port);
    pq.PQsetNoticeProcessor(link->connection, ignore_notice, NULL);
    expect(link, pq.PQsetnonblocking(link->connection, true) == 0);
    start_transaction(link);
    return link;
}

void postgres_end_reading(PostgresLink *link)
{
    run(link, STR("ROLLBACK"));
    Str login = login_of(link);
    postgres_close_spare(true);
    char *copy = malloc(login.size);
    if (!copy)
        return;
    spare.login = (Str){ memcpy(copy, login.data, login.size), login.size };
    spare.connection = link->connection;
    spare.connected_ns = link->connected_ns;
    link->connection = NULL;
}

static void send_commit(void *link)
{
    run(link, STR("COMMIT"));
}

void postgres_commit(PostgresLink *link)
{
    Error error;
    if (guard(send_commit, link, &error))
        return;
    if (error.code == POSTGRESQL_CONNECTION_FAILURE || error.code == SOCKET_TIMEOUT)
        fail(UNKNOWN_STATUS_OF_INSERT, "No answer came to COMMIT, so either all the rows were written or none. %s",
             error.message);
    fail_with(&error);
}

PostgresCells postgres_ask(PostgresLink *link, Str sql)
{
    run(link, sql);
    PostgresCells cells = { 0 };
    for (int row = 0; row < pq.PQntuples(link->result); row++)
        for (int column = 0; column < pq.PQnfields(link->result); column++)
            LIST_ADD(link->arena, &cells, str_copy(link->arena, str_of(pq.PQgetvalue(link->result, row, column))));
    return cells;
}

PostgresResults postgres_describe(PostgresLink *link, Str sql)
{
    finish(link, pq.PQsendPrepare(link->connection, "", sql.data, 0, NULL));
    finish(link, pq.PQsendDescribePrepared(link->connection, ""));
    const PGresult *result = link->result;
    PostgresResults results = { 0 };
    for (int i = 0; i < pq.PQnfields(result); i++)
        LIST_ADD(link->arena, &results,
                 (PostgresResult){ str_copy(link->arena, str_of(pq.PQfname(result, i))), pq.PQftype(result, i),
                                   pq.PQfmod(result, i), pq.PQftable(result, i), pq.PQftablecol(result, i) });
    return results;
}

void postgres_start_copy(PostgresLink *link, Str sql)
{
    run(link, sql);
}

/* A long COPY goes at the server's pace, and the server pays for each time that its bytes wake this process. */
static void let_rows_gather(const PostgresLink *link)
{
    struct pollfd socket = { pq.PQsocket(link->connection), POLLIN };
    if (link->rows_received >= LONG_COPY_ROWS && poll(&socket, 1, 0) == 0)
        usleep(GATHERING_MICROSECONDS);
}

Str postgres_receive(PostgresLink *link, Arena *arena)
{
    pq.PQfreemem(link->message);
    link->message = NULL;
    int size;
    while ((size = pq.PQgetCopyData(link->connection, &link->message, true)) == 0) {
        let_rows_gather(link);
        wait_and_read(link, 0);
    }
    link->rows_received++;
    if (size > 0)
        return (Str){ arena_copy(arena, link->message, size), size };
    finish(link, size == -1);
    return (Str){ 0 };
}

void postgres_send(PostgresLink *link, Str bytes)
{
    for (size_t at = 0; at < bytes.size; at += LARGEST_MESSAGE) {
        int size = (int)MIN(bytes.size - at, LARGEST_MESSAGE);
        expect(link, pq.PQputCopyData(link->connection, bytes.data + at, size) > 0);
        flush(link);
    }
}

void postgres_end_sending(PostgresLink *link)
{
    finish(link, pq.PQputCopyEnd(link->connection, NULL) > 0);
}

#else

PostgresLink *postgres_begin(Context *context, Arena *arena, const PostgresServer *server, PostgresAccess access)
{
    fail(SUPPORT_IS_DISABLED, "This Stoa was built without PostgreSQL's library (Debian: libpq-dev)");
}

void postgres_close_spare(bool at_any_age)
{
}

/* No link can be had to call these with. */
// clang-format off
void postgres_commit(PostgresLink *link) { __builtin_trap(); }
void postgres_end_reading(PostgresLink *link) { __builtin_trap(); }
PostgresCells postgres_ask(PostgresLink *link, Str sql) { __builtin_trap(); }
PostgresResults postgres_describe(PostgresLink *link, Str sql) { __builtin_trap(); }
void postgres_start_copy(PostgresLink *link, Str sql) { __builtin_trap(); }
Str postgres_receive(PostgresLink *link, Arena *arena) { __builtin_trap(); }
void postgres_send(PostgresLink *link, Str bytes) { __builtin_trap(); }
void postgres_end_sending(PostgresLink *link) { __builtin_trap(); }
// clang-format on

#endif
