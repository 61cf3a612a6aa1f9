#include "runtime/base/pulse.h"

#include <errno.h>

static Pulse *own;
static void (*announce)(void);

void pulse_attach(Pulse *pulse, void on_resume(void))
{
    own = pulse;
    announce = on_resume;
}

void pulse_beat(void)
{
    if (own)
        atomic_store_explicit(&own->count, own->count + 2, memory_order_relaxed);
}

void pulse_rest(void)
{
    if (own)
        atomic_store_explicit(&own->count, own->count | 1, memory_order_relaxed);
}

void pulse_resume(void)
{
    if (!own)
        return;
    int cause = errno;
    own->count = (own->count | 1) + 1;
    announce();
    errno = cause;
}
