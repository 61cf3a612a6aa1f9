#include "sql/statements/insert_structure.h"

#include "sql/engines/defaulted.h"
#include "sql/outside/web/stores.h"

#define STRUCTURE_ARGUMENT 2

static bool lacks_structure(Context *context, const Select *select, const Node *call)
{
    /* Here a name from WITH would be taken for a collection's. */
    if (store_is_called(call))
        return !select->with.count && !store_arguments(context, call, true, CALLED_BY_USER).structure.data;
    const Node *structure =
        call->arguments.count > STRUCTURE_ARGUMENT ? call->arguments.items[STRUCTURE_ARGUMENT] : NULL;
    return node_is_call(call, "file") &&
           (!structure || (node_is_literal(structure, LITERAL_STRING) && str_is(structure->literal.string, "auto")));
}

static bool takes_all_of_a_file(Context *context, const Select *select)
{
    const Node *call = select->from ? select->from->function : NULL;
    if (!call || !call->arguments.count || select->joins.count || select->columns.count != 1)
        return false;
    const Node *column = select->columns.items[0];
    return column->kind == NODE_MATCHER && !column->name.size && !column->transformers.count &&
           lacks_structure(context, select, call);
}

static const Node *with_structure(Arena *arena, const Node *call, const Node *structure)
{
    Nodes arguments = { 0 };
    FOR_EACH (argument, call->arguments)
        LIST_ADD(arena, &arguments, *argument);
    if (store_is_called(call)) {
        const Node *pair[] = { node_word(arena, STR("structure")), structure };
        LIST_ADD(arena, &arguments, node_call(arena, STR("equals"), pair, COUNT_OF(pair)));
    } else {
        while (arguments.count <= STRUCTURE_ARGUMENT)
            LIST_ADD(arena, &arguments, node_string(arena, str_copy(arena, STR("auto"))));
        arguments.items[STRUCTURE_ARGUMENT] = structure;
    }
    return node_call(arena, call->name, arguments.items, arguments.count);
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
    if (!context->settings->use_structure_from_insertion_table_in_table_functions ||
        !takes_all_of_a_file(context, select))
        return select;
    Positions computed;
    const Node *structure = node_string(shared, structure_of_columns(context, table, *filled, &computed));

    TableSource *source = arena_copy(shared, select->from, sizeof *source);
    source->function = with_structure(shared, source->function, structure);
    Select *lent = arena_copy(shared, select, sizeof *lent);
    lent->from = source;
    select_computed(context, lent, table, computed, filled);
    return lent;
}
