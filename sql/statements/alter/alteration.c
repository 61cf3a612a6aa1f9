#include "sql/statements/alter/alteration.h"

#include "sql/engines/merge_tree/expiry.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/statements/alter/conform.h"
#include "sql/statements/alter/derived.h"
#include "sql/statements/alter/redefine.h"
#include "sql/statements/alter/rows.h"
#include "sql/statements/materialized.h"

static void add_step(Context *context, Alteration *alteration, const AlterCommand *command)
{
    const Table *before = alteration->last;
    /* The parts stay sorted only if each new column of the key still has one value in all their rows. */
    if (command->kind == ALTER_MODIFY_ORDER_BY && alteration->changes_rows)
        fail(BAD_ARGUMENTS, "In one ALTER, MODIFY ORDER BY must come before the commands that change rows");
    if (command->kind < FIRST_ROW_COMMAND)
        alteration->last = alter_definition(context, alteration->first, before, command);
    alteration->changes_rows |= command->kind >= FIRST_ROW_COMMAND;
    alteration->rewrites_columns |= alteration->last != before && conform_rewrites(before, alteration->last);
    LIST_ADD(context->arena, &alteration->steps, (AlterStep){ command, alteration->last });
}

Alteration alteration_plan(Context *context, const Table *table, AlterCommands commands)
{
    static const AlterCommand materialize_ttl = { ALTER_MATERIALIZE_TTL };
    Alteration alteration = { table, table };
    bool has_new_ttl = false;
    bool renames = false;
    bool changes_columns = false;
    FOR_EACH (command, commands) {
        add_step(context, &alteration, command);
        has_new_ttl |= command->ttl.count || command->column.ttl;
        renames |= command->kind == ALTER_RENAME_COLUMN;
        changes_columns |= command->kind <= ALTER_RENAME_COLUMN;
    }
    if (changes_columns)
        views_check_alteration(context, table, alteration.last, renames);
    if (has_new_ttl && context->settings->materialize_ttl_after_modify &&
        expiry_signature(context->arena, alteration.last))
        add_step(context, &alteration, &materialize_ttl);
    return alteration;
}

static void take_step(Context *context, const Table *before, const AlterStep *step, CatalogParts parts)
{
    Str partition = partition_named(context, before, step->command->partition);
    CatalogParts chosen = { 0 };
    Positions places = { 0 };
    for (u32 i = 0; i < parts.count; i++) {
        if (!parts.items[i].rows || (partition.size && !str_equal(parts.items[i].partition, partition)))
            continue;
        LIST_ADD(context->shared, &chosen, parts.items[i]);
        LIST_ADD(context->arena, &places, i);
        /* Any id will do, to show which ones this step changes. */
        chosen.items[chosen.count - 1].id = UINT64_MAX;
    }
    const Table *table = table_with_parts(context, before, chosen);
    CatalogParts results = step->command->kind >= FIRST_ROW_COMMAND ? alter_rows(context, table, step->command)
                                                                    : conform_parts(context, table, step->table);
    if (step->command->kind < ALTER_CLEAR_INDEX)
        derive_changed_parts(context, step->table, results);
    for (u32 i = 0; i < results.count; i++) {
        const CatalogPart *result = &results.items[i];
        CatalogPart *part = &parts.items[places.items[i]];
        if (result->id)
            continue;
        part->id = 0;
        part->rows = result->rows;
        part->pieces = result->pieces;
        part->summary = result->summary;
    }
}

CatalogParts alteration_apply(Context *context, const Alteration *alteration, CatalogParts parts, bool changes_rows)
{
    parts = (CatalogParts){ arena_copy(context->shared, parts.items, parts.count * sizeof(CatalogPart)), parts.count };
    const Table *table = alteration->first;
    FOR_EACH (step, alteration->steps) {
        if (changes_rows || step->command->kind < FIRST_ROW_COMMAND)
            take_step(context, table, step, parts);
        table = step->table;
    }
    return parts;
}

void alteration_redefine(const Alteration *alteration, Change *change)
{
    const CatalogTable *first = &alteration->first->stored;
    const CatalogTable *last = &alteration->last->stored;
    change_add_about(change, CHANGE_EXPECT_SCHEMA, first, first->schema_version);
    if (last != first)
        change_add(change, (Operation){ CHANGE_ALTER_TABLE, .table = last->id, .definition = last->definition,
                                        .source = last->source });
}
