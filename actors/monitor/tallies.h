/* What has been counted since the server started. It is on the board, so it outlasts any actor. */
#pragma once

#include "sql/monitor.h"

#define MOST_ERROR_KINDS 256
#define LONGEST_TALLY_LABEL 255

typedef enum {
#define X(name, description) TALLY_##name,
#include "actors/monitor/tallies.def"
#undef X
    TALLY_COUNT
} TallyKind;

typedef struct {
    _Atomic u32 version; /* odd while the rest is being changed */
    u64 count;
    u64 last_time;
    char query_id[LONGEST_TALLY_LABEL + 1];
    char user[LONGEST_TALLY_LABEL + 1];
    Error last;
} ErrorTally;

typedef struct {
    _Atomic u64 counts[TALLY_COUNT];
    _Atomic u32 waiting_queries;
    _Atomic u32 error_kinds;
    ErrorTally errors[MOST_ERROR_KINDS];
} Tallies;

void tally_add(TallyKind tally, u64 amount);
/* For the gateway alone. */
void tally_error(const Error *error, Str query_id, Str user);

extern const Monitor board_monitor;
