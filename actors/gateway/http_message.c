#include "actors/gateway/http_message.h"

#include "runtime/base/take.h"
#include "sql/formats/value/bytes.h"

#define LONGEST_URL MIB
#define LONGEST_HEAD (LONGEST_URL + 256 * KIB)
#define MOST_FIELDS 1000

static HttpMessage *message_of(http_parser *parser)
{
    return (HttpMessage *)((char *)parser - offsetof(HttpMessage, parser));
}

/* Returns what makes the parser stop. */
static int refuse(HttpMessage *message, enum http_status status, const char *complaint)
{
    message->stage = HTTP_MALFORMED;
    message->status = status;
    message->complaint = complaint;
    return -1;
}

static int pause_parser(http_parser *parser)
{
    http_parser_pause(parser, true);
    return 0;
}

static int add_to_url(http_parser *parser, const char *bytes, size_t size)
{
    HttpMessage *message = message_of(parser);
    if (message->head.size + size > LONGEST_URL)
        return refuse(message, HTTP_STATUS_URI_TOO_LONG, "The URL is longer than 1 MiB. Send the query in the body");
    buffer_add(&message->head, bytes, size);
    return 0;
}

/* The headers that may trail a chunked body are dropped. */
static int add_to_header(HttpMessage *message, bool is_name, Str bytes)
{
    if (message->stage != HTTP_IN_HEAD)
        return 0;
    if (message->head_pieces % 2 != is_name) {
        buffer_add_byte(&message->head, 0);
        message->head_pieces++;
    }
    if (message->head_pieces > 2 * MOST_FIELDS)
        return refuse(message, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE, "There are more than 1000 headers");
    buffer_add_str(&message->head, bytes);
    return 0;
}

static int add_to_name(http_parser *parser, const char *bytes, size_t size)
{
    return add_to_header(message_of(parser), true, (Str){ bytes, size });
}

static int add_to_value(http_parser *parser, const char *bytes, size_t size)
{
    return add_to_header(message_of(parser), false, (Str){ bytes, size });
}

/* These two work in place, on text whose next byte is not needed. */
static Str terminated(Str text)
{
    ((char *)text.data)[text.size] = 0;
    return text;
}

static Str decoded(Str text)
{
    char *out = (char *)text.data;
    for (const char *at = text.data; at < str_end(text); at++) {
        bool is_escape =
            *at == '%' && at + 2 < str_end(text) && byte_hex_digit(at[1]) >= 0 && byte_hex_digit(at[2]) >= 0;
        *out++ = (char)(is_escape ? byte_hex_digit(at[1]) << 4 | byte_hex_digit(at[2]) : *at == '+' ? ' ' : *at);
        at += is_escape ? 2 : 0;
    }
    return terminated(str_between(text.data, out));
}

/* A proxy's client puts the scheme and host in front. */
static Str without_host(Str path)
{
    const char *scheme_end = str_starts_with(path, STR("/")) ? NULL : memmem(path.data, path.size, "://", 3);
    if (!scheme_end)
        return path;
    const char *slash = strchr(scheme_end + 3, '/');
    return slash ? str_between(slash, str_end(path)) : STR("/");
}

static bool split_url(HttpMessage *message, Str url)
{
    message->path = without_host(terminated(str_take_until(&url, '?')));
    while (url.size && message->arguments.count < MOST_FIELDS) {
        Str value = str_take_until(&url, '&');
        Str name = str_take_until(&value, '=');
        if (name.size)
            LIST_ADD(message->head.arena, &message->arguments,
                     (HttpField){ decoded(name), value.size ? decoded(value) : STR("") });
    }
    return !url.size;
}

static int end_head(http_parser *parser)
{
    HttpMessage *message = message_of(parser);
    Str rest = buffer_finish(&message->head);
    if (!split_url(message, str_take_until(&rest, 0)))
        return refuse(message, HTTP_STATUS_BAD_REQUEST, "The URL has more than 1000 parameters");
    while (rest.size) {
        Str name = str_take_until(&rest, 0);
        Str value = bytes_trim_end(str_take_until(&rest, 0));
        LIST_ADD(message->head.arena, &message->headers, (HttpField){ name, value.size ? terminated(value) : STR("") });
    }
    Str framing = http_header(message, "Transfer-Encoding");
    if (framing.data && !str_is_one_of(framing, "chunked"))
        return refuse(message, HTTP_STATUS_NOT_IMPLEMENTED, "The only Transfer-Encoding that is supported is chunked");
    message->stage = HTTP_IN_BODY;
    message->method = parser->method;
    message->has_body = framing.data || (parser->flags & F_CONTENTLENGTH && parser->content_length);
    message->keeps_alive = http_should_keep_alive(parser) && parser->method != HTTP_CONNECT;
    message->is_version_1_0 = parser->http_major < 1 || (parser->http_major == 1 && parser->http_minor == 0);
    return pause_parser(parser);
}

static int take_body(http_parser *parser, const char *bytes, size_t size)
{
    message_of(parser)->body = (Str){ bytes, size };
    return pause_parser(parser);
}

static int end_message(http_parser *parser)
{
    message_of(parser)->stage = HTTP_COMPLETE;
    return pause_parser(parser);
}

void http_message_start(HttpMessage *message, Arena *arena)
{
    *message = (HttpMessage){ .head = { arena } };
    http_parser_set_max_header_size(LONGEST_HEAD);
    http_parser_init(&message->parser, HTTP_REQUEST);
}

Str http_message_read(HttpMessage *message, Str *input)
{
    static const http_parser_settings callbacks = {
        .on_url = add_to_url,
        .on_header_field = add_to_name,
        .on_header_value = add_to_value,
        .on_headers_complete = end_head,
        .on_body = take_body,
        .on_message_complete = end_message,
    };
    message->body = STR("");
    http_parser_pause(&message->parser, false);
    str_take(input, http_parser_execute(&message->parser, &callbacks, input->data, input->size));
    enum http_errno error = HTTP_PARSER_ERRNO(&message->parser);
    if (error == HPE_HEADER_OVERFLOW)
        refuse(message, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE, "The URL and headers are longer than 1.25 MiB");
    else if (error != HPE_OK && error != HPE_PAUSED && message->stage != HTTP_MALFORMED)
        refuse(message, HTTP_STATUS_BAD_REQUEST,
               str_format(message->head.arena, "This is not HTTP: %s", http_errno_description(error)).data);
    return message->body;
}

static Str find(HttpFields fields, Str name, bool is_same(Str a, Str b))
{
    FOR_EACH (field, fields) {
        if (is_same(field->name, name))
            return field->value;
    }
    return (Str){ 0 };
}

Str http_header(const HttpMessage *message, const char *name)
{
    return find(message->headers, str_of(name), str_equal_ignoring_case);
}

Str http_argument(const HttpMessage *message, const char *name)
{
    return find(message->arguments, str_of(name), str_equal);
}
