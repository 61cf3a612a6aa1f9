/* Parquet, Arrow, Avro and ORC have no Dynamic or JSON, so they are given JSON text. */
#pragma once

#include "sql/formats/format.h"

typedef Sink *SinkMaker(Context *context, const Format *format, Fields fields, Output *output);

/* What `make` gives for the fields with strings in place of those types, behind a sink that converts them. */
Sink *sink_with_json_text(Context *context, const Format *format, Fields fields, Output *output, SinkMaker *make);
/* Whether it is a String that stands for a JSON. */
bool type_is_json_text(const Type *type);
/* The way back. A string that is not JSON stays a String. */
const Vector *dynamics_of_json_text(Arena *arena, const Settings *settings, const Vector *texts, const Type *dynamic);
