/* All that sql/ asks of the processes around it. actors/ fills this in. Every call may fail, and wakes on cancel. */
#pragma once

#include "sql/context.h"

typedef struct BackupHistory BackupHistory;
typedef struct Bulletin Bulletin;
typedef struct CatalogReader CatalogReader;
typedef struct Relation Relation;
typedef struct ReplicaRequest ReplicaRequest;
typedef struct Monitor Monitor;

typedef struct {
    const char *role;
    u32 pid;
    const char *state; /* "idle" or "busy" */
    Str query_id;      /* empty if it works for none */
    u64 memory_bytes;
    u32 restarts; /* how often an actor of this role has died and been replaced */
} ActorInfo;

typedef struct {
    Str id;
    Str user;
    Str database;
    Str text; /* cut short if it is long */
    f64 elapsed_seconds;
    u64 read_rows;
    u64 read_bytes;
    u64 total_rows_to_read;
    u64 written_rows;
    u64 written_bytes;
    u64 memory_bytes;
    u64 peak_memory_bytes;
    bool is_cancelled;
} QueryInfo;

/* What a merge or a mutation says of itself. Its rows and bytes come from its query's Progress. */
typedef struct {
    u64 table_id;
    u64 mutation; /* its number, or 0 for a merge */
    u32 source_parts;
    u64 source_bytes;
    char result_part[256];
} MergeSubject;

typedef struct {
    MergeSubject subject;
    QueryInfo work;
} MergeInfo;

/* Says that a query is at work on a table's parts, so that others need not spoil its commit or have theirs spoiled.
 * It ends with the query. Safety never rests on it: the catalog checks every change. */
typedef struct {
    u64 table_id;   /* 0 for none */
    u64 last_block; /* merges keep off the parts up to this one */
    bool holds_inserts;
} Claim;

typedef struct {
    u64 address;
    Str name;
} StackFrame;

/* An actor that died unasked. */
typedef struct {
    u64 time_ns; /* since 1970 */
    const char *role;
    u32 pid;
    int signal; /* 0 if it exited */
    Str cause;
    Str query_id;
    Str query;
    LIST(StackFrame) stack; /* innermost first; empty after SIGKILL */
} CrashInfo;

/* By the server's limit or the query's, whichever is nearer. */
typedef struct {
    f64 share; /* of the limit that is in use */
    u64 room_bytes;
} MemoryUse;

typedef LIST(ActorInfo) ActorInfos;
typedef LIST(CrashInfo) CrashInfos;
typedef LIST(QueryInfo) QueryInfos;
typedef LIST(MergeInfo) MergeInfos;

struct Host {
    const char *data_folder;
    const char *files_folder; /* file() stays inside it; NULL lets it go anywhere, as in `stoa local` */
    u64 memory_limit;         /* bytes, for all processes together */
    u64 started_ns;           /* clock_now_ns() */
    u16 http_port;            /* 0 if it has none */
    u16 tcp_port;             /* the same */
    const Monitor *monitor;
    const char *backups_folder; /* as files_folder, for BACKUP and RESTORE */
    BackupHistory *backups;     /* may be NULL */
    Bulletin *consumer_reports; /* see sql/engines/kafka/report.h; NULL where no consumer runs */

    /* Planner: has executors call program_work(), and returns once program_done(). */
    void (*run)(Context *context, Program *program);
    /* Executor: asks that `executors` in all work on the running program. Never waits, and may get fewer. */
    void (*recruit)(Context *context, u32 executors);

    /* As it would be if the query took that much more. */
    MemoryUse (*memory_use)(Context *context, u64 more_bytes);
    /* The descriptor of the query's own scratch file, which is emptied when the query ends. */
    int (*spill_file)(Context *context);

    /* The least time and count that no Snowflake id of this server has had. NULL for a process that works alone. */
    _Atomic u64 *(*snowflake_serial)(void);

    /* The query's processes call these one at a time, in turn. */
    size_t (*read_input)(Context *context, void *buffer, size_t capacity); /* 0 only at the request's clean end */
    void (*write_output)(Context *context, Str bytes);

    /* The rest is for planners, the merger and mutators only. */

    /* This process's reader, opened on first use. Files that it shows stay on disk until the query ends. */
    CatalogReader *(*catalog)(Context *context);
    /* Only in `stoa local`: the rows of its input, if that is what a table's name stands for. Otherwise NULL. */
    const Relation *(*input_table)(Context *context, Str name);
    /* Moves before a change to users or grants is acknowledged. NULL where there are no users, as in `stoa local`. */
    u64 (*access_epoch)(void);
    /* Applies a serialised catalog change as query->transaction, and returns true once it is durable. After a conflict
     * it returns false, and the transaction goes on with its files. Any other refusal fails. */
    bool (*commit)(Context *context, Str change);
    /* Call it before a step that must not be taken twice and that does not finish the query, such as writing a user's
     * file or queueing a mutation. If one of its processes dies, the query then fails. */
    void (*forbid_retry)(Context *context);
    /* Runs body(context, data) in a transaction of its own, which has no bearing on the query's. It gets the process's
     * own context. Unless the query has a claim, it has one on the table meanwhile. */
    void (*run_aside)(Context *context, u64 table_id, void body(Context *context, void *data), void *data);

    /* Replaces the query's claim. Waits while another query has one on that table. */
    void (*claim)(Context *context, Claim claim);
    /* Another query's claim on the table, or none. */
    Claim (*rival_claim)(Context *context, u64 table_id);
    /* Is notified when a mutation or a refresh has ended. Notify it after queueing one. */
    Event *(*mutation_news)(void);
    /* Only where there are no mutators: runs the next pending mutation in this process. */
    void (*run_mutation)(Context *context);
    /* Stops the mutator that is at work on this mutation of the table, or with 0 on any. */
    void (*interrupt_mutation)(Context *context, u64 table_id, u64 mutation);

    /* The answer is in context->arena. NULL where there is no ZooKeeper. See sql/engines/replicated/request.h. */
    Str (*ask_replicator)(Context *context, const ReplicaRequest *request);

    /* The results are in context->shared. */
    ActorInfos (*list_actors)(Context *context);
    CrashInfos (*list_crashes)(Context *context);
    QueryInfos (*list_queries)(Context *context);
    MergeInfos (*list_merges)(Context *context);
    /* Shows the calling query among the merges until it ends. */
    void (*announce_merge)(Context *context, const MergeSubject *subject);
    /* Cancels the query, and with `wait` returns only once it has ended. False if none has that id. */
    bool (*kill_query)(Context *context, Str id, bool wait);
};
