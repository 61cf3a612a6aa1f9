/* One statement on another host, sent as SQL over the protocol of runtime/ipc/wire.h. Any number go on at once.
 *
 * It tries a shard's replicas in turn, and starts again at the next for as long as the caller has used nothing of the
 * answer and sent no data. It is private to its process. Ending its arena hangs up, which cancels the statement. */
#pragma once

#include "runtime/base/cursor.h"
#include "sql/cluster/topology.h"
#include "sql/context.h"
#include "sql/syntax/ast.h"

typedef struct Inquiry Inquiry;

/* How to reach hosts and log in. */
typedef struct {
    bool is_secure;
    bool is_outside; /* a statement named the hosts, so the rules of sql/outside/reach.h apply */
    bool is_vouched; /* by the cluster's secret, in place of a password */
    Str user;
    Str password;
    bool has_roles; /* if not, the user's default ones */
    Names roles;
} Passport;

typedef struct {
    Str text;
    bool has_data; /* which inquiry_send() adds to the text */
    Str database;  /* empty for the user's */
    SettingChanges settings;
    ExternalTables tables; /* in Native */
} Question;

/* The query's user, with their present roles, in the region. */
Passport passport_of_query(Context *context);
/* Those of `settings` that hold on another host too, in the region. */
SettingChanges question_settings(Context *context, const Settings *settings);
/* Puts back those that shape a result, which only the host that gives it to the client may apply. */
void settings_keep_result_whole(Settings *settings);
/* A filter is SQL, which the other host would run with the passport's rights, and those may be a definer's. */
void settings_drop_table_filters(Settings *settings);

/* It keeps the pointers. */
Inquiry *inquiry_start(Context *context, Arena *arena, const Passport *passport, HostAddresses replicas,
                       const Question *question);
/* Moves them all on, after a short wait if none can move. Fails only if the query is cancelled. */
void inquiries_advance(Context *context, Inquiry *const *inquiries, u32 count);

/* What has come and is not consumed. It lasts until the next advance. */
Str inquiry_output(const Inquiry *inquiry);
void inquiry_consume(Inquiry *inquiry, size_t size);
/* What the other host has read since the last call. */
typedef struct {
    u64 rows, bytes, rows_expected;
} ReadCounts;

ReadCounts inquiry_take_counts(Inquiry *inquiry);

/* Whether it has logged in and sent all that it has been given. */
bool inquiry_wants_data(const Inquiry *inquiry);
/* The bytes must stay until it wants more. */
void inquiry_send(Inquiry *inquiry, Str bytes);
void inquiry_end_data(Inquiry *inquiry);

bool inquiry_has_ended(const Inquiry *inquiry);
/* NULL unless it has failed. The message names the host. */
const Error *inquiry_error(const Inquiry *inquiry);
/* Whether it failed because no replica could be reached. */
bool inquiry_found_nobody(const Inquiry *inquiry);

/* The whole answer to a short statement, in context->arena. Fails as the statement does. */
Str inquiry_ask(Context *context, const Passport *passport, HostAddresses replicas, const Question *question);
