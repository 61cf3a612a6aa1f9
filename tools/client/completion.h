/* What Tab offers: keywords, and the names that the session can see, chosen by the word before. */
#pragma once

#include "tools/client/front.h"
#include "tools/client/line_editor.h"

typedef struct Vocabulary Vocabulary;

/* It asks for names when they are first needed, and again after a statement that may have changed them. */
Vocabulary *vocabulary_create(Front *front);
/* For the word that ends at `cursor` in `text`. */
Completions vocabulary_complete(Vocabulary *vocabulary, Arena *arena, Str text, size_t cursor);
