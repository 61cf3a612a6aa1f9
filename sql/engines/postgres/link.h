/* A connection to PostgreSQL, with one transaction on it. This is the only user of libpq.
 * Every wait ends on cancel or at the settings' time limits. Closing it without a commit rolls back. */
#pragma once

#include "sql/context.h"

/* Each text is followed by a zero byte, and holds none. */
typedef struct {
    Str host;
    u16 port;
    Str database;
    Str user;
    Str password;
    Str ssl_mode;
    Str root_certificate; /* a user's file, or empty */
} PostgresServer;

typedef struct PostgresLink PostgresLink;

typedef enum { POSTGRES_READ_ONLY, POSTGRES_READ_WRITE } PostgresAccess;

typedef struct {
    Str name;
    u32 type_id;  /* of a domain, its base type's */
    i32 modifier; /* such as a numeric's digits; -1 if there is none */
    u32 table_id; /* 0 unless it is a column of a table or a view */
    i32 number;   /* in that table */
} PostgresResult;

typedef LIST(PostgresResult) PostgresResults;
typedef LIST(Str) PostgresCells;

/* The link closes with `arena`, which also holds what the calls below return. */
PostgresLink *postgres_begin(Context *context, Arena *arena, const PostgresServer *server, PostgresAccess access);
/* Fails with UNKNOWN_STATUS_OF_INSERT if no answer comes. */
void postgres_commit(PostgresLink *link);
/* Rolls back. The process keeps the connection for a few seconds, for its next transaction with the same login. */
void postgres_end_reading(PostgresLink *link);
/* Closes that connection if it has grown too old, or else if `at_any_age`. Never fails. */
void postgres_close_spare(bool at_any_age);

/* Each `sql` is one statement, and is followed by a zero byte. */

/* The values as text, row after row. NULL is empty. */
PostgresCells postgres_ask(PostgresLink *link, Str sql);
/* Does not run it. Its tables then keep their definitions until the transaction ends. */
PostgresResults postgres_describe(PostgresLink *link, Str sql);

void postgres_start_copy(PostgresLink *link, Str sql);
/* The next message of a COPY TO, copied into `arena`. Its `data` is NULL once the COPY has ended well. */
Str postgres_receive(PostgresLink *link, Arena *arena);
/* For a COPY FROM. */
void postgres_send(PostgresLink *link, Str bytes);
void postgres_end_sending(PostgresLink *link);
