#include "sql/statements/insert_structure.h"

#include "sql/engines/defaulted.h"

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

/* The table takes the values that the DEFAULTs saw, since a second rand() would differ. */
static void select_computed(Context *context, Select *select, const Table *table, Positions computed, Positions *filled)
{
    Nodes columns = { 0 };
    LIST_ADD(context->shared, &columns, select->columns.items[0]);
    FOR_EACH (position, computed) {
        LIST_ADD(context->shared, &columns, node_word(context->shared, table->declared.items[*position].name));
        LIST_ADD(context->arena, filled, *position);
    }
    select->columns = columns;
}

const Select *insert_lend_structure(Context *context, const Select *select, const Table *table, Positions *filled)
{
    Arena *shared = context->shared;
    if (!context->settings->use_structure_from_insertion_table_in_table_functions || !takes_all_of_a_file(select))
        return select;
    Nodes given = select->from->function->arguments;
    u32 count = MAX(given.count, STRUCTURE_ARGUMENT + 1);
    const Node **arguments = ARENA_ARRAY(shared, const Node *, count);
    for (u32 i = 0; i < count; i++)
        arguments[i] = i < given.count ? given.items[i] : node_string(shared, str_copy(shared, STR("auto")));
    Positions computed;
    arguments[STRUCTURE_ARGUMENT] = node_string(shared, structure_of_columns(context, table, *filled, &computed));

    TableSource *source = arena_copy(shared, select->from, sizeof *source);
    source->function = node_call(shared, STR("file"), arguments, count);
    Select *lent = arena_copy(shared, select, sizeof *lent);
    lent->from = source;
    select_computed(context, lent, table, computed, filled);
    return lent;
}
