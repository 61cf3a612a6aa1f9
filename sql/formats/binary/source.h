/* The source of the binary formats. An executor takes its turn, cuts the input into pieces of whole blocks or rows,
 * passes the turn, and then decodes them while others do the same. */
#pragma once

#include "runtime/base/cursor.h"
#include "sql/formats/format.h"

typedef struct {
    Context *context;
    Arena *arena; /* ends with the piece */
    const Format *format;
    const ReadRequest *request; /* without `scan` while a structure is inferred */
    const InputFile *file;      /* NULL for the request */
    const char *name;           /* for messages */
    Str bytes;                  /* these move as they grow */

    /* For cut() to keep. */
    const void *header; /* in the region; the file's later pieces start with it */
    size_t whole;       /* how many of the bytes make up whole blocks or rows */
    u64 rows;           /* in those; if cut() cannot tell, push() says */
    void *state;
} BinaryPiece;

/* Over the whole blocks or rows. */
static inline Cursor binary_piece_cursor(const BinaryPiece *piece)
{
    return cursor_over(str_slice(piece->bytes, 0, piece->whole), CANNOT_READ_ALL_DATA, piece->name);
}

typedef struct {
    /* Called whenever the bytes have grown. */
    void (*cut)(BinaryPiece *piece);
    /* Returns whether more rows are wanted. */
    bool (*push)(BinaryPiece *piece, Pipe *pipe);
    /* If rows differ: how many a structure should be inferred from. */
    u32 sample_rows;
} Cutter;

Source *binary_source(Context *context, const Format *format, const Cutter *cutter, const ReadRequest *request);
/* For infer(): has `describe` look at the input's first piece that is not empty. */
Fields binary_infer(Context *context, const Format *format, const Cutter *cutter, Input *input,
                    Fields describe(const BinaryPiece *piece));
