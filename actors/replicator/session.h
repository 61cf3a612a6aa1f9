/* The replicator's one session with ZooKeeper, which it opens again whenever it is lost. */
#pragma once

#include "runtime/ipc/zookeeper.h"

/* Moves it along, without waiting. Returns whether it has come up or gone down. */
bool session_tend(Arena *process);
/* NULL unless it is up. */
Zk *session_current(void);
/* Why it is not. */
const char *session_problem(void);
/* Lasts as long as the session. */
ZkWatch *session_new_watch(void);

/* When session_tend() is next due: once this is readable, unless it is -1, or at this time, unless it is 0. */
int session_descriptor(void);
u64 session_retry_ns(void);
