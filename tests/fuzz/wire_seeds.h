/* What well-behaved clients send, in each protocol. */
#pragma once

#include "tests/fuzz/target.h"

enum { WIRE_SEED_HTTP = 'H', WIRE_SEED_NATIVE = 'N', WIRE_SEED_LIBRARY = 'L' };

Inputs wire_seeds(Arena *arena);
