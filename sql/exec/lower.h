/* Turns an optimised plan into pipelines. */
#pragma once

#include "sql/exec/meter.h"
#include "sql/plan/rel.h"

/* A source that lowering made for a scan, so that EXPLAIN can show what it kept. */
typedef struct {
    const Rel *scan;
    const Source *source;
} LoweredScan;

typedef struct {
    const Rel *rel;
    const Meter *meter;
} LoweredMeter;

typedef struct {
    Program *program;
    LIST(LoweredScan) scans;
    LIST(LoweredMeter) meters; /* an operator that has none is done as part of the one above it */
} Lowered;

Lowered plan_lower(Context *context, const Rel *plan, Sink *sink);
/* The same, with a meter for each operator. */
Lowered plan_lower_metered(Context *context, const Rel *plan, Sink *sink);
