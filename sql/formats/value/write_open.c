/* The writers of Dynamic and JSON values. */
#include "sql/analysis/name_map.h"
#include "sql/formats/value/json_parser.h"
#include "sql/formats/value/quoting.h"
#include "sql/formats/value/writer.h"
#include "sql/functions/open/dynamic.h"

struct OpenWriter {
    Arena *arena;
    Arena *scratch;
    NameMap by_code;             /* a Dynamic's writers */
    LIST(TextWriter *) by_depth; /* those of a JSON's Dynamic values */
    Str defaults;
};

static void write_dynamic_bytes(TextWriter *writer, Buffer *out, Str bytes)
{
    OpenWriter *open = writer->open_type;
    Dynamic dynamic = dynamic_open(bytes);
    if (!bytes.size) {
        buffer_add_str(out, writer->null);
        return;
    }
    TextWriter *own = name_map_get(&open->by_code, dynamic.code);
    if (!own) {
        const Type *type = type_of_code(open->arena, dynamic.code);
        own = writer_create(open->arena, writer->settings, type, writer->style, writer->indent);
        /* It is one field, where a tuple would be several. */
        if (writer->style == TEXT_CSV && type->id == TYPE_TUPLE)
            writer_use_strings(open->arena, own, TEXT_QUOTED);
        name_map_set(&open->by_code, str_copy(open->arena, dynamic.code), own);
    }
    const Type *type = own->type;
    u256 number;
    if (type->id == TYPE_STRING) {
        own->write(own, out, &(Vector){ type, .rows = 1, &dynamic.payload }, 0);
    } else if (layout_is_fixed(type->layout) && dynamic.payload.size == type->width) {
        own->write(own, out, &(Vector){ type, .rows = 1, memcpy(&number, dynamic.payload.data, type->width) }, 0);
    } else {
        scratch_trim(open->scratch);
        writer_write(own, out, dynamic_read(open->scratch, bytes), 0);
    }
}

static void write_dynamic(TextWriter *writer, Buffer *out, const Vector *flat, u32 row)
{
    write_dynamic_bytes(writer, out, vector_str(flat, row));
}

/* Only indenting makes a value's text depend on how many objects are around it. */
static TextWriter *value_writer(TextWriter *writer, u32 depth)
{
    OpenWriter *open = writer->open_type;
    depth = writer->indent.step ? depth : 0;
    while (open->by_depth.count <= depth) {
        Indent indent = { writer->indent.step, writer->indent.depth + open->by_depth.count };
        LIST_ADD(open->arena, &open->by_depth,
                 writer_create(open->arena, writer->settings, &plain_dynamic_type, TEXT_JSON, indent));
    }
    return open->by_depth.items[depth];
}

static Str with_dots(Arena *arena, Str key)
{
    Buffer plain = { arena };
    Str escape = STR(ESCAPED_DOT);
    for (const char *at; (at = memmem(key.data, key.size, escape.data, escape.size));) {
        buffer_add_str(&plain, str_between(key.data, at));
        buffer_add_byte(&plain, '.');
        key = str_between(at + escape.size, str_end(key));
    }
    buffer_add_str(&plain, key);
    return buffer_finish(&plain);
}

static void write_key(const TextWriter *writer, Buffer *out, Str key, u32 depth)
{
    if (writer->settings->json_type_escape_dots_in_keys) {
        scratch_trim(writer->open_type->scratch);
        key = with_dots(writer->open_type->scratch, key);
    }
    writer_break_line(writer, out, depth);
    quoting_write(out, key, TEXT_JSON, writer->quoting);
    buffer_add_text(out, writer->indent.step ? ": " : ":");
}

/* Leaves open the objects whose path `last` shares with `next`, and returns the size of that with its dot. */
static size_t close_objects(const TextWriter *writer, Buffer *out, Str last, Str next, u32 *depth)
{
    size_t shared = 0;
    for (size_t i = 0; i < MIN(last.size, next.size) && last.data[i] == next.data[i]; i++)
        shared = last.data[i] == '.' ? i + 1 : shared;
    for (size_t i = shared; i < last.size; i++) {
        if (last.data[i] == '.') {
            writer_break_line(writer, out, --*depth);
            buffer_add_byte(out, '}');
        }
    }
    return shared;
}

static void write_document(TextWriter *writer, Buffer *out, const Vector *flat, u32 row)
{
    Str document = vector_str(flat, row);
    if (writer->open_type->defaults.size) {
        writer->scratch.size = 0;
        document_merge(&writer->scratch, document, writer->open_type->defaults);
        document = buffer_finish(&writer->scratch);
    }
    buffer_add_byte(out, '{');
    Str last = { 0 };
    u32 depth = 1;
    Entry entry;
    for (Cursor cursor = document_cursor(document); document_next(&cursor, &entry); last = entry.path) {
        const char *key = entry.path.data + close_objects(writer, out, last, entry.path, &depth);
        const char *end = str_end(entry.path);
        if (last.data)
            buffer_add_byte(out, ',');
        for (const char *dot; (dot = memchr(key, '.', end - key)); key = dot + 1) {
            write_key(writer, out, str_between(key, dot), depth++);
            buffer_add_byte(out, '{');
        }
        write_key(writer, out, str_between(key, end), depth);
        write_dynamic_bytes(value_writer(writer, depth), out, entry.value);
    }
    close_objects(writer, out, last, STR(""), &depth);
    /* As in ClickHouse, an indented {} has an empty line. */
    if (!last.data && writer->indent.step)
        buffer_add_byte(out, '\n');
    writer_break_line(writer, out, 0);
    buffer_add_byte(out, '}');
}

void writer_choose_open(Arena *arena, TextWriter *writer)
{
    bool is_json = writer->type->id == TYPE_JSON;
    if (is_json && writer->style != TEXT_JSON) {
        writer_use_strings(arena, writer, TEXT_JSON);
        return;
    }
    writer->write = is_json ? write_document : write_dynamic;
    writer->open_type = ARENA_NEW(arena, OpenWriter, arena, arena_child(arena), { arena },
                                  .defaults = is_json ? json_defaults(arena, writer->type) : STR(""));
}
