/* The writers of values that hold other values. */
#include "sql/formats/value/quoting.h"
#include "sql/formats/value/writer.h"

void writer_break_line(const TextWriter *writer, Buffer *out, u32 more)
{
    if (!writer->indent.step)
        return;
    buffer_add_byte(out, '\n');
    for (u32 i = 0; i < writer->indent.depth + more; i++)
        buffer_add_text(out, writer->indent.step);
}

/* A call to memcpy would cost more than these few bytes. */
INLINE void add_short(Buffer *out, Str text)
{
    if (text.size == 1)
        buffer_add_byte(out, text.data[0]);
    else
        buffer_add_str(out, text);
}

INLINE void start_item(const TextWriter *writer, Buffer *out, u32 index)
{
    if (index)
        add_short(out, writer->comma);
    writer_break_line(writer, out, 1);
}

static void write_items(TextWriter *writer, Buffer *out, const Vector *flat, u32 row)
{
    Span span = ((const Span *)flat->data)[row];
    if (!span.size && writer->style == TEXT_XML) {
        buffer_add_text(out, writer->type->id == TYPE_MAP ? "<map></map>" : "<array></array>");
        return;
    }
    add_short(out, writer->open);
    for (u32 i = 0; i < span.size; i++) {
        start_item(writer, out, i);
        writer_write(writer->children[0], out, flat->children[0], span.start + i);
    }
    if (span.size)
        writer_break_line(writer, out, 0);
    add_short(out, writer->close);
}

static void write_tuple(TextWriter *writer, Buffer *out, const Vector *flat, u32 row)
{
    bool skips_nulls = writer->names && writer->settings->output_format_json_skip_null_value_in_named_tuples;
    add_short(out, writer->open);
    for (u32 i = 0, written = 0; i < writer->type->child_count; i++) {
        if (skips_nulls && vector_is_null(flat->children[i], row))
            continue;
        start_item(writer, out, written++);
        if (writer->names)
            buffer_add_str(out, writer->names[i]);
        writer_write(writer->children[i], out, flat->children[i], row);
    }
    writer_break_line(writer, out, 0);
    add_short(out, writer->close);
}

static void write_variant(TextWriter *writer, Buffer *out, const Vector *flat, u32 row)
{
    u32 tag = *(const u8 *)vector_value(flat->children[0], row);
    if (tag >= writer->type->child_count)
        fail(INCORRECT_DATA, "%s has no type number %u", type_name(out->arena, writer->type), tag);
    if (tag)
        writer_write(writer->children[tag], out, flat->children[tag], row);
    else
        buffer_add_str(out, writer->null);
}

static void write_as_string(TextWriter *writer, Buffer *out, const Vector *flat, u32 row)
{
    writer->scratch.size = 0;
    writer_write(writer->children[0], &writer->scratch, flat, row);
    quoting_write(out, buffer_finish(&writer->scratch), writer->style, writer->quoting);
}

void writer_use_strings(Arena *arena, TextWriter *writer, TextStyle inner)
{
    TextWriter *text = writer_create(arena, writer->settings, writer->type, inner, (Indent){ 0 });
    if (inner != TEXT_PLAIN || !type_is_string(writer->type))
        writer->write = write_as_string;
    writer->children[0] = text;
    if (inner == TEXT_PLAIN)
        writer->null = writer_quote_name(arena, writer, text->null);
}

static void use_brackets(TextWriter *writer, const char *open, const char *comma, const char *close)
{
    writer->open = str_of(open);
    writer->comma = str_of(comma);
    writer->close = str_of(close);
}

static void create_children(Arena *arena, TextWriter *writer, TextStyle style, Indent indent)
{
    for (u32 i = 0; i < writer->type->child_count; i++)
        writer->children[i] = writer_create(arena, writer->settings, writer->type->children[i], style, indent);
}

static void use_keys(Arena *arena, TextWriter *writer, const Str *names)
{
    use_brackets(writer, "{", ",", "}");
    writer->names = ARENA_ARRAY(arena, Str, writer->type->child_count);
    for (u32 i = 0; i < writer->type->child_count; i++) {
        writer->names[i] =
            str_format(arena, "%s:%s", writer_quote_name(arena, writer, names[i]).data, writer->indent.step ? " " : "");
    }
}

