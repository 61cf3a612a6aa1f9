#include "tools/yaml_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <yaml.h>

#include "runtime/base/error.h"

#define LARGEST_FILE (256 * KIB)

typedef struct {
    Arena *arena;
    const char *path;
    Str text;
    yaml_parser_t parser;
    yaml_event_t event;
} Reader;

static Str read_text(Arena *arena, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        fail_errno(CANNOT_LOAD_CONFIG, "Cannot open %s", path);
    arena_defer_close(arena, file);
    char *text = arena_alloc(arena, LARGEST_FILE + 1);
    size_t size = 0;
    for (ssize_t more; (more = read(file, text + size, LARGEST_FILE + 1 - size)); size += more)
        if (more < 0)
            fail_errno(CANNOT_LOAD_CONFIG, "Cannot read %s", path);
    if (size > LARGEST_FILE)
        fail(CANNOT_LOAD_CONFIG, "%s has more than %zu bytes", path, LARGEST_FILE);
    return (Str){ text, size };
}

static void end_reader(void *data)
{
    Reader *reader = data;
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
}

static u32 line_of(const Reader *reader)
{
    return reader->event.start_mark.line + 1;
}

static _Noreturn void fail_at(const Reader *reader, size_t line, const char *problem)
{
    fail(CANNOT_LOAD_CONFIG, "%s:%zu: %s", reader->path, line, problem);
}

/* What lacks its end, such as a quote or a key's colon, is noticed only on a later line. */
static _Noreturn void fail_in_parser(const Reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    bool is_open = parser->context && (parser->error == YAML_SCANNER_ERROR || strstr(parser->context, "flow"));
    bool blames_start = is_open && !strstr(parser->problem, "tab");
    size_t line = (blames_start ? parser->context_mark : parser->problem_mark).line + 1;
    for (size_t i = 0; parser->error == YAML_READER_ERROR && i < MIN(parser->problem_offset, reader->text.size); i++)
        line += reader->text.data[i] == '\n';
    fail_at(reader, line,
            str_format(reader->arena, "this is not valid YAML: %s%s%s", parser->problem ? parser->problem : "no memory",
                       parser->context ? " " : "", parser->context ? parser->context : "")
                .data);
}

static yaml_event_type_t next(Reader *reader)
{
    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(&reader->parser, &reader->event))
        fail_in_parser(reader);
    return reader->event.type;
}

static const char *text_of(const Reader *reader)
{
    if (reader->event.type != YAML_SCALAR_EVENT)
        fail_at(reader, line_of(reader), "expected a plain value. Put one such as \"::\" or \"*\" in quotes");
    Str text = { (const char *)reader->event.data.scalar.value, reader->event.data.scalar.length };
    if (memchr(text.data, 0, text.size))
        fail_at(reader, line_of(reader), "a value cannot hold a zero byte");
    return str_copy(reader->arena, text).data;
}

static bool is_at_nothing(const Reader *reader)
{
    const yaml_event_t *event = &reader->event;
    return event->type == YAML_SCALAR_EVENT && !event->data.scalar.length && event->data.scalar.plain_implicit;
}

static void read_values(Reader *reader, YamlEntry *entry)
{
    Arena *arena = reader->arena;
    yaml_event_type_t type = next(reader);
    if (type == YAML_SEQUENCE_START_EVENT) {
        entry->shape = YAML_LIST;
        while (next(reader) != YAML_SEQUENCE_END_EVENT)
            LIST_ADD(arena, &entry->values, (YamlValue){ NULL, text_of(reader), line_of(reader) });
    } else if (type == YAML_MAPPING_START_EVENT) {
        entry->shape = YAML_MAPPING;
        while (next(reader) != YAML_MAPPING_END_EVENT) {
            YamlValue value = { text_of(reader), .line = line_of(reader) };
            next(reader);
            value.text = text_of(reader);
            LIST_ADD(arena, &entry->values, value);
        }
    } else if (!is_at_nothing(reader)) {
        entry->shape = YAML_TEXT;
        LIST_ADD(arena, &entry->values, (YamlValue){ NULL, text_of(reader), line_of(reader) });
    }
}

YamlEntries yaml_file_read(Arena *arena, const char *path)
{
    Reader *reader = ARENA_NEW(arena, Reader, arena, path, read_text(arena, path));
    if (!yaml_parser_initialize(&reader->parser))
        fail(MEMORY_LIMIT_EXCEEDED, "There is no memory to read %s", path);
    arena_defer(arena, end_reader, reader);
    yaml_parser_set_input_string(&reader->parser, (const u8 *)reader->text.data, reader->text.size);
    YamlEntries entries = { 0 };
    next(reader);
    if (next(reader) == YAML_STREAM_END_EVENT)
        return entries;
    bool is_mapping = next(reader) == YAML_MAPPING_START_EVENT;
    if (!is_mapping && !is_at_nothing(reader))
        fail_at(reader, line_of(reader), "expected a line such as `http_port: 8123`");
    while (is_mapping && next(reader) != YAML_MAPPING_END_EVENT) {
        YamlEntry entry = { text_of(reader), line_of(reader) };
        read_values(reader, &entry);
        LIST_ADD(arena, &entries, entry);
    }
    next(reader);
    if (next(reader) != YAML_STREAM_END_EVENT)
        fail_at(reader, line_of(reader), "the file can hold only one document");
    return entries;
}
