/* Encrypts and signs with the cluster's secret, for statements that wait in ZooKeeper: one may hold a password, and it
 * runs as whoever it says. What is sealed for one purpose does not open for another. */
#pragma once

#include "runtime/base/str.h"

Str seal_close(Arena *arena, const char *purpose, Str plain);
/* False if it was not sealed with this secret. */
bool seal_open(Arena *arena, const char *purpose, Str sealed, Str *plain);
