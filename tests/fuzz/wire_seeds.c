#include "tests/fuzz/wire_seeds.h"

#include "runtime/ipc/wire.h"
#include "sql/formats/binary/revisions.h"
#include "sql/formats/compression.h"
#include "sql/formats/frames.h"
#include "tests/fuzz/sandbox.h"

#define INSERT "INSERT INTO FUNCTION file('copy', TSV, 'a UInt8, b String') FORMAT CSV\n1,x\n2,y\n"
/* Small, so that a query runs before the bytes that follow it come. */
#define READ_SIZE 16

static Buffer start_seed(Arena *arena, char protocol)
{
    Buffer seed = { arena };
    buffer_add(&seed, (char[]){ protocol, READ_SIZE }, 2);
    return seed;
}

static Str http_post(Arena *arena, const char *url, const char *headers, Str body)
{
    Buffer seed = start_seed(arena, WIRE_SEED_HTTP);
    buffer_printf(&seed, "POST %s HTTP/1.1\r\n%sContent-Length: %zu\r\n\r\n", url, headers, body.size);
    buffer_add_str(&seed, body);
    return buffer_finish(&seed);
}

static void add_http_seeds(Arena *arena, Inputs *seeds)
{
    static const char *const requests[] = {
        "GET /ping HTTP/1.0\r\n\r\nOPTIONS / HTTP/1.1\r\nOrigin: http://a\r\n\r\n",
        "GET /?query=SELECT+%7Bp:UInt8%7D&param_p=1&query_id=q&database=default&default_format=CSV HTTP/1.1\r\n"
        "Authorization: Basic ZGVmYXVsdDo=\r\nAccept-Encoding: br;q=0, gzip\r\n\r\nHEAD /?query=SELECT+1 "
        "HTTP/1.1\r\n\r\n",
        "GET /?query=SELECT+1&compress=1&user=default&password=&wait_end_of_query=1&max_threads=1 HTTP/1.1\r\n\r\n",
        "GET /?query=SELECT+1&role=r HTTP/1.1\r\nHost: localhost:8123\r\nOrigin: http://localhost:8123\r\n\r\n",
        "POST /?session_id=s&session_timeout=1&close_session=1&client_protocol_version=54460 HTTP/1.1\r\n"
        "X-ClickHouse-User: default\r\nX-ClickHouse-Key:\r\nX-ClickHouse-Format: Native\r\nExpect: 100-continue\r\n"
        "Transfer-Encoding: chunked\r\n\r\n7\r\nSELECT \r\n1\r\n1\r\n0\r\n\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        LIST_ADD(arena, seeds, str_format(arena, "%c%c%s", WIRE_SEED_HTTP, READ_SIZE, requests[i]));
    LIST_ADD(
        arena, seeds,
        http_post(arena, "/?t_format=CSV", "Content-Type: multipart/form-data; boundary=\"b\"\r\n",
                  STR("--b\r\nContent-Disposition: form-data; name=\"query\"\r\n\r\nSELECT {p:UInt8} FROM t\r\n"
                      "--b\r\nContent-Disposition: form-data; name=param_p\r\n\r\n1\r\n"
                      "--b\r\nContent-Disposition: form-data; name=\"t_types\"\r\n\r\nUInt8,String\r\n"
                      "--b\r\nContent-Disposition: form-data; name=\"t\"; filename=\"t\"\r\n\r\n1,x\r\n--b--\r\n")));
    static const char *const codings[] = { "identity", "gzip", "deflate", "zstd", "lz4", "br" };
    for (size_t i = 0; i < COUNT_OF(codings); i++) {
        Str body = compression_pack(arena, compression_of_name(str_of(codings[i])), STR(INSERT));
        Str headers = str_format(arena, "Content-Encoding: %s\r\nAccept-Encoding: %s\r\n", codings[i], codings[i]);
        LIST_ADD(arena, seeds, http_post(arena, "/", headers.data, body));
    }
    static const FrameMethod methods[] = { FRAME_PLAIN, FRAME_LZ4, FRAME_ZSTD };
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        Buffer body = { arena };
        frames_add(&body, methods[i], STR(INSERT));
        LIST_ADD(arena, seeds, http_post(arena, "/?decompress=1", "", buffer_finish(&body)));
    }
}

static void add_data(Buffer *out, Str table, Str block, FrameMethod method)
{
    buffer_add_str(out, STR("\2"));
    buffer_add_sized(out, table);
    if (!method) {
        buffer_add_str(out, block);
        return;
    }
    size_t cut = block.size > 2 * sizeof LAST_BLOCK ? block.size / 2 : block.size;
    frames_add(out, method, str_slice(block, 0, cut));
    frames_add(out, method, str_slice(block, cut, block.size - cut));
}

