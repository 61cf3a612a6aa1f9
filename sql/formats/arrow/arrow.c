#include "sql/formats/arrow/arrow.h"

#include "sql/formats/arrow/scan.h"
#include "sql/formats/arrow/sink.h"

#define ARROW_FORMAT(name, extensions, sink)                                                                     \
    {                                                                                                            \
        name, "", extensions, BINARY_CONTENT, .tells_gaps = true, .infer = arrow_infer, .read = arrow_plan_scan, \
                                              .write = (sink)                                                    \
    }

const Format arrow_format = ARROW_FORMAT("Arrow", "feather ipc", arrow_file_sink);
const Format arrow_stream_format = ARROW_FORMAT("ArrowStream", "arrows", arrow_stream_sink);
