/* Inside libstoa: what the conversation and the code for blocks share. */
#pragma once

#include "tools/libstoa/link.h"
#include "tools/libstoa/pool.h"

typedef enum { STAGE_IDLE, STAGE_WRITING, STAGE_READING } Stage;

struct StoaConnection {
    /* For logging in again. */
    Pool kept;
    StoaOptions options; /* without the login, the database and the settings */
    Str greeting;        /* which are in this frame */
    bool has_changed_session;

    StoaStatus status;
    Stage stage;
    _Atomic bool wants_cancel;
    bool has_cancelled;
    bool has_timed_out;
    bool needs_line_break; /* between the statement and its data */
    u64 deadline_ns;
    u64 sent, taken;
    void (*on_progress)(const StoaProgress *progress, void *context);
    void *context;

    Pool block;
    StoaBytes undecoded; /* output that follows the last block */
    Link link;
};

/* Cancels the statement, and gives it this error unless it has one. Returns false. */
bool connection_refuse(StoaConnection *connection, ErrorCode code, const char *format, ...) PRINTF(3, 4);
