/* One statement on its way through the server, whatever protocol brought it. An endpoint
 *
 *   1. creates a request, and describes it under guard() with the calls that may fail, in the order below;
 *   2. writes the request's bytes, and ends its input;
 *   3. reads output, and when the request has ended and all of that is read, its result;
 *   4. closes it. Closing earlier cancels it, and an input that was never ended inserts nothing.
 *
 * Queueing, time limits, KILL, and settling and running again after an actor's death all happen behind these calls.
 * None of them waits. When one cannot go on, try again after `changed` is called. */
#pragma once

#include <sys/socket.h>

#include "actors/gateway/sessions.h"
#include "actors/job.h"

typedef struct Request Request;

/* With ClickHouse's numbers, where it has one. */
typedef enum { INTERFACE_TCP = 1, INTERFACE_HTTP = 2, INTERFACE_NNG = 100 } Interface;

typedef struct {
    /* There may be room for input, or output to read, or the request has ended. It is called from the gateway's loop,
     * never from inside a call below, and may close the request. */
    void (*changed)(void *owner);
} RequestEvents;

/* Never fails. */
Request *request_create(const RequestEvents *events, void *owner);
void request_close(Request *request);
/* Ends with the request, at any time after it is closed. */
Arena *request_arena(Request *request);

/* Describing it. Everything is copied. */

typedef struct {
    Str user; /* empty for `default` */
    Str password;
    const struct sockaddr *peer; /* NULL for a socket in the data folder */
    bool is_foreign_page;        /* a browser sent it for a page of another origin, which must give a password */
    bool is_vouched;             /* a host that has shown the cluster's secret says who the user is */
} Credentials;

/* Fails with AUTHENTICATION_FAILED or REQUIRED_PASSWORD. A password that is new to the gateway takes a while to check:
 * this then returns false. Do nothing else with the request, unless to close or fail it, and call this again with
 * the same credentials after each `changed`. */
bool request_log_in(Request *request, const Credentials *credentials);
/* Optional. Starts from the user's session of that name, and if the request succeeds, keeps what SET and USE change.
 * The session lasts for `timeout_ns` after the request. Fails with SESSION_IS_LOCKED or SESSION_NOT_FOUND. */
void request_join_session(Request *request, Str name, u64 timeout_ns, bool must_exist);
/* After that. */
void request_hold_session(Request *request, SessionHold *hold);
/* Optional, in place of a named session: one that the caller keeps, as for a connection. Start it from
 * session_initial(). It is updated in the same way, though never after the request is closed. The first request that
 * uses it logs in, which gives the session that user's settings and database. Later ones do not: this then fails if
 * the user has been dropped, has expired or has another password. */
void request_use_session(Request *request, Session *session);
/* Call it when such a session ends: drops its temporary tables, in the background. Never fails. */
void request_end_session(const Session *session);
/* The rest are optional, and hold for this request only. Without an id it has a random one. */
/* One of the roles that it runs with, in place of the session's. */
void request_add_role(Request *request, Str name);
/* For the query log. `peer` may be NULL. It never fails, and may come before the login. */
void request_set_client(Request *request, Interface interface, const struct sockaddr *peer, Str name);
void request_set_id(Request *request, Str id);
void request_set_database(Request *request, Str database);
void request_set_default_format(Request *request, Str format);
void request_add_parameter(Request *request, Str name, Str value);
/* Blocks of the native protocol. Both strings must be in the request's arena. */
void request_add_external_table(Request *request, Str name, Str chunks);
NativeClient *request_native_client(Request *request);
/* What it points at must be in the request's arena. */
Envelope *request_envelope(Request *request);
/* The start of the statement, which comes outside the envelope. */
void request_add_bare_text(Request *request, Str text);
/* Change them with settings_change(). */
Settings *request_settings(Request *request);
/* Ends it with that error, such as one that a call above failed with. If it is running it is cancelled, and may yet
 * succeed. Later input is accepted and dropped. */
void request_fail(Request *request, const Error *error);

/* Running it. These never fail. */

/* The statement's text, then an INSERT's data. Returns how much was taken. The request starts when its input ends, or
 * once about a megabyte is written, or less if the gateway is short of memory. Only one whose input had ended by then
 * can run a second time. */
size_t request_write(Request *request, Str bytes);
void request_end_input(Request *request);

/* Whether `size` bytes of output, from 1 to REQUEST_LONGEST_WAIT, are ready or the request has ended. If not, `changed`
 * is called when that is so. Output that has not been consumed does not keep a read from running again. */
bool request_await_output(Request *request, size_t size);
#define REQUEST_LONGEST_WAIT (JOB_RING_SIZE / 2)
/* The next output: all that is left if the request has ended. Valid until the caller returns to the loop. */
Str request_peek(Request *request);
void request_consume(Request *request, size_t size);
/* From now on its output is set aside, on disk if there is much, and none is ready until it has ended. */
void request_hold_output(Request *request);
/* Call it when the client is told something of output that has not been consumed. */
void request_forbid_retry(Request *request);

typedef struct {
    Str id;
    Str user;
    bool has_ended;
    Error error; /* ERROR_NONE unless it has ended in failure, which may follow some output */
    /* Known once there is output or it has succeeded; empty for a statement with no result. */
    char format[LONGEST_LABEL + 1];
    char content_type[LONGEST_LABEL + 1];
    SettingTEXT session_timezone;
    Progress progress;
    u64 elapsed_ns;
    u64 peak_memory_bytes;
} RequestStatus;

/* How things stand. Each call brings the same struct up to date. */
const RequestStatus *request_status(Request *request);
bool request_has_ended(const Request *request);
