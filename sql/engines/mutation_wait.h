/* Waiting for the mutators. */
#pragma once

#include "sql/engines/table.h"

/* Returns whether is_over() became true within the time, which may be EVENT_FOREVER. `scratch` ends with each call. */
bool mutations_await(Context *context, u64 timeout_ns, bool is_over(Context *context, Arena *scratch, void *data),
                     void *data);
/* Its number, or UINT64_MAX if none is pending. */
u64 mutations_first_pending(Context *context, Arena *arena, u64 table);
/* Waits for those that were pending when the table was looked up. */
void mutations_await_pending(Context *context, const Table *table);
