/* Writes Arrow data, a batch for each block. */
#pragma once

#include "sql/formats/format.h"

Sink *arrow_file_sink(Context *context, const Format *format, Fields fields, Output *output);
Sink *arrow_stream_sink(Context *context, const Format *format, Fields fields, Output *output);
