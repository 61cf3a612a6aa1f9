/* What standard error shows of a statement's work. */
#pragma once

#include "actors/local/errand.h"

/* Draws the bar over the line that the cursor is at the start of. Quick statements get none. */
void progress_draw(const Tally *tally);
/* Takes it away, if it is there. */
void progress_clear(void);
/* The shell's line after a statement that has succeeded. */
void progress_summarise(const Errand *errand);
