#include "sql/formats/value/bytes.h"
#include "sql/formats/write/layouts.h"

/* A column whose name cannot be an element's is a <field>. */
static Str tag_of(const RowLayout *layout, u32 column)
{
    Str name = layout->fields.items[column].name;
    for (size_t i = 0; i < name.size; i++) {
        char byte = name.data[i];
        if (!byte_is_letter(byte) && byte != '_' && !(i && (byte_is_digit(byte) || byte == '-' || byte == '.')))
            return STR("field");
    }
    return name.size ? name : STR("field");
}

static void add_row(const Foot *foot, const char *element, const Str *values, const char *tabs)
{
    buffer_printf(foot->out, "%s<%s>\n", tabs, element);
    for (u32 i = 0; i < foot->layout->slots.count; i++) {
        Str tag = tag_of(foot->layout, i);
        buffer_printf(foot->out, "%s\t<%.*s>", tabs, STR_ARG(tag));
        buffer_add_str(foot->out, values[i]);
        buffer_printf(foot->out, "</%.*s>\n", STR_ARG(tag));
    }
    buffer_printf(foot->out, "%s</%s>\n", tabs, element);
}

static void write_foot(const Foot *foot)
{
    const Progress *progress = &foot->context->query->progress;
    Buffer *out = foot->out;
    buffer_add_text(out, "\t</data>\n");
    if (foot->totals)
        add_row(foot, "totals", foot->totals, "\t");
    if (foot->least) {
        buffer_add_text(out, "\t<extremes>\n");
        add_row(foot, "min", foot->least, "\t\t");
        add_row(foot, "max", foot->greatest, "\t\t");
        buffer_add_text(out, "\t</extremes>\n");
    }
    buffer_printf(out, "\t<rows>%lu</rows>\n", foot->rows);
    if (progress->has_limit)
        buffer_printf(out, "\t<rows_before_limit_at_least>%lu</rows_before_limit_at_least>\n",
                      foot_rows_before_limit(foot));
    if (foot->context->settings->output_format_write_statistics) {
        buffer_printf(out, "\t<statistics>\n\t\t<elapsed>%s</elapsed>\n", foot_elapsed(foot));
        buffer_printf(out, "\t\t<rows_read>%lu</rows_read>\n\t\t<bytes_read>%lu</bytes_read>\n\t</statistics>\n",
                      progress->read_rows, progress->read_bytes);
    }
    buffer_add_text(out, "</result>\n");
}

void lay_out_xml(RowLayout *layout)
{
    Context *context = layout->context;
    buffer_add_text(&layout->head, "<?xml version='1.0' encoding='UTF-8' ?>\n<result>\n\t<meta>\n\t\t<columns>\n");
    Str closing = STR("\t\t<row>\n");
    FOR_EACH (slot, layout->slots) {
        const Field *field = &layout->fields.items[slot->column];
        buffer_printf(&layout->head,
                      "\t\t\t<column>\n\t\t\t\t<name>%s</name>\n\t\t\t\t<type>%s</type>\n\t\t\t</column>\n",
                      layout_quote(context, TEXT_XML, field->name), layout_quote_type(context, TEXT_XML, field->type));
        Str tag = tag_of(layout, slot->column);
        slot->before = str_format(context->arena, "%s\t\t\t<%.*s>", closing.data, STR_ARG(tag));
        closing = str_format(context->arena, "</%.*s>\n", STR_ARG(tag));
    }
    buffer_add_text(&layout->head, "\t\t</columns>\n\t</meta>\n\t<data>\n");
    layout->after_row = str_format(context->arena, "%s\t\t</row>\n", closing.data);
    layout->repairs_utf8 = true;
    layout->write_foot = write_foot;
}
