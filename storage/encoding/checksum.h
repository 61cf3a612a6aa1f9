#pragma once

#include <xxhash.h>
/* Where the library has it, this makes XXH3 pick its vector instructions at run time. */
#if __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include "runtime/base/error.h"
#include "runtime/base/fuzzing.h"
#include "runtime/base/str.h"

static inline u64 checksum_of(Str bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}

static inline void checksum_verify(Str bytes, u64 expected)
{
    if (checksum_of(bytes) != expected && !IS_FUZZING)
        fail(CHECKSUM_DOESNT_MATCH, "The data is damaged: its checksum does not match");
}
