/* Snappy's decoder. It is the usual codec of Parquet and Avro, and libsnappy 1.1.9 calls memmove() for every element.
 */
#pragma once

#include "runtime/base/str.h"

/* False unless `packed` gives exactly `size` bytes. */
bool snappy_unpack(Str packed, char *out, size_t size);
