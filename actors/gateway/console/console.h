/* The paths that are there for watching the server: the web console's files, and /metrics. */
#pragma once

#include "runtime/base/str.h"

typedef struct {
    const char *content_type;
    const char *body;      /* of a file, which needs no login */
    const char *statement; /* or NULL; if set, the page is its result, for the user who asks */
} ConsolePage;

typedef struct {
    const char *name;
    const char *value;
} ConsoleHeader;

/* To send with a file. The last has no name. */
extern const ConsoleHeader console_headers[];

/* NULL if there is none. */
const ConsolePage *console_find_page(Str path);
