/* UUIDs and IP addresses from text. The texts are read past their end, within ARENA_PADDING. */
#pragma once

#include "sql/formats/value/number.h"

/* With or without its dashes. */
bool uuid_parse(Str text, void *value);
/* A part may start with zeros, unless `is_strict`. */
bool ipv4_parse(Str text, bool is_strict, u32 *address);
/* An IPv4 address is mapped. */
bool ipv6_parse(Str text, void *value);

/* NULL if the type is none of the three. */
NumberRun *identifier_run(const Type *type);
