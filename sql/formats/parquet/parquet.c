#include "sql/formats/parquet/parquet.h"

#include "sql/formats/container/json_text.h"
#include "sql/formats/parquet/scan.h"
#include "sql/formats/parquet/sink.h"

static Sink *write_parquet(Context *context, const Format *format, Fields fields, Output *output)
{
    return sink_with_json_text(context, format, fields, output, parquet_plan_sink);
}

const Format parquet_format = {
    .name = "Parquet",
    .aliases = "",
    .extensions = "parquet",
    .content_type = BINARY_CONTENT,
    .tells_gaps = true,
    .infer = parquet_infer,
    .read = parquet_plan_scan,
    .write = write_parquet,
};
