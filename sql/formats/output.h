/* Output to a file. Bytes go to a hidden file beside the target, which takes the target's name only when it is whole
 * and on the disk. */
#pragma once

#include "sql/formats/compression.h"
#include "sql/formats/format.h"

typedef struct Upload Upload;

/* output_write() in two steps. The first compresses, if the output does, and needs no turn. It borrows `bytes`. */
Packed output_pack(Arena *arena, const Output *output, Str bytes);
void output_write_packed(Context *context, Output *output, Packed pieces);

/* Called by the planner. The hidden file is removed when context->arena ends, unless it was published. */
Output *output_to_file(Context *context, Str path, const Format *format, Compression compression, u32 level);
/* The same for an object or a URL. `path` is for messages. */
Output *output_to_upload(Context *context, Str path, Upload *upload, Compression compression);
void output_publish(Context *context, Output *output);
