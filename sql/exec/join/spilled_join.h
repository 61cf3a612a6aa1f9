/* A join whose table has spilled. Its probe has spilled the left side by the same hashes, and passed nothing on. */
#pragma once

#include "sql/exec/join/probe.h"

/* After the probe: joins the two sides a share at a time. It has no tasks unless they spilled. */
Source *spilled_join_create(Context *context, const Operator *probe, const JoinTable *table);
