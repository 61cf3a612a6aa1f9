/* How rows move: a source pushes blocks through operators into a sink, in each executor of the query at once.
 *
 * A source's work is numbered tasks, in the order of its rows. An executor claims a batch of consecutive tasks from
 * a shared counter, and any number of executors may come at any time. Sources and sinks live in the region, usually
 * as the first member of a larger struct; open() returns an executor's private state, from context->arena.
 * Without an open(), the state is the source or sink itself. */
#pragma once

#include "runtime/column/vector.h"
#include "sql/context.h"

/* One executor's way from a source to a sink. */
typedef struct Pipe Pipe;

#define TASKS_UNKNOWN UINT64_MAX
/* A sink's `batch_rows` when one executor must get all of a counted source's rows, in order. */
#define ONE_BATCH UINT64_MAX

typedef struct {
    u32 parts;
    u64 granules;
} GranuleCount;

typedef struct Source Source;
struct Source {
    /* Optional. Runs once, in one executor, before any open(); it may set the counts below. */
    void (*prepare)(Context *context, Source *source);
    void *(*open)(Context *context, Source *source);
    /* Pushes the task's rows. With TASKS_UNKNOWN, returns false if the input ended before this task. */
    bool (*read)(void *state, u64 task, Pipe *pipe);
    u64 task_count;
    u64 estimated_rows; /* 0 if unknown */
    Str description;    /* lines for EXPLAIN, such as the parts and granules kept */
    GranuleCount kept;  /* by a table's keys */
};

typedef struct Sink Sink;
struct Sink {
    void *(*open)(Context *context, Sink *sink);
    /* The block has rows, and dies when this returns. */
    void (*write)(void *state, Pipe *pipe, const Block *block);
    /* Optional. After each batch, even one without rows. */
    void (*end_batch)(void *state, Pipe *pipe);
    /* Optional. When this executor has no more batches: publish its results into the region. */
    void (*close)(void *state);
    /* Optional. Runs once, in one executor, after every close(), even if nothing was opened. */
    void (*finish)(Context *context, Sink *sink);
    /* Asks for batches of about this many source rows; 0 is one task each. A source with TASKS_UNKNOWN always has
     * one task a batch, and can size its tasks by pipe_batch_rows(). */
    u64 batch_rows;
};

/* A block whose columns are read on demand, so that filters go first and the rest is read only where they pass. */
typedef struct {
    void *state;
    u32 rows;
    /* The listed rows, ascending, of one column; NULL `rows` asks for all. A column may be fetched more than once. */
    const Vector *(*fetch)(void *state, Arena *arena, u32 column, const u32 *rows, u32 count);
    /* Optional. Two rows: a value at or below, and one at or above, every value of the column that is not NULL.
     * NULL if they are not known, or the column may hold NaN. Sets whether any row may be NULL. */
    const Vector *(*bounds)(void *state, Arena *arena, u32 column, bool *has_nulls);
} LazyBlock;

/* Memory for the block being pushed. Each push resets it on return. */
Arena *pipe_arena(Pipe *pipe);
/* Both return false when no more rows are wanted, and fail if the query is cancelled. */
bool pipe_push(Pipe *pipe, const Block *block);
bool pipe_push_lazy(Pipe *pipe, const LazyBlock *block);
/* A source with TASKS_UNKNOWN calls this when it sees that more tasks follow, so that other executors come. */
void pipe_expect_more(Pipe *pipe);
u64 pipe_batch_rows(const Pipe *pipe);

/* The current batch's number: batches are in the order of the rows. */
u64 pipe_batch(const Pipe *pipe);
/* Waits until every earlier batch has ended. From then until its batch ends, the caller alone has the turn. */
void pipe_wait_turn(Pipe *pipe);

/* Lets numbered steps, each taken by any executor, happen in order. All zeros starts at step 0. */
typedef struct {
    _Atomic u64 next;
} Turn;

void turn_wait(Context *context, Turn *turn, u64 step);
void turn_pass(Context *context, Turn *turn);

/* A stack in the region that executors add their results to, with no lock. Embed a Link as a struct's first member. */
typedef struct Link {
    struct Link *next;
} Link;
typedef _Atomic(Link *) Links;

void links_add(Links *links, Link *link);
