/* Cuts an input into pieces of whole rows, for executors to parse side by side.
 *
 * An executor takes its turn, reads as many pieces as its task should have, passes the turn, and then parses them.
 * They also take turns at a compressed file, unless there are enough files for each to be one task. */
#pragma once

#include "sql/formats/read/shape.h"
#include "sql/formats/stream.h"

typedef struct {
    Str text;
    u64 line;              /* of its start, from 1 */
    u64 newlines;          /* within it */
    const InputFile *file; /* NULL for the request */
    const char *name;      /* for messages */
    const Shape *shape;
    bool is_last; /* of its file */
} Piece;

/* How far one file, or the request, has been read. */
typedef struct {
    const InputFile *file;
    const char *name;
    Decompressor *decompressor; /* NULL if it is plain */
    const Shape *shape;
    StreamPosition position;
    u64 line;
    Str rest; /* the start of a row */
    size_t rest_capacity;
} Place;

/* It lives in the region, and starts as { structure }. */
typedef struct {
    Structure structure;
    Turn turn;
    u32 files_opened;
    bool is_open;
    Place place;
    struct Feed *feed;
} Pieces;

/* Returns whether more are wanted. The piece dies when it returns. */
typedef bool PieceTaker(void *state, Pipe *pipe, const Piece *piece);

/* A source's read(), for TASKS_UNKNOWN. */
bool pieces_read(Context *context, Pieces *pieces, u64 task, Pipe *pipe, PieceTaker *take, void *state);
/* Takes the task's turn without reading. */
void pieces_pass(Context *context, Pieces *pieces, u64 task);
/* The first piece of the input's file at `position`, or of the request's head. It lives in `arena`. */
Piece pieces_peek(Context *context, Arena *arena, const Structure *structure, u32 position);
/* Gives `take` the pieces in order, with no pipe, in this process. */
void pieces_walk(Context *context, const Structure *structure, PieceTaker *take, void *state);
/* The line on which `at` lies. */
u64 piece_line(const Piece *piece, const char *at);
