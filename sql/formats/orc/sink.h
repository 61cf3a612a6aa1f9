/* Writes ORC. Executors encode stripes side by side, and write them in the order of the rows. */
#pragma once

#include "sql/formats/format.h"

Sink *orc_plan_sink(Context *context, const Format *format, Fields fields, Output *output);
