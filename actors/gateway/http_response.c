#include "actors/gateway/http_response.h"

#include <stdlib.h>

#include "actors/gateway/names.h"
#include "sql/formats/compression.h"

ExceptionTag http_exception_tag(void)
{
    ExceptionTag tag = { 0 };
    size_t size = sizeof tag.letters - 1;
    arc4random_buf(tag.letters, size);
    for (size_t i = 0; i < size; i++)
        tag.letters[i] = (char)('a' + (u8)tag.letters[i] % 26);
    return tag;
}

enum http_status http_status_of(ErrorCode code)
{
    switch (code) {
    case REQUIRED_PASSWORD:
        return HTTP_STATUS_UNAUTHORIZED;
    case AUTHENTICATION_FAILED:
    case ACCESS_DENIED:
        return HTTP_STATUS_FORBIDDEN;
    case BAD_ARGUMENTS:
    case CANNOT_COMPILE_REGEXP:
    case CANNOT_PARSE_BOOL:
    case CANNOT_PARSE_DATE:
    case CANNOT_PARSE_DATETIME:
    case CANNOT_PARSE_ESCAPE_SEQUENCE:
    case CANNOT_PARSE_INPUT_ASSERTION_FAILED:
    case CANNOT_PARSE_NUMBER:
    case CANNOT_PARSE_QUOTED_STRING:
    case CANNOT_PARSE_TEXT:
    case CANNOT_PARSE_UUID:
    case DUPLICATE_COLUMN:
    case ILLEGAL_COLUMN:
    case INCORRECT_DATA:
    case SYNTAX_ERROR:
    case THERE_IS_NO_COLUMN:
    case TOO_BIG_AST:
    case TOO_DEEP_AST:
    case TYPE_MISMATCH:
    case VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE:
        return HTTP_STATUS_BAD_REQUEST;
    case UNKNOWN_AGGREGATE_FUNCTION:
    case UNKNOWN_DATABASE:
    case UNKNOWN_FORMAT:
    case UNKNOWN_FUNCTION:
    case UNKNOWN_IDENTIFIER:
    case UNKNOWN_SETTING:
    case UNKNOWN_STORAGE:
    case UNKNOWN_TABLE:
    case UNKNOWN_TYPE:
        return HTTP_STATUS_NOT_FOUND;
    case TIMEOUT_EXCEEDED:
        return HTTP_STATUS_REQUEST_TIMEOUT;
    case HTTP_LENGTH_REQUIRED:
        return HTTP_STATUS_LENGTH_REQUIRED;
    case NOT_IMPLEMENTED:
        return HTTP_STATUS_NOT_IMPLEMENTED;
    default:
        return HTTP_STATUS_INTERNAL_SERVER_ERROR;
    }
}

static const char *date_now(void)
{
    static char text[32];
    static time_t shown;
    time_t now = time(NULL);
    if (now != shown)
        strftime(text, sizeof text, "%a, %d %b %Y %T GMT", gmtime_r(&now, &(struct tm){ 0 }));
    shown = now;
    return text;
}

void http_add_header(Buffer *out, const char *name, const char *value)
{
    if (!*value || strpbrk(value, "\r\n"))
        return;
    buffer_add_text(out, name);
    buffer_add_text(out, ": ");
    buffer_add_text(out, value);
    buffer_add_text(out, "\r\n");
}

void http_add_status(Buffer *out, enum http_status status)
{
    buffer_printf(out, "HTTP/1.1 %d %s\r\n", status, http_status_str(status));
    http_add_header(out, "Date", date_now());
    /* An error quotes its query, and a browser must not take that for a page. */
    http_add_header(out, "X-Content-Type-Options", "nosniff");
}

void http_add_counts(Buffer *out, const char *name, const RequestStatus *status)
{
    const Progress *progress = &status->progress;
    buffer_printf(out,
                  "%s: {\"read_rows\":\"%lu\",\"read_bytes\":\"%lu\",\"written_rows\":\"%lu\","
                  "\"written_bytes\":\"%lu\",\"total_rows_to_read\":\"%lu\",\"result_rows\":\"%lu\","
                  "\"result_bytes\":\"%lu\",\"elapsed_ns\":\"%lu\",\"memory_usage\":\"%lu\"}\r\n",
                  name, progress->read_rows, progress->read_bytes, progress->written_rows, progress->written_bytes,
                  progress->total_rows_to_read, progress->result_rows, progress->result_bytes, status->elapsed_ns,
                  status->peak_memory_bytes);
}

void http_add_query_headers(Buffer *out, const RequestStatus *status, const ExceptionTag *tag)
{
    http_add_header(out, "X-ClickHouse-Server-Display-Name", gateway_host_name());
    http_add_header(out, "X-ClickHouse-Query-Id", status->id.data);
    http_add_header(out, "X-ClickHouse-Timezone",
                    status->session_timezone[0] ? status->session_timezone : gateway_zone_name());
    http_add_header(out, "X-ClickHouse-Exception-Tag", tag->letters);
    http_add_counts(out, "X-ClickHouse-Summary", status);
    if (status->error.code)
        buffer_printf(out, "X-ClickHouse-Exception-Code: %d\r\n", status->error.code);
    else
        http_add_header(out, "X-ClickHouse-Format", status->format);
}

void http_add_encoding(Buffer *out, Compression compression)
{
    if (compression && compression != COMPRESSION_FRAMES)
        buffer_printf(out, "Content-Encoding: %s\r\nVary: Accept-Encoding\r\n", compression_name(compression));
}

Str http_exception_chunk(Arena *arena, const ExceptionTag *tag, const Error *error)
{
    Str message = error_for_client(arena, error);
    return str_format(arena, "\r\n__exception__\r\n%s\r\n%s%zu %s\r\n__exception__\r\n", tag->letters, message.data,
                      message.size, tag->letters);
}
