/* Apache ORC, in and out. */
#pragma once

#include "sql/formats/format.h"

extern const Format orc_format;
