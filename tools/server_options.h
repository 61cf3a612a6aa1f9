/* The options of `stoa server`. One table gives its flags, its configuration file and its --help. */
#pragma once

#include <stdio.h>

#include "actors/server.h"

typedef struct {
    char **arguments;
    const char *start_folder; /* that their paths start from */
} ServerCommand;

/* Reads the file that --config names, and then the flags, which win. A mistake in the file names its line. */
ServerOptions server_options_read(Arena *arena, const ServerCommand *command);
/* Logs each option that differs, and that a running server cannot change. */
void server_options_log_fixed(const ServerOptions *running, const ServerOptions *wanted);
void server_options_print_usage(FILE *out);