/* A Hello, a Ping and a Query. */
static Buffer start_native(Arena *arena, u32 revision, Str query, FrameMethod method)
{
    Buffer out = start_seed(arena, WIRE_SEED_NATIVE);
    buffer_add_str(&out, STR("\0\1c\1\1"));
    buffer_add_varint(&out, revision);
    buffer_add_str(&out, STR("\0\7default\0"));
    if (revision == SERVED_REVISION) {
        /* The addendum, and the client's description with every field. */
        buffer_add_str(&out, STR("\0\4\1\1q\1\0\0\0timetime\1\0\0\1c\1\1\1\0\0\1\1trace and span, 24 bytes\0\0\0\0\0"));
        buffer_add_str(&out, STR("\13max_threads\1\0011\0\0"));
    } else {
        buffer_add_str(&out, STR("\4\1\0\0\13max_threads\1\0"));
    }
    buffer_add(&out, (char[]){ 2, method != 0 }, 2);
    buffer_add_sized(&out, query);
    if (revision == SERVED_REVISION)
        buffer_add_str(&out, STR("\1p\2\3'1'\0"));
    return out;
}

static void add_native_seeds(Arena *arena, Inputs *seeds, u32 revision, const char *structure, Str columns)
{
    Buffer block = { arena };
    buffer_add_str(&block, STR(PLAIN_BLOCK_INFO));
    buffer_add_str(&block, columns);
    static const FrameMethod methods[] = { 0, FRAME_PLAIN, FRAME_LZ4 };
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        Buffer select = start_native(arena, revision, STR("SELECT * FROM t"), methods[i]);
        add_data(&select, STR("t"), buffer_finish(&block), methods[i]);
        add_data(&select, STR(""), STR(LAST_BLOCK), methods[i]);
        LIST_ADD(arena, seeds, buffer_finish(&select));

        Str query = str_format(arena, "INSERT INTO FUNCTION file('copy', TSV, '%s') VALUES", structure);
        Buffer insert = start_native(arena, revision, query, methods[i]);
        add_data(&insert, STR(""), STR(LAST_BLOCK), methods[i]);
        add_data(&insert, STR(""), buffer_finish(&block), methods[i]);
        add_data(&insert, STR(""), STR(LAST_BLOCK), methods[i]);
        LIST_ADD(arena, seeds, buffer_finish(&insert));
    }
}

static Str library_seed(Arena *arena, Str text, WireKind ending)
{
    WireBuffer *out = ARENA_ARRAY(arena, WireBuffer, 1);
    wire_clear(out);
    size_t hello = wire_open(out, WIRE_HELLO);
    wire_add(out, FIELD_VERSION, WIRE_BYTES_OF((u32){ WIRE_VERSION }));
    wire_add(out, FIELD_USER, STR("default"));
    wire_add(out, FIELD_PASSWORD, STR(""));
    wire_add(out, FIELD_DATABASE, STR("default"));
    wire_add(out, FIELD_SETTING, STR("max_threads\0001"));
    wire_close(out, hello);
    for (u32 round = 0; round < 2; round++) {
        size_t query = wire_open(out, WIRE_QUERY);
        wire_add(out, FIELD_ID, STR("the first or the second query"));
        wire_add(out, FIELD_FORMAT, STR("Native"));
        wire_add(out, FIELD_PARAMETER, STR("p\0001"));
        wire_close(out, query);
        wire_add(out, WIRE_INPUT, text);
        wire_add(out, round ? ending : WIRE_INPUT_END, STR(""));
    }
    Buffer seed = start_seed(arena, WIRE_SEED_LIBRARY);
    seed.data[1] = 4;
    buffer_add(&seed, out->bytes, out->end);
    return buffer_finish(&seed);
}

Inputs wire_seeds(Arena *arena)
{
    static const char *const structures[] = {
        "a Nullable(Int16), b Array(String)",
        "a LowCardinality(Nullable(String)), b FixedString(2)",
        "a Map(String, Tuple(UUID, Array(LowCardinality(String)))), b DateTime64(3), c Decimal(20, 2)",
    };
    Inputs seeds = { 0 };
    add_http_seeds(arena, &seeds);
    add_native_seeds(arena, &seeds, SERVED_REVISION, "a UInt8, b String", STR("\2\1\1a\5UInt8\0\7\1b\6String\0\1x"));
    sandbox_reset();
    for (size_t i = 0; i < COUNT_OF(structures); i++) {
        Buffer columns = { arena };
        Str query =
            str_format(arena, "SELECT * FROM generateRandom('%s', 1, 3, 2) LIMIT 2 FORMAT Native", structures[i]);
        ENSURE(sandbox_run(query, (Str){ 0 }, &columns));
        add_native_seeds(arena, &seeds, SINCE_SETTINGS_AS_TEXT - 1, structures[i], buffer_finish(&columns));
    }
    LIST_ADD(arena, &seeds, library_seed(arena, STR("SELECT {p:UInt8}"), WIRE_INPUT_END));
    LIST_ADD(arena, &seeds, library_seed(arena, STR("SET max_threads = 2"), WIRE_CANCEL));
    LIST_ADD(arena, &seeds, library_seed(arena, STR(INSERT), WIRE_INPUT_END));
    return seeds;
}
