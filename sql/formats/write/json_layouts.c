/* The layouts of JSON: rows on lines of their own, and whole documents. */
#include "runtime/base/clock.h"
#include "sql/formats/write/layouts.h"

#define ROW_KEY "{\"row\":"

static const char *key_of(Context *context, const RowLayout *layout, const Slot *slot)
{
    return layout_quote(context, TEXT_JSON, layout->fields.items[slot->column].name);
}

static void separate_members(RowLayout *layout, const char *start, const char *colon, const char *comma,
                             const char *end)
{
    Context *context = layout->context;
    layout_separate(layout, start, comma, end);
    FOR_EACH (slot, layout->slots)
        slot->before = str_format(context->arena, "%s%s%s", slot->before.data, key_of(context, layout, slot), colon);
}

static void gather_in_array(RowLayout *layout)
{
    if (!layout->context->settings->output_format_json_array_of_rows)
        return;
    buffer_add_text(&layout->head, "[\n");
    layout->after_row = STR("}");
    layout->between_rows = STR(",\n");
    layout->end = STR("\n]\n");
}

void lay_out_json_each_row(RowLayout *layout)
{
    separate_members(layout, "{", ":", ",", "}\n");
    gather_in_array(layout);
}

void lay_out_pretty_json_each_row(RowLayout *layout)
{
    separate_members(layout, "{\n    ", ": ", ",\n    ", "\n}\n");
    layout->indent = (Indent){ "    ", 1 };
    gather_in_array(layout);
    if (layout->end.size)
        layout->after_row = STR("\n}");
}

void lay_out_json_compact_each_row(RowLayout *layout)
{
    layout_table(layout, layout->fields, "[", ", ", "]\n");
}

static void write_row_name(const RowLayout *layout, Buffer *out, u64 number)
{
    buffer_add_text(out, number ? ",\n\t\"row_" : "\t\"row_");
    out->size = text_put_u64(buffer_reserve(out, NUMBER_TEXT_SIZE), number + 1) - out->data;
}

/* Moves the slot of the column that names the rows to the front. */
static void name_rows_by_column(RowLayout *layout, const char *name)
{
    u32 position = 0;
    while (position < layout->fields.count && !str_is(layout->fields.items[position].name, name))
        position++;
    if (position == layout->fields.count || !type_is_string(layout->fields.items[position].type))
        fail(BAD_ARGUMENTS, "format_json_object_each_row_column_for_object_name is '%s', which is no String column",
             name);
    Slot *slots = layout->slots.items;
    Slot naming = { STR("\t"), position, TEXT_JSON };
    memmove(slots + 1, slots, position * sizeof *slots);
    slots[0] = naming;
    RowLayout members = *layout;
    members.slots.items++;
    members.slots.count--;
    separate_members(&members, ": {", ":", ",", members.slots.count ? "}" : ": {}");
    layout->after_row = members.after_row;
    layout->between_rows = STR(",\n");
}

void lay_out_json_object_each_row(RowLayout *layout)
{
    const char *name = layout->context->settings->format_json_object_each_row_column_for_object_name;
    buffer_add_text(&layout->head, "{\n");
    layout->end = STR("\n}\n");
    if (*name) {
        name_rows_by_column(layout, name);
    } else {
        separate_members(layout, "\": {", ":", ",", "}");
        layout->write_lead = write_row_name;
    }
}

static void write_progress(Context *context, Buffer *out)
{
    const Progress *progress = &context->query->progress;
    if (!progress->read_rows)
        return;
    buffer_printf(out, "{\"progress\":{\"read_rows\":\"%lu\",\"read_bytes\":\"%lu\",", progress->read_rows,
                  progress->read_bytes);
    if (progress->total_rows_to_read)
        buffer_printf(out, "\"total_rows_to_read\":\"%lu\",", progress->total_rows_to_read);
    buffer_printf(out, "\"elapsed_ns\":\"%lu\"}}\n", clock_now_ns() - context->query->started_ns);
}

static void add_event(const Foot *foot, const char *key, const Str *values)
{
    if (!values)
        return;
    buffer_printf(foot->out, "{\"%s\":", key);
    foot_add_row(foot, values, strlen(ROW_KEY));
}

static void write_last_events(const Foot *foot)
{
    add_event(foot, "totals", foot->totals);
    add_event(foot, "min", foot->least);
    add_event(foot, "max", foot->greatest);
    write_progress(foot->context, foot->out);
    if (foot->context->query->progress.has_limit)
        buffer_printf(foot->out, "{\"rows_before_limit_at_least\":%lu}\n", foot_rows_before_limit(foot));
}

