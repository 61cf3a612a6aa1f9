/* RowBinary: value after value, row after row, with nothing between them. */
#pragma once

#include "sql/formats/binary/source.h"

/* A Format's `data`. */
typedef struct {
    bool has_names;
    bool has_types;
    bool has_defaults; /* a byte before each value says whether it is left out */
} RowBinaryKind;

Fields row_binary_infer(Context *context, const Format *format, Input *input);
Source *row_binary_read(Context *context, const Format *format, const ReadRequest *request);
Sink *row_binary_write(Context *context, const Format *format, Fields fields, Output *output);

/* Adds all that the format writes for a result of this one row. `state` is from its sink's open(). */
void row_binary_write_single(void *state, Buffer *out, const Vector *const *columns, u32 row);

/* A member of the family, for the list of formats. The last arguments are a RowBinaryKind's. */
#define ROW_BINARY(suffix, writer, ...)                                                                 \
    &(const Format)                                                                                     \
    {                                                                                                   \
        "RowBinary" suffix, "", "", BINARY_CONTENT, &(const RowBinaryKind){ __VA_ARGS__ },              \
            .can_append = true, .tells_gaps = true, .infer = row_binary_infer, .read = row_binary_read, \
            .write = (writer)                                                                           \
    }
