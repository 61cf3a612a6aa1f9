/* A sink for formats that write a head, batches of rows that stand alone, and a tail. Executors encode side by side,
 * and their bytes go out in the order of the rows. */
#pragma once

#include "sql/formats/container/packer.h"
#include "sql/formats/format.h"

/* The first member of a format's own struct, in the region. Fill it in, then call batch_sink_start(). */
typedef struct BatchSink BatchSink;
struct BatchSink {
    Sink sink;
    Output *output;
    Str head;
    void (*encode)(Context *context, BatchSink *sink, Arena *scratch, Packer *packer, const Block *block, Buffer *out);
    /* Optional. With the turn, before whole batches are written at `size`. */
    void (*note)(Context *context, BatchSink *sink, Str batches);
    Str (*tail)(Context *context, BatchSink *sink); /* optional */
    bool encodes_in_turn;

    u64 size;
    _Atomic u64 batches_ended;
};

Sink *batch_sink_start(BatchSink *sink);
