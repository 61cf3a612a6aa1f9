/* The templates and escaping rules with which users lay out formats of their own. */
#pragma once

#include "sql/formats/text_format.h"

/* ${name:rule}, and the text before it. */
typedef struct {
    Str before;
    Str name;
    bool has_style;
    TextStyle style;
} Placeholder;

/* It lives in the region, and its texts end in zero bytes. */
typedef struct {
    LIST(Placeholder) places;
    Str after;
} Template;

/* Fails with BAD_ARGUMENTS. */
TextStyle template_style(Str rule);
/* Gives it back, unless it is only for writing. */
TextStyle template_style_to_read(TextStyle style);
/* From the settings, or the files that they name. Both fail with INVALID_TEMPLATE_FORMAT. */
Template template_of_row(Context *context);
/* It has one ${data}, which `*data` becomes the position of. */
Template template_of_result(Context *context, u32 *data);
/* The position of the field that a row's placeholder names or numbers. */
u32 template_column(const Placeholder *place, Fields fields);
