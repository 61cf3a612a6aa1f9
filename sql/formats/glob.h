/* Patterns for the names of files and objects: * ? ** {a,b} and {1..3}. */
#pragma once

#include "runtime/base/list.h"
#include "runtime/base/str.h"

#define MOST_EXPANSIONS 100000

typedef LIST(Str) GlobPatterns;

/* What its braces stand for, in order. It and they end in a zero byte. Fails if there are more than `most`. */
GlobPatterns glob_expand(Arena *arena, Str pattern, u64 most);
/* Only * and ? are special. */
bool glob_matches_name(Str pattern, Str name);
/* Neither of those matches a slash, but a part that starts with ** may lie any number of folders down. */
bool glob_matches_path(Str pattern, Str path);
