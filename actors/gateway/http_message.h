/* Reads one HTTP request from bytes as they come. It knows nothing of sockets or queries. */
#pragma once

#include <http_parser.h>

#include "runtime/base/buffer.h"
#include "runtime/base/list.h"

/* Each is followed by a zero byte. */
typedef struct {
    Str name;
    Str value;
} HttpField;

typedef LIST(HttpField) HttpFields;

typedef enum { HTTP_IN_HEAD, HTTP_IN_BODY, HTTP_COMPLETE, HTTP_MALFORMED } HttpStage;

typedef struct {
    HttpStage stage;

    /* Once the head is read. */
    enum http_method method;
    Str path;
    HttpFields arguments; /* the URL's, decoded */
    HttpFields headers;
    bool has_body;
    bool keeps_alive;
    bool is_version_1_0;

    /* If it is malformed. */
    enum http_status status;
    const char *complaint;

    http_parser parser;
    Buffer head; /* the URL, then names and values, with zero bytes between */
    u32 head_pieces;
    Str body;
} HttpMessage;

void http_message_start(HttpMessage *message, Arena *arena);
/* Takes from `input` until the stage moves on or it has a piece of the body, which it returns and which lies in what it
 * took. Call it only in the head or the body, and with some input. */
Str http_message_read(HttpMessage *message, Str *input);

/* The first of that name. Its data is NULL if there is none. */
Str http_header(const HttpMessage *message, const char *name);
Str http_argument(const HttpMessage *message, const char *name);
