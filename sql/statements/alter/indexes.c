/* ADD and DROP of skip indexes and projections. Neither touches a part. */
#include "sql/statements/alter/redefine.h"

static Names index_names(const Redefinition *change)
{
    Names names = { 0 };
    FOR_EACH (index, change->definition->create.indexes)
        LIST_ADD(change->context->arena, &names, index->name);
    return names;
}

static Names projection_names(const Redefinition *change)
{
    Names names = { 0 };
    FOR_EACH (projection, change->definition->create.projections)
        LIST_ADD(change->context->arena, &names, projection->name);
    return names;
}

/* Their count if it is not among them. */
static u32 place_of(Names names, Str name)
{
    u32 place = 0;
    while (place < names.count && !str_equal(names.items[place], name))
        place++;
    return place;
}

/* False if the name is taken, and the command says IF NOT EXISTS. */
static bool find_new_place(const AlterCommand *command, Names names, Str name, ErrorCode taken, u32 *place)
{
    bool is_new = place_of(names, name) == names.count;
    if (!is_new && !command->optional)
        fail(taken, "The table has one named `%s` already", name.data);
    *place = command->after.size ? place_of(names, command->after) + 1 : command->first ? 0 : names.count;
    if (is_new && *place > names.count)
        fail(BAD_ARGUMENTS, "There is no `%s` to put `%s` after", command->after.data, name.data);
    return is_new;
}

void redefine_add_index(Redefinition *change)
{
    IndexDefinition index = change->command->index;
    u32 place;
    if (find_new_place(change->command, index_names(change), index.name, ILLEGAL_COLUMN, &place))
        INSERT_ELEMENT(change->context->shared, &change->definition->create.indexes, place, index);
}

void redefine_add_projection(Redefinition *change)
{
    ProjectionDefinition projection = change->command->projection;
    u32 place;
    if (find_new_place(change->command, projection_names(change), projection.name, ILLEGAL_PROJECTION, &place))
        INSERT_ELEMENT(change->context->shared, &change->definition->create.projections, place, projection);
}

void redefine_drop_index(Redefinition *change)
{
    Create *create = &change->definition->create;
    u32 place = place_of(index_names(change), change->command->name);
    if (place < create->indexes.count)
        REMOVE_ELEMENT(&create->indexes, &create->indexes.items[place]);
    else if (!change->command->optional)
        fail(BAD_ARGUMENTS, "The table has no index `%s`", change->command->name.data);
}

void redefine_drop_projection(Redefinition *change)
{
    Create *create = &change->definition->create;
    u32 place = place_of(projection_names(change), change->command->name);
    if (place < create->projections.count)
        REMOVE_ELEMENT(&create->projections, &create->projections.items[place]);
    else if (!change->command->optional)
        fail(NO_SUCH_PROJECTION_IN_TABLE, "The table has no projection `%s`", change->command->name.data);
}
