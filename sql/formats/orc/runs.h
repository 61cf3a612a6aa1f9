/* ORC's run-length encodings: of bytes, of bits, and two versions for integers. */
#pragma once

#include "sql/formats/orc/stream.h"

#define LONGEST_INTEGER_RUN 512
/* Of bytes, and of integers in the first version. */
#define SHORTEST_REPEAT 3
#define LONGEST_REPEAT 130
#define MOST_LITERALS 128

/* The second version's kinds of run: the top two bits of the first byte. */
enum { RUN_SHORT_REPEAT, RUN_DIRECT, RUN_PATCHED, RUN_DELTA };

/* The bits that a value takes, by the five that stand for it. */
extern const u8 orc_widths[32];

typedef enum { RUNS_OF_BYTES, RUNS_OF_BITS, RUNS_FIRST_VERSION, RUNS_SECOND_VERSION } RunStyle;

/* Start it with its stream, style and sign. */
typedef struct {
    OrcStream stream;
    RunStyle style;
    bool is_signed;
    u8 *held; /* the end of a run that was not all wanted */
    u32 held_size;
} RunReader;

/* Bytes and bits give a byte each, and integers eight. */
void *orc_read_runs(RunReader *reader, Arena *arena, u32 count);

void orc_add_byte_runs(Buffer *out, const u8 *bytes, size_t count);
/* In the second version. */
void orc_add_integer_runs(Buffer *out, const i64 *values, u32 count, bool is_signed);
