/* One statement that a command has run for it, by a server or by `stoa local`'s own processes. */
#pragma once

#include "sql/context.h"
#include "sql/formats/compression.h"

typedef struct {
    u64 read_rows, read_bytes, total_rows_to_read;
    u64 written_rows;
    u64 result_rows;
    u64 elapsed_ns;
} Tally;

typedef struct Errand Errand;
struct Errand {
    Str text;
    Str default_format;
    Str id;           /* random if empty */
    ByteReader *data; /* optional: an INSERT's, which follows the text. If it fails, so does the statement */
    /* The same goes for this, which takes the result's bytes. */
    void (*write)(Errand *errand, Str bytes);
    /* Called about ten times a second. It never fails, and returns false to cancel the statement. */
    bool (*report)(Errand *errand);
    /* These say that `data` and `write` only copy from and to the standard streams, so they may be bypassed. */
    bool reads_standard_input;
    bool writes_standard_output;

    /* Filled in by whoever runs it. */
    Tally tally;
    bool has_result;
    char database[LONGEST_DATABASE_NAME + 1]; /* the session's, once it has succeeded */
};
