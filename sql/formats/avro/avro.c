#include "sql/formats/avro/avro.h"

#include "sql/formats/avro/scan.h"
#include "sql/formats/avro/sink.h"

const Format avro_format = {
    .name = "Avro",
    .aliases = "",
    .extensions = "",
    .content_type = BINARY_CONTENT,
    .tells_gaps = true,
    .infer = avro_infer,
    .read = avro_plan_scan,
    .write = avro_sink,
};
