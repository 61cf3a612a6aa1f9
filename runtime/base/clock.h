#pragma once

#include <time.h>

#include "runtime/base/base.h"

#define NS_PER_MS ((u64)1000000)
#define NS_PER_SECOND ((u64)1000000000)

/* Monotonic, and the same in every process of a host. */
static inline u64 clock_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* Since 1970. */
static inline u64 wall_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}
