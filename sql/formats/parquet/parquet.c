#include "sql/formats/parquet/parquet.h"

#include "sql/formats/parquet/scan.h"
#include "sql/formats/parquet/sink.h"

const Format parquet_format = {
    .name = "Parquet",
    .aliases = "",
    .extensions = "parquet",
    .content_type = BINARY_CONTENT,
    .tells_gaps = true,
    .infer = parquet_infer,
    .read = parquet_plan_scan,
    .write = parquet_plan_sink,
};
