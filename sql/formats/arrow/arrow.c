#include "sql/formats/arrow/arrow.h"

#include "sql/formats/arrow/scan.h"
#include "sql/formats/arrow/sink.h"
#include "sql/formats/container/json_text.h"

static Sink *write_file(Context *context, const Format *format, Fields fields, Output *output)
{
    return sink_with_json_text(context, format, fields, output, arrow_file_sink);
}

static Sink *write_stream(Context *context, const Format *format, Fields fields, Output *output)
{
    return sink_with_json_text(context, format, fields, output, arrow_stream_sink);
}

#define ARROW_FORMAT(name, extensions, sink)                                                                     \
    {                                                                                                            \
        name, "", extensions, BINARY_CONTENT, .tells_gaps = true, .infer = arrow_infer, .read = arrow_plan_scan, \
                                              .write = (sink)                                                    \
    }

const Format arrow_format = ARROW_FORMAT("Arrow", "feather ipc", write_file);
const Format arrow_stream_format = ARROW_FORMAT("ArrowStream", "arrows", write_stream);
