#include "sql/formats/write/layouts.h"

#include "runtime/base/clock.h"
#include "sql/formats/value/quoting.h"
#include "sql/formats/write/utf8.h"

RowLayout layout_create(Context *context, const Format *format, Fields fields)
{
    Arena *shared = context->shared;
    const TextFormat *text = format->data;
    RowLayout layout = { context, text, fields, .head = { shared }, .between_rows = STR("") };
    layout.repairs_utf8 = text->style == TEXT_JSON && context->settings->output_format_json_validate_utf8;
    for (u32 i = 0; i < fields.count; i++)
        LIST_ADD(shared, &layout.slots, (Slot){ STR(""), i, text->style });
    text->lay_out(&layout);
    /* Sinks read a little past each text. */
    FOR_EACH (slot, layout.slots)
        slot->before = str_copy(shared, slot->before);
    layout.after_row = str_copy(shared, layout.after_row);
    return layout;
}

TextWriter *layout_writer(Context *context, const RowLayout *layout, const Slot *slot, Indent indent)
{
    const Type *type = layout->fields.items[slot->column].type;
    TextWriter *writer = writer_create(context->arena, context->settings, type, slot->style, indent);
    if (layout->format->has_strings)
        writer_use_strings(context->arena, writer, TEXT_PLAIN);
    /* Raw TabSeparated spells NULL as the escaped kind does. */
    if (slot->style == TEXT_PLAIN)
        writer->null = str_of(context->settings->format_tsv_null_representation);
    return writer;
}

static const Str *write_extra_row(Context *context, const RowLayout *layout, const Block *block, u32 row)
{
    if (!block->rows)
        return NULL;
    Str *values = ARENA_ARRAY(context->arena, Str, layout->slots.count);
    for (u32 i = 0; i < layout->slots.count; i++) {
        const Slot *slot = &layout->slots.items[i];
        Buffer text = { context->arena };
        writer_write(layout_writer(context, layout, slot, (Indent){ 0 }), &text, block->columns[slot->column], row);
        values[i] = buffer_finish(&text);
    }
    return values;
}

void layout_write_foot(Context *context, const RowLayout *layout, Buffer *out, u64 rows, const OutputExtras *extras)
{
    if (layout->write_foot) {
        layout->write_foot(&(Foot){ context, layout, out, rows, write_extra_row(context, layout, &extras->totals, 0),
                                    write_extra_row(context, layout, &extras->extremes, 0),
                                    write_extra_row(context, layout, &extras->extremes, 1) });
    }
    buffer_add_str(out, layout->end);
}

Str layout_repair(const RowLayout *layout, Buffer *scratch, Str text)
{
    if (!layout->repairs_utf8 || utf8_is_ascii(text))
        return text;
    scratch->size = 0;
    utf8_repair(scratch, text);
    return buffer_finish(scratch);
}

void layout_emit(Context *context, const RowLayout *layout, Output *output, Buffer *scratch, Str text)
{
    text = layout_repair(layout, scratch, text);
    if (text.size)
        output_write(context, output, text);
}

const char *layout_quote(Context *context, TextStyle style, Str text)
{
    Buffer out = { context->arena };
    quoting_write(&out, str_copy(out.arena, text), style, quoting_options(context->settings));
    return buffer_finish(&out).data;
}

const char *layout_quote_type(Context *context, TextStyle style, const Type *type)
{
    return layout_quote(context, style, str_of(type_name(context->arena, type)));
}

void layout_separate(RowLayout *layout, const char *start, const char *separator, const char *end)
{
    FOR_EACH (slot, layout->slots)
        slot->before = str_of(slot == layout->slots.items ? start : separator);
    layout->after_row = str_of(end);
}

void layout_table(RowLayout *layout, Fields named, const char *start, const char *separator, const char *end)
{
    Context *context = layout->context;
    TextStyle style = layout->slots.items[0].style;
    layout_separate(layout, start, separator, end);
    for (Header row = HEADER_NAMES; row <= layout->format->header; row++) {
        FOR_EACH (field, named) {
            buffer_add_text(&layout->head, field == named.items ? start : separator);
            buffer_add_text(&layout->head, row == HEADER_NAMES ? layout_quote(context, style, field->name)
                                                               : layout_quote_type(context, style, field->type));
        }
        buffer_add_text(&layout->head, end);
        buffer_add_str(&layout->head, layout->between_rows);
    }
}

void foot_add_row(const Foot *foot, const Str *values, size_t skipped)
{
    const RowLayout *layout = foot->layout;
    for (u32 i = 0; i < layout->slots.count; i++, skipped = 0) {
        Str before = layout->slots.items[i].before;
        buffer_add_str(foot->out, str_slice(before, skipped, before.size - skipped));
        buffer_add_str(foot->out, values[i]);
    }
    buffer_add_str(foot->out, layout->after_row);
}

u64 foot_rows_before_limit(const Foot *foot)
{
    return MAX(foot->context->query->progress.rows_before_limit, foot->rows);
}

const char *foot_elapsed(const Foot *foot)
{
    char *text = arena_alloc(foot->context->arena, NUMBER_TEXT_SIZE);
    *text_put_f64(text, (f64)(clock_now_ns() - foot->context->query->started_ns) / NS_PER_SECOND) = 0;
    return text;
}
