/* multipart/form-data, in which an HTTP request can bring its query, parameters and external tables. */
#pragma once

#include "sql/context.h"

/* From a Content-Type. Empty if that is not a form's; fails if it is one with no boundary. */
Str form_boundary(Str content_type);
/* Whether it is like NAME_structure, NAME_types or NAME_format, and no setting. */
bool form_field_describes_table(Str name);
/* Gives the query the form's parameters, settings and tables. Returns the field `query`, in `body`. Fails if the form
 * is malformed or cut short. */
Str form_apply(Context *context, Str body);
