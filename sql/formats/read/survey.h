/* Goes through the values of an input, to guess the types of its columns. */
#pragma once

#include "sql/formats/read/guess.h"
#include "sql/formats/read/pieces.h"

/* It lives in the region, and starts as { structure }. Of the fields, only the names matter. */
typedef struct {
    Structure structure;
    Links findings;
} Survey;

/* One process's part in a survey, in the region. */
typedef struct {
    Link link;
    Stranger stranger;
    Guesser guesser;
    Guess row;
    u32 next_key;
    bool is_wrong; /* a row could not be read as the structure's types */
} Findings;

Findings *survey_join(Context *context, Survey *survey);
/* Before the tile is first split. */
void findings_attach(Findings *findings, Tile *tile);
void findings_add_tile(Findings *findings, const Shape *shape, const Tile *tile);
/* Adds all findings to `row`, which grows in `arena`. */
void survey_merge(Context *context, Arena *arena, const Survey *survey, Guess *row);

/* These add to `row`. The first returns whether that piece is all of the input. */
bool survey_first_piece(Context *context, const Structure *structure, u32 file, Guess *row);
/* As many rows and bytes as the settings say. */
void survey_sample(Context *context, const Structure *structure, Guess *row);
/* On all executors. */
void survey_all(Context *context, const Structure *structure, Guess *row);

/* Gives the fields their types, and each the flags of value_text.h. */
void survey_conclude(Context *context, Arena *arena, Guess *row, Fields fields, u32 *flags);
