/* How a replica stands, for the system tables and the merger. */
#pragma once

#include "actors/replicator/replica.h"

/* A ReplicaReport. `replica` may be NULL. */
Str report_encode(Arena *arena, const Replica *replica, bool has_session);
