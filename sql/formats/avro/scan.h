/* Reads Avro container files. */
#pragma once

#include "sql/formats/format.h"

Fields avro_infer(Context *context, const Format *format, Input *input);
Source *avro_plan_scan(Context *context, const Format *format, const ReadRequest *request);
