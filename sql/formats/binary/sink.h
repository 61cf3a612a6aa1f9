/* The sink of the binary formats. Executors encode their batches at once, each into its own buffer, and write them in
 * turn. */
#pragma once

#include "sql/formats/format.h"

/* It lives in the region, as the first member of a larger struct. */
typedef struct BinarySink BinarySink;
struct BinarySink {
    Sink sink;
    Output *output;
    /* Gets blocks of a few megabytes at most, unless one row is larger. */
    void (*encode)(Context *context, BinarySink *sink, Arena *scratch, Buffer *out, const Block *block);
    /* Optional: what follows the rows. */
    void (*encode_foot)(Context *context, BinarySink *sink, Buffer *out);
    Str head; /* goes before the rows, even if there are none */
    _Atomic u64 batches_ended;
};

/* The callbacks for `sink`. */
extern const Sink binary_sink;
/* From what its open() gave. */
const BinarySink *binary_sink_of(const void *state);
/* As row_binary_write_single(), for a sink that can only encode blocks. */
void binary_sink_encode_row(void *state, Buffer *out, Block block, u32 row);
