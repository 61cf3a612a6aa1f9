/* A running query, and one process's view of it.
 *
 * A query's region is mapped at the same address in every process that works for it. Whatever another process will
 * read (trees, plans, types, partitions) is allocated from `shared`, and points only there or at static data. */
#pragma once

#include "runtime/base/error.h"
#include "runtime/base/event.h"
#include "runtime/base/list.h"
#include "sql/formats/compression_kind.h"
#include "sql/settings.h"

typedef struct Context Context;
typedef struct Decompressor Decompressor;
typedef struct Compressor Compressor;
typedef struct Guesswork Guesswork;
typedef struct Host Host;
typedef struct Program Program;
typedef struct Rights Rights;
typedef struct Statement Statement;

#define LONGEST_DATABASE_NAME 255

#define MOST_CHOSEN_ROLES 32

/* What SET ROLE chose. */
typedef struct {
    bool is_made; /* if not, the user has their default roles */
    bool is_all_except;
    u32 count;
    u64 ids[MOST_CHOSEN_ROLES];
} RoleChoice;

/* Whose a session is. Only the gateway writes it. */
typedef struct {
    u64 user_id;        /* 0 for nobody, who may do nothing */
    u64 password_stamp; /* tells when the user's password has changed */
    u64 profile_stamp;  /* the same for their settings */
    u8 address[16];     /* the client's, in IPv6 */
    bool is_vouched;    /* another host of the cluster has logged the user in */
} Identity;

/* What SET and USE change. The gateway keeps a session's copy between queries. */
typedef struct {
    Settings settings;
    char database[LONGEST_DATABASE_NAME + 1];
    u64 temporary_id; /* names the database of its temporary tables; 0 until it has one */
    Identity identity;
    RoleChoice roles;
} Session;

typedef struct {
    _Atomic u64 read_rows;
    _Atomic u64 read_bytes;
    _Atomic u64 total_rows_to_read;
    _Atomic u64 written_rows;
    _Atomic u64 written_bytes;
    _Atomic u64 result_rows;
    _Atomic u64 result_bytes;
    _Atomic u64 rows_before_limit;
    _Atomic bool has_limit;
} Progress;

/* What the query log says of a statement. The gateway reads it, so it holds no pointers. */
typedef struct {
    u32 text_size; /* of the statement without an INSERT's data; 0 if it was not parsed */
    char kind[16];
    u32 tables_size;
    char tables[1024]; /* a database, then a table, and so on; each ends in a zero byte */
} QueryNotes;

/* {name:Type} in the query's text. */
typedef struct {
    Str name;
    Str value; /* in TabSeparated's escaped form */
} Parameter;

typedef LIST(Parameter) QueryParameters;

/* Rows that come with a request, which its query reads by name. */
typedef struct {
    Str name;
    Str format;
    Str structure; /* inferred if empty */
    Str data;
} ExternalTable;

typedef LIST(ExternalTable) ExternalTables;

/* How a request and its answer are wrapped. The gateway passes both on as they are. */
typedef struct {
    size_t bare_size;            /* the start of the text, which came outside all of this */
    Compression layers[2];       /* around the rest, outermost first */
    Str form_boundary;           /* if that rest is multipart/form-data */
    QueryParameters form_fields; /* that came apart from the form */
    bool is_cut_early;           /* the statement itself may go on in the input */
    Compression answer;
} Envelope;

/* How the client reads and writes the Native format. */
typedef struct {
    u32 revision;      /* 0 as in files */
    bool wants_header; /* a block without rows comes first, and types keep their time zones */
    bool uses_packets; /* it speaks the native protocol, so FORMAT is its own business */
    bool compresses;
} NativeClient;

/* Of a query that another host has sent. */
typedef struct {
    u32 depth; /* how often it has been passed on: 0 for a client's own */
    Str initial_id;
} Provenance;

/* In shared memory. The gateway copies in everything before `statement`. */
typedef struct {
    /* From the gateway. */
    Str id;
    Str user;
    Str text;       /* the start of the request: the statement, then perhaps the start of an INSERT's data */
    bool has_input; /* more of the request follows, through Host.read_input */
    Str default_format;
    QueryParameters parameters;
    ExternalTables external_tables;
    Envelope envelope;
    NativeClient native;
    Provenance provenance;
    u64 started_ns;    /* clock_now_ns() */
    i64 start_time;    /* seconds since 1970: what now() gives */
    u64 transaction;   /* never reused; names the files that the query writes */
    Session session;   /* SET and USE change it */
    Settings settings; /* the session's, then the request's, then the statement's SETTINGS */

    /* From the parser. */
    const Statement *statement;
    Decompressor *input_decompressor; /* what Host.read_input reads through, or NULL */
    Compressor *answer_compressor;    /* what output to the client goes through, or NULL */

    /* From the planner, before any output. */
    const Rights *rights; /* see sql/access/access.h */
    u32 column_count;     /* ids given out so far */
    Str format;
    const char *content_type;
    bool has_scanned_input; /* what Host.read_input gives can be read only once */
    Guesswork *guesswork;   /* while a SELECT runs on types that are inferred from the start of its files */

    /* Unless a statement chose them, the session's database and roles may be this request's alone. */
    bool chose_database;
    bool chose_roles;

    /* Of the transaction's part files: the numbers given out, and how many of those were used. */
    _Atomic u32 files_named;
    _Atomic u32 files_written;

    _Atomic u64 spilled_bytes; /* how much of its spill file has been given out */

    QueryNotes notes;
    Progress progress;
    Event changed; /* every wait on behalf of the query sleeps on this */
    _Atomic u32 failure_stage;
    Error error; /* read it only once query_failed() */
} Query;

struct Context {
    Query *query;
    const Settings *settings; /* the query's */
    Arena *arena;             /* private to this process; ends with its part in the query */
    Arena *shared;            /* in the region */
    const Host *host;
    void *actor;   /* for the host's own use */
    bool explains; /* scans describe all that they skip, even where finding out takes time */
    /* Names what is being analysed, if its values are stored and so must be the same in every query. */
    const char *stored_thing;
};

/* For a value that another query may find otherwise. */
static inline void context_refuse_if_stored(const Context *context, const char *function)
{
    if (context->stored_thing)
        fail(BAD_ARGUMENTS, "%s must depend on the row alone, and %s does not", context->stored_thing, function);
}

/* Ends the query in every process that works for it, unless it has failed already. Any process may call it. */
void query_cancel(Query *query, const Error *error);
bool query_failed(const Query *query);
/* Fails if the query has been cancelled or has run out of time. Long loops call it now and then. */
void context_check(Context *context);
/* Sleeps until query->changed moves on from `seen`. Fails as context_check() does. */
void context_wait(Context *context, u32 seen);
/* How many executors the query may use: at least 1. */
u32 context_executors(const Context *context);
