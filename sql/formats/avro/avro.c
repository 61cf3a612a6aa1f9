#include "sql/formats/avro/avro.h"

#include "sql/formats/avro/scan.h"
#include "sql/formats/avro/sink.h"
#include "sql/formats/container/json_text.h"

static Sink *write_avro(Context *context, const Format *format, Fields fields, Output *output)
{
    return sink_with_json_text(context, format, fields, output, avro_sink);
}

const Format avro_format = {
    .name = "Avro",
    .aliases = "",
    .extensions = "",
    .content_type = BINARY_CONTENT,
    .tells_gaps = true,
    .infer = avro_infer,
    .read = avro_plan_scan,
    .write = write_avro,
};
