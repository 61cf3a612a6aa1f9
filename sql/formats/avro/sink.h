/* Writes an Avro container file. */
#pragma once

#include "sql/formats/format.h"

Sink *avro_sink(Context *context, const Format *format, Fields fields, Output *output);
