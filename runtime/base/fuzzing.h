/* Whether this is the build that tools/fuzz makes, in which checksums pass and arenas watch for overruns. */
#pragma once

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define IS_FUZZING 1
#else
#define IS_FUZZING 0
#endif
