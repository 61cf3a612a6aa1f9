/* The layouts of delimited lines and of SQL. */
#include "sql/formats/write/layouts.h"

static void add_leaves(Arena *arena, Fields *leaves, Field field)
{
    /* An empty tuple still has a field, with nothing in it. */
    if (field.type->id != TYPE_TUPLE || !field.type->child_count) {
        LIST_ADD(arena, leaves, field);
        return;
    }
    for (u32 i = 0; i < field.type->child_count; i++) {
        Str part = field.type->child_names ? field.type->child_names[i] : str_format(arena, "%u", i + 1);
        Str name = str_format(arena, "%.*s.%.*s", STR_ARG(field.name), STR_ARG(part));
        add_leaves(arena, leaves, (Field){ field.id, name, field.type->children[i] });
    }
}

Fields csv_flatten_fields(Arena *arena, Fields fields)
{
    Fields leaves = { 0 };
    for (u32 i = 0; i < fields.count; i++)
        add_leaves(arena, &leaves, (Field){ i, fields.items[i].name, fields.items[i].type });
    return leaves;
}

static void write_table_foot(const Foot *foot)
{
    if (foot->totals) {
        buffer_add_byte(foot->out, '\n');
        foot_add_row(foot, foot->totals, 0);
    }
    if (foot->least) {
        buffer_add_byte(foot->out, '\n');
        foot_add_row(foot, foot->least, 0);
        foot_add_row(foot, foot->greatest, 0);
    }
}

void lay_out_tab_separated(RowLayout *layout)
{
    bool crlf = layout->context->settings->output_format_tsv_crlf_end_of_line;
    layout_table(layout, layout->fields, "", "\t", crlf ? "\r\n" : "\n");
    layout->write_foot = write_table_foot;
}

void lay_out_csv(RowLayout *layout)
{
    Arena *arena = layout->context->arena;
    const Settings *settings = layout->context->settings;
    bool names_leaves = settings->output_format_csv_serialize_tuple_into_separate_columns &&
                        settings->output_format_csv_header_serialize_tuple_into_separate_columns;
    layout_table(layout, names_leaves ? csv_flatten_fields(arena, layout->fields) : layout->fields, "",
                 str_format(arena, "%c", text_csv_delimiter(settings)).data,
                 settings->output_format_csv_crlf_end_of_line ? "\r\n" : "\n");
    layout->write_foot = write_table_foot;
}

void lay_out_values(RowLayout *layout)
{
    layout_separate(layout, "(", ",", ")");
    layout->between_rows = STR(",");
}

void lay_out_tskv(RowLayout *layout)
{
    FOR_EACH (slot, layout->slots) {
        Buffer key = { layout->context->shared };
        buffer_add_text(&key, slot->column ? "\t" : "");
        const char *name = layout_quote(layout->context, TEXT_ESCAPED, layout->fields.items[slot->column].name);
        for (; *name; name++) {
            buffer_add_text(&key, *name == '=' ? "\\" : "");
            buffer_add_byte(&key, *name);
        }
        buffer_add_byte(&key, '=');
        slot->before = buffer_finish(&key);
    }
    layout->after_row = STR("\n");
}

void lay_out_markdown(RowLayout *layout)
{
    Context *context = layout->context;
    layout_separate(layout, "| ", " | ", " |\n");
    FOR_EACH (field, layout->fields)
        buffer_printf(&layout->head, "| %s ", layout_quote(context, TEXT_ESCAPED, field->name));
    buffer_add_text(&layout->head, "|\n");
    FOR_EACH (field, layout->fields)
        buffer_add_text(&layout->head, text_is_right_aligned(field->type) ? "|-:" : "|:-");
    buffer_add_text(&layout->head, "|\n");
    FOR_EACH (slot, layout->slots)
        slot->style =
            context->settings->output_format_markdown_escape_special_characters ? TEXT_MARKDOWN : TEXT_ESCAPED;
}

typedef struct {
    Str text; /* up to the first row */
    u64 most_rows;
} InsertHead;

static void write_insert_lead(const RowLayout *layout, Buffer *out, u64 number)
{
    const InsertHead *head = layout->data;
    bool starts_statement = number % head->most_rows == 0;
    buffer_add_text(out, !number ? "" : starts_statement ? ";\n" : ", ");
    if (starts_statement)
        buffer_add_str(out, head->text);
}

void lay_out_sql_insert(RowLayout *layout)
{
    const Settings *settings = layout->context->settings;
    Buffer text = { layout->context->shared };
    buffer_printf(&text, "%s INTO %s", settings->output_format_sql_insert_use_replace ? "REPLACE" : "INSERT",
                  settings->output_format_sql_insert_table_name);
    for (u32 i = 0; i < layout->fields.count && settings->output_format_sql_insert_include_column_names; i++) {
        buffer_add_text(&text, i ? ", " : " (");
        if (settings->output_format_sql_insert_quote_names)
            buffer_add_quoted(&text, layout->fields.items[i].name, '`');
        else
            buffer_add_str(&text, layout->fields.items[i].name);
        buffer_add_text(&text, i + 1 == layout->fields.count ? ")" : "");
    }
    buffer_add_text(&text, " VALUES ");
    layout_separate(layout, "(", ", ", ")");
    layout->data = ARENA_NEW(text.arena, InsertHead, buffer_finish(&text),
                             MAX(settings->output_format_sql_insert_max_batch_size, 1));
    layout->write_lead = write_insert_lead;
    layout->end = STR(";\n");
}

void lay_out_raw_blob(RowLayout *layout)
{
    layout_separate(layout, "", "", "");
}
