/* Tells the format of data for which none is named. */
#pragma once

#include "sql/formats/format.h"

/* By the extension, looking through that of a compression. NULL if it says nothing. */
const Format *format_of_path(Str path);
/* By the first file's name, or else by the first bytes. It may add to a request's head. Fails with
 * CANNOT_DETECT_FORMAT. */
const Format *format_detect(Context *context, Input *input);
