/* An input whose structure gives some of its columns a DEFAULT, as in format(CSV, 'a UInt8 DEFAULT 9', ...). */
#pragma once

#include "sql/engines/read.h"
#include "sql/formats/format.h"

bool structure_has_defaults(Context *context, Str structure);
TableRows read_with_defaults(Context *context, const Format *format, Input *input, Str structure,
                             const TableSource *source);
