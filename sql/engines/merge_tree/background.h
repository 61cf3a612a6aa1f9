/* Background merges, TTL and purges, for the merger. */
#pragma once

#include "sql/context.h"

/* Remembers which tables have not changed since they were last looked at. Keep one for the process's life. */
typedef struct MergeSchedule MergeSchedule;

/* It looks after either the parts that have a piece on an S3 disk, or the others. */
MergeSchedule *merge_schedule_create(Arena *arena, bool takes_remote);

/* Chooses some work on one table, announces it, runs it in this process and commits it. False if none is due.
 * Give each call a new query. It fails with ABORTED when it gives way to a statement, which is not worth logging.
 * After any failure, call it again: that table is left alone for a while, or until it changes. */
bool merge_schedule_run_next(MergeSchedule *schedule, Context *context);
/* How long to wait before the next call, so that looking for work stays a small share of the time. */
u64 merge_schedule_pause_ns(const MergeSchedule *schedule);
/* How long until work falls due even if nothing is committed: perhaps EVENT_FOREVER. */
u64 merge_schedule_rest_ns(const MergeSchedule *schedule);
/* Leaves the table alone until that time, in seconds since 1970. */
void merge_schedule_shun(MergeSchedule *schedule, u64 table, i64 until);
