/* Lets a SELECT read a long file once, not twice, though its types are inferred.
 *
 * The types are guessed from the file's start, and the scan notes every value as a survey would. No row of the result
 * goes out until that has proved the guess right. If it is wrong, or a row is ready before the scan has ended, the
 * rows are dropped and the SELECT starts again, with a survey first. */
#pragma once

#include "sql/formats/read/survey.h"

/* Runs a SELECT, perhaps twice. `select` must pass the result's sink through guesswork_gate(). */
void guesswork_run(Context *context, void select(Context *context));
Sink *guesswork_gate(Context *context, Sink *sink);

/* For inference. `flags` are the input's `inferred_flags`, and `row` has what the guess is made from. */
bool guesswork_is_allowed(Context *context, const Structure *structure);
void guesswork_add(Context *context, const Input *input, const u32 *flags, const Guess *row);

/* One scan's evidence, in the region. */
typedef struct {
    Survey survey;
    _Atomic u32 tasks_running;
    _Atomic bool has_ended;
    _Atomic bool has_gaps;
} Proof;

/* For scans. It is NULL unless the structure is a guess, and the calls on a NULL proof do nothing. */
Proof *guesswork_proof(Context *context, const Structure *structure);
void proof_begin_task(Proof *proof);
void proof_end_task(Proof *proof, bool has_read);
void proof_give_up(Proof *proof);
void guesswork_reject(Context *context);
bool guesswork_is_rejected(const Context *context);
