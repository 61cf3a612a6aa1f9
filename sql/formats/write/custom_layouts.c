/* The layouts that users give in settings. */
#include "sql/formats/template.h"
#include "sql/formats/value/bytes.h"
#include "sql/formats/write/layouts.h"

void lay_out_custom(RowLayout *layout)
{
    const Settings *settings = layout->context->settings;
    Arena *shared = layout->context->shared;
    FOR_EACH (slot, layout->slots)
        slot->style = template_style(str_of(settings->format_custom_escaping_rule));
    buffer_add_text(&layout->head, settings->format_custom_result_before_delimiter);
    layout->between_rows = str_copy(shared, str_of(settings->format_custom_row_between_delimiter));
    layout_table(layout, layout->fields, settings->format_custom_row_before_delimiter,
                 settings->format_custom_field_delimiter, settings->format_custom_row_after_delimiter);
    layout->end = str_copy(shared, str_of(settings->format_custom_result_after_delimiter));
    layout->has_given_delimiters = true;
}

bool text_has_given_delimiters(const Format *format)
{
    return format->write == rows_write && ((const TextFormat *)format->data)->lay_out == lay_out_custom;
}

static void add_figure(const Foot *foot, const Placeholder *place)
{
    const Progress *progress = &foot->context->query->progress;
    if (str_is(place->name, "time")) {
        buffer_add_text(foot->out, foot_elapsed(foot));
        return;
    }
    u64 count = str_is(place->name, "rows")         ? foot->rows
                : str_is(place->name, "rows_read")  ? progress->read_rows
                : str_is(place->name, "bytes_read") ? progress->read_bytes
                                                    : foot_rows_before_limit(foot);
    buffer_printf(foot->out, "%lu", count);
}

/* All of the result's template that follows ${data}, which comes first in it. */
static void write_template_foot(const Foot *foot)
{
    const Template *result = foot->layout->data;
    for (const Placeholder *place = result->places.items + 1; place < result->places.items + result->places.count;
         place++) {
        buffer_add_str(foot->out, place->before);
        const Str *row = str_is(place->name, "totals") ? foot->totals
                         : str_is(place->name, "min")  ? foot->least
                                                       : foot->greatest;
        if (!str_is_one_of(place->name, "totals min max"))
            add_figure(foot, place);
        else if (row)
            foot_add_row(foot, row, 0);
    }
    buffer_add_str(foot->out, result->after);
}

static bool is_part_of_result(Str name)
{
    static const char *const parts[] = { "data", "totals",    "min",       "max", "rows", "rows_before_limit",
                                         "time", "rows_read", "bytes_read" };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (str_is(name, parts[i]))
            return true;
    }
    return false;
}

void lay_out_template(RowLayout *layout)
{
    Context *context = layout->context;
    Template row = template_of_row(context);
    layout->slots.count = 0;
    FOR_EACH (place, row.places)
        LIST_ADD(context->shared, &layout->slots,
                 (Slot){ place->before, template_column(place, layout->fields), place->style });
    layout->after_row = row.after;
    layout->between_rows = str_copy(context->shared, str_of(context->settings->format_template_rows_between_delimiter));

    u32 data;
    Template result = template_of_result(context, &data);
    if (data)
        fail(INVALID_TEMPLATE_FORMAT, "${data} must be the first placeholder in the template of the result");
    FOR_EACH (place, result.places) {
        if (!is_part_of_result(place->name))
            fail(SYNTAX_ERROR, "The template of the result cannot hold ${%s}", place->name.data);
    }
    buffer_add_str(&layout->head, result.places.items[0].before);
    layout->data = arena_copy(context->shared, &result, sizeof result);
    layout->write_foot = write_template_foot;
}
