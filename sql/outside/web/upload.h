/* Bytes on their way to an object or a URL. They wait in the query's spill file: until there are enough for a few parts
 * of an object, or for a URL until they are complete. */
#pragma once

#include "sql/outside/web/object_writer.h"

/* It lives in the region, and the query's processes may use it in turn. */
typedef struct Upload Upload;

Upload *upload_to_object(Context *context, ObjectWriter *writer);
/* `request` lacks only its body, and all that it points to is in the region. It is sent once. */
Upload *upload_to_url(Context *context, HttpCall request);
void upload_write(Context *context, Upload *upload, Str bytes);
/* As object_writer_finish(). */
bool upload_finish(Context *context, Upload *upload);
