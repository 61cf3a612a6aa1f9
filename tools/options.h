/* A command's options, written as --name=value, --name value, or a letter such as -q value. */
#pragma once

#include "sql/context.h"

typedef struct {
    char **rest;
    Str name; /* of the current option, with its dashes */
    const char *attached_value;
} Options;

/* Moves to the next option. False at the end. */
bool options_next(Options *options);
bool option_is(const Options *options, const char *name);
/* The names are separated by spaces. */
bool option_is_any(const Options *options, const char *names);

/* Each takes the current option's value, and fails with BAD_ARGUMENTS if there is none or it does not suit. */
const char *option_text(Options *options);
u16 option_port(Options *options);
/* A number of bytes, perhaps with K, M, G or T after it. */
u64 option_size(Options *options);
/* Seconds, perhaps with a fraction, up to a day. */
u64 option_duration_ns(Options *options);

_Noreturn void option_refuse(const Options *options);
