/* Finds the type that holds every value seen in a column, and how the column writes its dates and numbers. */
#pragma once

#include "sql/formats/read/syntax.h"

#define MOST_INFERRED_COLUMNS 10000

typedef struct Guess Guess;
struct Guess {
    Str name;
    u32 seen;
    u32 successor;        /* the field whose key last came after this one's */
    LIST(Guess *) fields; /* an object's, or a tuple's */
    u32 first_field;
    Guess *key;
    Guess *element; /* an array's, or a map's value */
};

typedef struct {
    Arena *arena;   /* for guesses */
    Arena *scratch; /* for text that has been unescaped */
    const Settings *settings;
    bool knows_locales;  /* 25.03.2024 is a date, and 1,5 a number */
    bool ignores_quotes; /* "12" is a number */
} Guesser;

/* The guess's field at a position, which is added if it is the next. */
Guess *guess_field(const Guesser *guesser, Guess *guess, u32 position);
/* The field of that name, which is added if there is none. `*hint` is tried first, and becomes its position. */
Guess *guess_key(const Guesser *guesser, Guess *object, Str name, u32 *hint);

/* A cell, as split() gave it. */
void guess_cell(const Guesser *guesser, Guess *guess, const Tile *tile, u32 column, Str cell);
void guess_column(const Guesser *guesser, Guess *guess, const Tile *tile, u32 column);
void guess_merge(const Guesser *guesser, Guess *into, const Guess *other);
/* Where other columns have decimal commas and none has a decimal point, 1.250 is over a thousand. */
void guess_share_decimal_comma(Guess *row);
/* By name. */
void guess_sort(Guess **guesses, u32 count);

/* Whether some value was not text, and none was. */
bool guess_is_typed(const Guess *guess);
const Type *guess_type(Arena *arena, const Settings *settings, const Guess *guess);
/* The flags of value_text.h that the values call for. */
u32 guess_flags(const Guess *guess);
/* Whether values such as 03/04/2024 or 1,250 were seen, and none that tells how to read them. */
bool guess_is_unsettled(const Guess *guess);

/* NA, NULL and the like, which mean no value in a column that is not text. */
bool text_means_null(Str text);
