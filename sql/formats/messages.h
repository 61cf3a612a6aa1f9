/* Reads many small inputs side by side. Each stands alone: it gives all its rows or none, whatever the others hold. */
#pragma once

#include "sql/formats/format.h"

typedef struct {
    const Format *format;
    Fields fields;
    const Str *texts; /* in the region, in order within one allocation. `data` is NULL for one that is absent */
    u32 count;
    /* Whether such a message gives one row of defaults, and not none. */
    bool shows_broken;
    bool shows_absent;
} Messages;

typedef struct {
    Block values;
    const u32 *origins; /* each row's message */
} MessageRows;

typedef struct {
    ErrorCode code; /* ERROR_NONE unless the message is broken */
    Str text;
} MessageFault;

typedef struct {
    LIST(MessageRows) blocks; /* in the messages' order */
    MessageFault *faults;     /* one for each message */
} ReadMessages;

/* From the planner. The result is in the region. */
ReadMessages messages_read(Context *context, const Messages *messages);
