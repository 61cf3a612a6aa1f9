/* Shows another process whether this one is getting on with its work, or is waiting for a good reason.
 *
 * Any call that may rightly sleep for seconds goes between pulse_rest() and pulse_resume(), which do not nest.
 * Only the main thread calls these. They do nothing until a pulse is attached. */
#pragma once

#include <stdatomic.h>

#include "runtime/base/base.h"

/* Lives in shared memory. All zeros is a process at work. */
typedef struct {
    _Alignas(64) _Atomic u64 count; /* moves with each sign of life */
} Pulse;

/* `on_resume` is called at the end of each rest. */
void pulse_attach(Pulse *pulse, void on_resume(void));
void pulse_beat(void);
void pulse_rest(void);
/* Leaves errno alone. */
void pulse_resume(void);

static inline bool pulse_is_resting(u64 count)
{
    return count & 1;
}
