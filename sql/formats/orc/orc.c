#include "sql/formats/orc/orc.h"

#include "sql/formats/container/json_text.h"
#include "sql/formats/orc/scan.h"
#include "sql/formats/orc/sink.h"

static Sink *write_orc(Context *context, const Format *format, Fields fields, Output *output)
{
    return sink_with_json_text(context, format, fields, output, orc_plan_sink);
}

const Format orc_format = {
    .name = "ORC",
    .aliases = "",
    .extensions = "orc",
    .content_type = BINARY_CONTENT,
    .tells_gaps = true,
    .infer = orc_infer,
    .read = orc_plan_scan,
    .write = write_orc,
};
