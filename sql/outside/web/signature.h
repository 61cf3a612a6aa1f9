/* AWS Signature Version 4, for S3. */
#pragma once

#include <time.h>

#include "sql/outside/web/http.h"

/* Signs `headers`, and adds to them. The call's URL must be in canonical form: encoded by percent_encode(), with its
 * parameters in order and each with an equals sign. */
void signature_add(Arena *arena, const HttpCall *call, HttpHeaders *headers, time_t now);
/* False, with nothing done, unless it is like a region's name. */
bool signature_set_region(Site *site, Str region);