/* `form` takes a column's name and its type. */
#define ADD_COLUMNS(layout, form)                                                             \
    FOR_EACH (field, (layout)->fields) {                                                      \
        buffer_printf(&(layout)->head, "%s" form, field == (layout)->fields.items ? "" : ",", \
                      layout_quote((layout)->context, TEXT_JSON, field->name),                \
                      layout_quote_type((layout)->context, TEXT_JSON, field->type));          \
    }

static void lay_out_events(RowLayout *layout)
{
    buffer_add_text(&layout->head, "{\"meta\":[");
    ADD_COLUMNS(layout, "{\"name\":%s,\"type\":%s}")
    buffer_add_text(&layout->head, "]}\n");
    layout->write_news = write_progress;
    layout->write_foot = write_last_events;
}

void lay_out_json_progress(RowLayout *layout)
{
    separate_members(layout, ROW_KEY "{", ":", ",", "}}\n");
    lay_out_events(layout);
}

void lay_out_json_compact_progress(RowLayout *layout)
{
    layout_separate(layout, ROW_KEY "[", ", ", "]}\n");
    lay_out_events(layout);
}

/* An array follows its key on the same line, and an object starts on the next. */
static void add_member(const Foot *foot, const char *key, const Str *values, const char *tabs)
{
    const RowLayout *layout = foot->layout;
    Buffer *out = foot->out;
    buffer_printf(out, "%s\"%s\":", tabs, key);
    if (layout->format->lay_out == lay_out_json_compact) {
        buffer_add_byte(out, ' ');
        foot_add_row(foot, values, strlen("\t\t"));
        return;
    }
    buffer_printf(out, "\n%s{", tabs);
    for (u32 i = 0; i < layout->slots.count; i++) {
        buffer_printf(out, "%s\n%s\t%s: ", i ? "," : "", tabs, key_of(foot->context, layout, &layout->slots.items[i]));
        buffer_add_str(out, values[i]);
    }
    buffer_printf(out, "\n%s}", tabs);
}

static void write_document_foot(const Foot *foot)
{
    const Progress *progress = &foot->context->query->progress;
    Buffer *out = foot->out;
    buffer_add_text(out, foot->layout->format->lay_out == lay_out_json_columns ? ",\n\n" : "\n\t],\n\n");
    if (foot->totals) {
        add_member(foot, "totals", foot->totals, "\t");
        buffer_add_text(out, ",\n\n");
    }
    if (foot->least) {
        buffer_add_text(out, "\t\"extremes\":\n\t{\n");
        add_member(foot, "min", foot->least, "\t\t");
        buffer_add_text(out, ",\n");
        add_member(foot, "max", foot->greatest, "\t\t");
        buffer_add_text(out, "\n\t},\n\n");
    }
    buffer_printf(out, "\t\"rows\": %lu", foot->rows);
    if (progress->has_limit)
        buffer_printf(out, ",\n\n\t\"rows_before_limit_at_least\": %lu", foot_rows_before_limit(foot));
    if (foot->context->settings->output_format_write_statistics) {
        buffer_printf(out, ",\n\n\t\"statistics\":\n\t{\n\t\t\"elapsed\": %s,\n", foot_elapsed(foot));
        buffer_printf(out, "\t\t\"rows_read\": %lu,\n\t\t\"bytes_read\": %lu\n\t}", progress->read_rows,
                      progress->read_bytes);
    }
    buffer_add_text(out, "\n}\n");
}

static void lay_out_document(RowLayout *layout, const char *data_start)
{
    buffer_add_text(&layout->head, "{\n\t\"meta\":\n\t[");
    ADD_COLUMNS(layout, "\n\t\t{\n\t\t\t\"name\": %s,\n\t\t\t\"type\": %s\n\t\t}")
    buffer_printf(&layout->head, "\n\t],\n\n\t\"data\":\n\t%s", data_start);
    layout->between_rows = STR(",\n");
    layout->repairs_utf8 = true;
    layout->write_foot = write_document_foot;
}

void lay_out_json(RowLayout *layout)
{
    lay_out_document(layout, "[\n");
    separate_members(layout, "\t\t{\n\t\t\t", ": ", ",\n\t\t\t", "\n\t\t}");
    if (layout->context->settings->output_format_json_pretty_print)
        layout->indent = (Indent){ "\t", 3 };
}

void lay_out_json_compact(RowLayout *layout)
{
    lay_out_document(layout, "[\n");
    layout_separate(layout, "\t\t[", ", ", "]");
}

void lay_out_json_columns(RowLayout *layout)
{
    if (layout->format->header == HEADER_DOCUMENT) {
        lay_out_document(layout, "");
        separate_members(layout, "{\n\t\t", ": [", "],\n\t\t", "]\n\t}");
    } else {
        separate_members(layout, "{\n\t", ": [", "],\n\t", "]\n}\n");
    }
}

void lay_out_json_compact_columns(RowLayout *layout)
{
    layout_separate(layout, "[\n\t[", "],\n\t[", "]\n]\n");
}
