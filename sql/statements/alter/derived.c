#include "sql/statements/alter/derived.h"

#include "sql/engines/derived/projection.h"
#include "sql/engines/derived/skip_index.h"
#include "sql/engines/merge_tree/part_jobs.h"

static CatalogPart derive(Context *context, PartMaker *maker, const PartJob *job)
{
    CatalogPart record = *job->sources;
    part_maker_derive(maker, &record);
    context->query->progress.read_rows += record.rows;
    return record;
}

void derive_changed_parts(Context *context, const Table *table, CatalogParts parts)
{
    PartJobs jobs = { 0 };
    FOR_EACH (part, parts) {
        if (part->id || !part->rows || derived_are_complete(table, part))
            continue;
        LIST_ADD(context->arena, &jobs, (PartJob){ derive, table, part, 1, .result = part });
        context->query->progress.total_rows_to_read += part->rows;
    }
    part_jobs_run(context, table, jobs);
}

/* Leaves `only` with just the one that the command names. NULL if there is none. */
static const Derived *single_out(Context *context, const Table *table, const AlterCommand *command, Table *only)
{
    bool is_index = command->kind == ALTER_CLEAR_INDEX || command->kind == ALTER_MATERIALIZE_INDEX;
    only->indexes.count = only->projections.count = 0;
    FOR_EACH (index, table->indexes) {
        if (is_index && str_equal((*index)->derived.name, command->name)) {
            only->indexes.items = index;
            only->indexes.count = 1;
            return &(*index)->derived;
        }
    }
    FOR_EACH (projection, table->projections) {
        if (!is_index && str_equal((*projection)->derived.name, command->name)) {
            only->projections.items = projection;
            only->projections.count = 1;
            return &(*projection)->derived;
        }
    }
    if (!command->optional)
        fail(is_index ? BAD_ARGUMENTS : NO_SUCH_PROJECTION_IN_TABLE, "The table has no %s `%s`",
             is_index ? "index" : "projection", command->name.data);
    return NULL;
}

CatalogParts alter_derived(Context *context, const Table *table, const AlterCommand *command)
{
    CatalogParts old = table->stored.parts;
    CatalogParts parts = { arena_copy(context->shared, old.items, old.count * sizeof(CatalogPart)), old.count };
    Table *only = arena_copy(context->shared, table, sizeof *table);
    const Derived *derived = single_out(context, table, command, only);
    bool clears = command->kind == ALTER_CLEAR_INDEX || command->kind == ALTER_CLEAR_PROJECTION;
    FOR_EACH (part, parts) {
        if (!derived || (derived_piece(part, derived) != NULL) != clears)
            continue;
        part->id = 0;
        derived_remove(context, part, derived);
    }
    if (!clears)
        derive_changed_parts(context, only, parts);
    return parts;
}
