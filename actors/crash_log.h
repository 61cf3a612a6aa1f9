/* The actors that have died unasked. The supervisor alone writes the record, which is on the board. */
#pragma once

#include "actors/board.h"

/* Completes the record from the dead actor's seat, which must not have been vacated yet, and keeps it. */
void crash_log_add(Crash *crash, const Seat *seat);
/* Copies the crash that came `age` before the latest. False if that is no longer kept. */
bool crash_log_get(u64 age, Crash *crash);
/* Host.list_crashes */
CrashInfos crash_log_list(Context *context);
