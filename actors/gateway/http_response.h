/* The status lines, headers and error bodies of ClickHouse's HTTP interface. */
#pragma once

#include "actors/gateway/http_message.h"
#include "actors/gateway/request.h"

#define HTTP_PLAIN_TEXT "text/plain; charset=UTF-8"

/* Random letters by which a client tells an error in mid-stream from data. */
typedef struct {
    char letters[17];
} ExceptionTag;

ExceptionTag http_exception_tag(void);
enum http_status http_status_of(ErrorCode code);

/* With the headers that every response has. */
void http_add_status(Buffer *out, enum http_status status);
/* Leaves out a header whose value is empty or holds a line break. */
void http_add_header(Buffer *out, const char *name, const char *value);
/* A header that holds the query's progress. */
void http_add_counts(Buffer *out, const char *name, const RequestStatus *status);
void http_add_query_headers(Buffer *out, const RequestStatus *status, const ExceptionTag *tag);
void http_add_encoding(Buffer *out, Compression compression);

/* The last chunk of a response that fails after its headers have gone out. */
Str http_exception_chunk(Arena *arena, const ExceptionTag *tag, const Error *error);