static TextWriter *create_entry_writer(Arena *arena, TextWriter *map, TextStyle style, Indent inner)
{
    const Type *pair = map->type->children[0];
    TextWriter *entry = writer_new(arena, map->settings, pair, style, (Indent){ 0 });
    entry->write = write_tuple;
    create_children(arena, entry, style, inner);
    use_brackets(entry, "", map->indent.step ? ": " : ":", "");
    if (style == TEXT_XML) {
        use_brackets(entry, "<key>", "</key><value>", "</value>");
    } else if (style == TEXT_JSON && map->settings->output_format_json_map_as_array_of_tuples) {
        use_brackets(map, "[", ",", "]");
        use_keys(arena, entry, (const Str[]){ STR("keys"), STR("values") });
    } else if (style == TEXT_JSON && !type_is_string(pair->children[0])) {
        writer_use_strings(arena, entry->children[0], TEXT_PLAIN);
    }
    return entry;
}

static void choose_brackets(Arena *arena, TextWriter *writer)
{
    TypeId id = writer->type->id;
    if (writer->style == TEXT_XML) {
        const char *tag = id == TYPE_MAP ? "map" : id == TYPE_TUPLE ? "tuple" : "array";
        use_brackets(writer, str_format(arena, "<%s><elem>", tag).data, "</elem><elem>",
                     str_format(arena, "</elem></%s>", tag).data);
    } else if (writer->style == TEXT_CSV) {
        use_brackets(writer, "", str_format(arena, "%c", text_csv_delimiter(writer->settings)).data, "");
    } else if (id == TYPE_MAP) {
        use_brackets(writer, "{", ",", "}");
    } else if (id != TYPE_TUPLE || writer->style == TEXT_JSON) {
        use_brackets(writer, "[", ",", "]");
    } else {
        use_brackets(writer, "(", ",", ")");
    }
}

static void choose_variant(Arena *arena, TextWriter *writer)
{
    const Type *type = writer->type;
    writer->write = write_variant;
    create_children(arena, writer, writer->style, writer->indent);
    /* A Variant is one field, where a tuple would be several. */
    for (u32 tag = 1; tag < type->child_count && writer->style == TEXT_CSV; tag++) {
        if (type->children[tag]->id == TYPE_TUPLE)
            writer_use_strings(arena, writer->children[tag], TEXT_QUOTED);
    }
}

static void choose_collection(Arena *arena, TextWriter *writer)
{
    const Type *type = writer->type;
    bool is_named = type->id == TYPE_TUPLE && type->child_names;
    if (is_named && writer->indent.step)
        writer->style = TEXT_JSON;
    bool is_json = writer->style == TEXT_JSON;
    TextStyle style = is_json || writer->style == TEXT_CSV || writer->style == TEXT_XML ? writer->style : TEXT_QUOTED;
    Indent inner = { writer->indent.step, writer->indent.depth + is_json };
    if (!is_json || (type->id == TYPE_ARRAY && !type->children[0]->child_count && type->children[0]->id != TYPE_JSON))
        writer->indent.step = NULL;
    writer->write = type->id == TYPE_TUPLE ? write_tuple : write_items;
    choose_brackets(arena, writer);
    if (type->id == TYPE_MAP)
        writer->children[0] = create_entry_writer(arena, writer, style, inner);
    else
        create_children(arena, writer, style, inner);
    if (is_json && is_named && writer->settings->output_format_json_named_tuples_as_objects)
        use_keys(arena, writer, type->child_names);
}

void writer_choose_nested(Arena *arena, TextWriter *writer)
{
    const Type *type = writer->type;
    bool is_taken_apart =
        type->id == TYPE_TUPLE && writer->settings->output_format_csv_serialize_tuple_into_separate_columns;
    if (writer->style == TEXT_BYTES)
        fail(NOT_IMPLEMENTED, "%s cannot be written as raw bytes", type_name(arena, type));
    if (type_is_open(type))
        writer_choose_open(arena, writer);
    else if (type->id == TYPE_VARIANT)
        choose_variant(arena, writer);
    else if (writer->style == TEXT_CSV && !is_taken_apart)
        writer_use_strings(arena, writer, TEXT_QUOTED);
    else
        choose_collection(arena, writer);
}
