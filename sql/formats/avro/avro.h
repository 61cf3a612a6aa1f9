/* Apache Avro's container files. */
#pragma once

#include "sql/formats/format.h"

extern const Format avro_format;
