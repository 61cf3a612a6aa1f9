#include "sql/statements/insert_structure.h"

#define STRUCTURE_ARGUMENT 2

static bool takes_all_of_a_file(const Select *select)
{
    const Node *call = select->from ? select->from->function : NULL;
    if (!call || !node_is_call(call, "file") || !call->arguments.count || select->joins.count ||
        select->columns.count != 1)
        return false;
    const Node *column = select->columns.items[0];
    const Node *structure =
        call->arguments.count > STRUCTURE_ARGUMENT ? call->arguments.items[STRUCTURE_ARGUMENT] : NULL;
    return column->kind == NODE_MATCHER && !column->name.size && !column->transformers.count &&
           (!structure || (node_is_literal(structure, LITERAL_STRING) && str_is(structure->literal.string, "auto")));
}

static Str structure_of(Context *context, const Table *table, Positions filled)
{
    Buffer text = { context->shared };
    FOR_EACH (position, filled) {
        const Field *field = &table->declared.items[*position];
        /* A value that the file leaves out is then NULL, for which the INSERT takes the DEFAULT. */
        bool has_default =
            table_default_kind(table, *position) != DEFAULT_NONE && context->settings->insert_null_as_default;
        const Type *type =
            has_default && type_can_be_nullable(field->type) ? type_nullable(context->arena, field->type) : field->type;
        buffer_add_text(&text, text.size ? ", " : "");
        buffer_add_quoted(&text, field->name, '`');
        buffer_printf(&text, " %s", type_name(context->arena, type));
    }
    return buffer_finish(&text);
}

const Select *insert_lend_structure(Context *context, const Select *select, const Table *table, Positions filled)
{
    Arena *shared = context->shared;
    if (!context->settings->use_structure_from_insertion_table_in_table_functions || !takes_all_of_a_file(select))
        return select;
    Nodes given = select->from->function->arguments;
    u32 count = MAX(given.count, STRUCTURE_ARGUMENT + 1);
    const Node **arguments = ARENA_ARRAY(shared, const Node *, count);
    for (u32 i = 0; i < count; i++)
        arguments[i] = i < given.count ? given.items[i] : node_string(shared, str_copy(shared, STR("auto")));
    arguments[STRUCTURE_ARGUMENT] = node_string(shared, structure_of(context, table, filled));

    TableSource *source = arena_copy(shared, select->from, sizeof *source);
    source->function = node_call(shared, STR("file"), arguments, count);
    Select *lent = arena_copy(shared, select, sizeof *lent);
    lent->from = source;
    return lent;
}
