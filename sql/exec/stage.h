/* One feed and its sink, with the counters by which executors share the work. For program.c and pipe.c only. */
#pragma once

#include "sql/exec/meter.h"

/* How far batches may run ahead of the oldest one that has not ended. */
#define BATCH_WINDOW 512

typedef struct Stage {
    Feed feed;
    Sink *sink;
    const struct Stage *previous; /* of the same sink, or NULL */
    bool finishes_sink;
    Meter *source_meter; /* NULL unless it is measured */
    Meter *sink_meter;

    /* Set when the stage opens. */
    u64 first_batch; /* follows on from the previous stage's */
    u64 tasks_per_batch;
    u64 opened_ns;

    _Atomic u32 workers; /* how many are in it, and STAGE_EXHAUSTED */
    _Atomic bool stopped;
    _Atomic u64 claimed;
    _Atomic u64 turn; /* the oldest batch that has not ended */
    _Atomic u32 waiting;
    _Atomic u32 ended[BATCH_WINDOW]; /* a batch's number plus one, once it has ended */
} Stage;

/* Claims and runs batches until none is left, then closes this executor's part of the sink. */
void stage_work(Context *context, Program *program, Stage *stage);
/* Asks for more executors, once in a program's life. */
void program_recruit(Context *context, Program *program);
