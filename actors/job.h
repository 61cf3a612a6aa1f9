/* A job's life. Its keeper (the gateway, a background actor or `stoa local`) begins and ends it, with its region
 * open. */
#pragma once

#include "actors/board.h"
#include "runtime/base/clock.h"
#include "sql/access/directory.h"

#define DEFAULT_FORMAT "TabSeparated"

#define JOB_RING_SIZE (2 * MIB)
/* How much of a long request comes as its text. */
#define JOB_USUAL_TEXT MIB
/* How often job_enforce() is due while a job runs. */
#define JOB_TICK_NS (20 * NS_PER_MS)

/* Starts an attempt at `query`, of which only the part from the gateway is read, and copies all that it points at.
 * `serial` is not 0, and stays the same for a second attempt. If the copy does not fit, the attempt starts cancelled.
 */
void job_begin(Job *job, const Query *query, u64 serial);
/* Frees the job. Nobody else may be working for it. */
void job_end(Job *job);
/* Gives a free job's memory back to the kernel. */
void job_cool(Job *job);

/* Cancels the job once it is out of time, and has those killed who go on working for it after it has failed. */
void job_enforce(Job *job);
void job_tell_gateway(Job *job);
/* Returns once no executor works for the job. */
void job_dismiss_executors(Job *job);

/* An error as clients show and parse it, with a line break at its end. */
Str error_for_client(Arena *arena, const Error *error);
/* Default settings, in the default database. */
Session session_initial(void);
/* A version 4 UUID, as text. */
Str random_query_id(Arena *arena);

/* Copies as much as fits, and a zero byte. */
void label_set(char *label, size_t capacity, Str text);
/* Stays inside the label, whatever another process does to it meanwhile. */
Str label_copy(Arena *arena, const char *label, size_t capacity);
#define LABEL_SET(label, text) label_set(label, sizeof(label), text)
#define LABEL_COPY(arena, label) label_copy(arena, label, sizeof(label))
