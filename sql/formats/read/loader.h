/* Turns a piece's rows into blocks. A loader ends with its arena. */
#pragma once

#include "sql/formats/read/pieces.h"
#include "sql/formats/read/survey.h"

typedef struct Loader Loader;

/* `errors` counts the rows that input_format_allow_errors_num lets all loaders of one input skip.
 * Only a loader in the planner, which has no `pipe`, can run the subqueries that Values may hold. */
Loader *loader_create(Context *context, Arena *arena, const ReadRequest *request, const Syntax *syntax,
                      const Piece *piece, _Atomic u64 *errors, Pipe *pipe);
/* For a structure that is only a guess: notes every value in `findings`, and at a bad row marks them as wrong and ends.
 */
void loader_check_guess(Loader *loader, Findings *findings);
/* Fills a loader's tiles in place of its syntax, and judges their bad values. */
typedef struct Referee Referee;
struct Referee {
    /* As tile_next(), but it leaves no problem. */
    bool (*next_tile)(Referee *referee, Tile *tile);
    /* The tile's row stays in the block, with a default for that value. */
    void (*reject)(Referee *referee, u32 row, const Field *field, const Error *error);
};

/* Such a loader needs no `errors`, and runs no subqueries. */
void loader_defer_to(Loader *loader, Referee *referee);
/* The next block, in `arena`; its strings may be views of the piece. False when no rows are left. */
bool loader_next(Loader *loader, Arena *arena, Block *block);
