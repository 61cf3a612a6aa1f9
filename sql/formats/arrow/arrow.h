/* Apache Arrow's file and stream formats, read straight into vectors and written from them. */
#pragma once

#include "sql/formats/format.h"

extern const Format arrow_format;
extern const Format arrow_stream_format;
