/* Writes an object of S3, in parts if it is large. Nothing of it is visible until it is finished. */
#pragma once

#include "sql/outside/web/bucket.h"

/* It lives in the region, and the query's processes may use it in turn. */
typedef struct ObjectWriter ObjectWriter;

/* An upload that is unfinished when context->arena ends is aborted. */
ObjectWriter *object_writer_create(Context *context, Bucket *bucket, Str key, bool replaces);
/* The least that object_writer_add() takes. */
u64 object_writer_part_bytes(const Context *context, const ObjectWriter *writer);
/* The id of its multipart upload, which this starts if need be. */
Str object_writer_begin(Context *context, ObjectWriter *writer);
void object_writer_add(Context *context, ObjectWriter *writer, HttpBody bytes);
/* False if it was not to replace an object, and one has taken the key. */
bool object_writer_finish(Context *context, ObjectWriter *writer, HttpBody rest);
/* 32 hexadecimal digits that nobody else will draw. */
Str object_unique_name(Arena *arena);
