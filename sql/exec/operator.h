/* The steps between a pipeline's source and its sink, and the stages that a program is made of. */
#pragma once

#include "sql/exec/program.h"

/* One executor's place in a pipe: an operator's private state and what follows it. */
typedef struct Step Step;

/* Lives in the region, as the first member of a larger struct. */
typedef struct Operator Operator;
struct Operator {
    void *(*open)(Context *context, Operator *self);
    /* Passes what it makes of the block, which has rows, to step_push(next). */
    void (*push)(void *state, Pipe *pipe, const Block *block, Step *next);
    /* Optional: for the first operator after a source. */
    void (*push_lazy)(void *state, Pipe *pipe, const LazyBlock *block, Step *next);
    /* Optional. When this executor has no more batches. */
    void (*close)(void *state);
};

/* Does nothing with a block that has no rows. */
void step_push(Step *step, Pipe *pipe, const Block *block);
/* For the step of an operator that has push_lazy(). */
void step_push_lazy(Step *step, Pipe *pipe, const LazyBlock *block);
/* For an operator that makes many blocks of one: what later steps take from the pipe's arena ends with the piece.
 * Returns false when no more rows are wanted. */
bool step_push_piece(Step *step, Pipe *pipe, const Block *piece);
/* For a source that does an operator's work: what comes after it. */
Step *pipe_first_step(Pipe *pipe);
/* Adds to the query's progress. An operator with push_lazy() counts what it fetches. */
void pipe_count_read(Pipe *pipe, u64 rows, u64 bytes);
/* Says that the operator before `next` wants no more rows. It has the turn. */
void pipe_stop(Pipe *pipe, const Step *next);

/* The first sort key of the worst row that a top-N sink still holds, or NULL. The scan's filter drops worse rows. */
const Vector *pipe_cutoff(const Pipe *pipe);
void pipe_set_cutoff(Pipe *pipe, const Vector *cutoff);

/* Rows on their way from one source. */
typedef struct Feed Feed;
struct Feed {
    Source *source;
    u32 column_count; /* of the source's blocks */
    bool reads_input; /* its rows count as read, in the query's progress */
    LIST(Operator *) operators;
    /* Optional: a stage that makes the source's rows, and must not run until the feeds before this one have. */
    const Feed *prelude;
    Sink *prelude_sink;
};

Program *program_create(Context *context);
/* Adds stages that run the feeds one after another into the sink. */
void program_add(Context *context, Program *program, const Feed *feeds, u32 count, Sink *sink);
