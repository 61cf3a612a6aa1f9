/* The mover's work: it takes parts to the disks where they belong, and deletes the objects that nothing needs. */
#pragma once

#include "sql/context.h"

/* Remembers which tables have not changed since they were last looked at. Keep one for the process's life. */
typedef struct MoveSchedule MoveSchedule;

MoveSchedule *move_schedule_create(Arena *arena);
/* Moves some parts of one table in one commit. False if none is due. Give each call a new query. It fails with ABORTED
 * when another change overtakes it. After any other failure, that table is left alone for a while. */
bool move_schedule_run_next(MoveSchedule *schedule, Context *context);
/* How long until a move falls due even if nothing is committed: perhaps EVENT_FOREVER. */
u64 move_schedule_rest_ns(const MoveSchedule *schedule);

/* Deletes what it can, and then fails with the first error, if there was any. */
void mover_delete_dropped(Context *context);
