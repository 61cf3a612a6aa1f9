#include "sql/statements/sent_data.h"

#include <ctype.h>

#include "sql/formats/binary/packets.h"

static bool is_blank(Str text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!isspace((u8)text.data[i]) && text.data[i] != ';')
            return false;
    }
    return true;
}

static void add_escaped(Buffer *out, char separator, Str text)
{
    size_t start = out->size;
    buffer_add_quoted(out, text, '\'');
    out->data[start] = separator;
    out->size--;
}

/* With these, clickhouse-client fills in the fields that a row of its input leaves out. */
static Str describe_columns(Arena *arena, const Table *table)
{
    Buffer text = { arena };
    buffer_printf(&text, "columns format version: 1\n%u columns:\n", table->order.count);
    FOR_EACH (position, table->order) {
        const Field *field = &table->declared.items[*position];
        const TableColumn *column = &table->columns[*position];
        buffer_add_quoted(&text, field->name, '`');
        add_escaped(&text, ' ', str_of(type_name(arena, field->type)));
        if (column->definition->default_value) {
            add_escaped(&text, '\t', table_column_default_kind(column));
            add_escaped(&text, '\t', table_column_default_text(arena, column));
        }
        buffer_add_byte(&text, '\n');
    }
    return buffer_finish(&text);
}

SentData sent_data(Context *context, const Insert *insert, const Table *table)
{
    Query *query = context->query;
    Str head = str_slice(query->text, insert->data_start, query->text.size - insert->data_start);
    if (!query->native.uses_packets || !is_blank(head))
        return (SentData){ format_find(context, insert->format),
                           ARENA_NEW(context->shared, Input, .head = head, .streams = query->has_input) };
    if (table)
        packets_write_table_columns(context, describe_columns(context->arena, table));
    query->has_input = true;
    return (SentData){ &packets_format, ARENA_NEW(context->shared, Input, .streams = true) };
}
