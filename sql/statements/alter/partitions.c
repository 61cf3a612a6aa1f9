#include "sql/statements/alter/partitions.h"

#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/commit.h"
#include "sql/engines/lookup.h"
#include "sql/engines/merge_tree/part_jobs.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/merge_tree/summary.h"
#include "sql/engines/mutation_wait.h"
#include "sql/engines/replicated/request.h"
#include "sql/engines/tiers/move.h"
#include "sql/engines/tiers/placement.h"
#include "sql/host.h"
#include "sql/statements/alter/conform.h"

typedef struct {
    Context *context;
    Change change;
    const Table *table;
    const AlterCommand *command;
    Str partition; /* empty for all */
    Str part;      /* empty unless one is named */
    u32 conflicts; /* of the earlier tries, the first of which awaited the mutations that came before */
} PartitionWork;

/* With its parts. Unless they are only to be dropped, they must have had the mutations that were asked for. */
static const Table *load(Context *context, const Table *table, bool awaits_mutations)
{
    if (!engine_is_merge_tree(table->engine))
        fail(NOT_IMPLEMENTED, "`%s` is a %s table, and has no partitions", table->stored.name.data,
             engine_name(table->engine));
    if (awaits_mutations)
        mutations_await_pending(context, table);
    const Table *loaded = table_reload(context, table->stored.id, true);
    if (!loaded)
        fail(UNKNOWN_TABLE, "The table `%s` has just been dropped", table->stored.name.data);
    return loaded;
}

static const Table *other_table(const PartitionWork *work)
{
    Context *context = work->context;
    Privilege needed = work->command->kind == ALTER_MOVE_PARTITION ? PRIVILEGE_INSERT : PRIVILEGE_SELECT;
    const Table *named = lookup_for(context, needed, work->command->table, WITHOUT_PARTS);
    const Table *other = lookup_storage_for(context, needed, named, WITHOUT_PARTS);
    replica_catch_up(context, &other->stored, CATCH_UP_ROWS, work->partition);
    return load(context, other, !work->conflicts);
}

/* A copy of the table that holds only the parts that the command names. */
static const Table *named_parts(const PartitionWork *work, const Table *table)
{
    Context *context = work->context;
    CatalogParts parts = { 0 };
    FOR_EACH (part, table->stored.parts)
        if ((!work->partition.size || str_equal(part->partition, work->partition)) &&
            (!work->part.size || str_equal(catalog_part_name(context->arena, part), work->part)))
            LIST_ADD(context->shared, &parts, *part);
    return table_with_parts(context, table, parts);
}

/* Their rows can then be inserted again, whatever tokens brought them. */
static void remove_parts(PartitionWork *work, const Table *holder)
{
    const CatalogTable *stored = &holder->stored;
    FOR_EACH (part, stored->parts)
        change_remove_part(&work->change, stored, part);
    for (u32 first = 0; first < stored->parts.count; first += partition_length(&stored->parts, first))
        change_add(&work->change, (Operation){ CHANGE_FORGET_TOKENS, .table = stored->id,
                                               .part.partition = stored->parts.items[first].partition });
}

void partitions_add_parts(Context *context, Change *change, CatalogParts parts, const Table *to)
{
    FOR_EACH (source, parts) {
        CatalogPart part = *source;
        Summary summary = summary_of(&part);
        summary.schema_version = 0;
        part.summary = summary_encode(context->arena, &summary);
        part.level = 0;
        change_add_part(change, &to->stored, &part);
    }
}

static void check_same_key(const char *role, const TableKey *from, const TableKey *to)
{
    if (!str_equal(from->text, to->text))
        fail(BAD_ARGUMENTS, "The tables have different %s keys: (%.*s) and (%.*s)", role, STR_ARG(from->text),
             STR_ARG(to->text));
}

/* `to`, with the ids by which the parts of `from` know its columns. */
static const Table *as_stored_by(Context *context, const Table *from, const Table *to, bool *can_share)
{
    if (from->fields.count != to->fields.count)
        fail(INCOMPATIBLE_COLUMNS, "The tables store %u and %u columns", from->fields.count, to->fields.count);
    Table *reader = (Table *)table_with_parts(context, to, from->stored.parts);
    reader->columns = arena_copy(context->shared, to->columns, to->declared.count * sizeof(TableColumn));
    FOR_EACH (field, to->fields) {
        u32 other = table_find_column(from, field->name);
        if (other >= from->fields.count || !type_equal(from->fields.items[other].type, field->type))
            fail(INCOMPATIBLE_COLUMNS, "The table `%s` stores no column `%s` of type %s", from->stored.name.data,
                 field->name.data, type_name(context->arena, field->type));
        TableColumn *column = &reader->columns[field->id];
        const TableColumn *own = &from->columns[other];
        *can_share &= column->id == own->id && (!own->missing.size || str_equal(column->missing, own->missing));
        column->id = own->id;
        column->missing = own->missing;
    }
    check_same_key("sorting", &from->sorting_key, &to->sorting_key);
    check_same_key("primary", &from->primary_key, &to->primary_key);
    check_same_key("partition", &from->partition_key, &to->partition_key);
    return reader;
}

void partitions_clone(Context *context, Change *change, const Table *from, const Table *to)
{
    if (!engine_is_merge_tree(from->engine) || !engine_is_merge_tree(to->engine))
        fail(SUPPORT_IS_DISABLED, "Only a table of the MergeTree family can be cloned");
    bool can_share = !from->stored.transient || to->stored.transient;
    FOR_EACH (part, from->stored.parts)
        FOR_EACH (piece, part->pieces)
            can_share &= !piece->is_remote || storage_policy_has(placement_policy(to), piece->disk);
    const Table *reader = as_stored_by(context, from, to, &can_share);
    CatalogParts sources = from->stored.parts;
    CatalogParts parts = { arena_copy(context->shared, sources.items, sources.count * sizeof(CatalogPart)),
                           sources.count };
    PartJobs jobs = { 0 };
    for (u32 i = 0; !can_share && i < parts.count; i++)
        LIST_ADD(context->arena, &jobs,
                 (PartJob){ part_job_merge, reader, &sources.items[i], 1, .result = &parts.items[i] });
    part_jobs_run(context, to, jobs);
    partitions_add_parts(context, change, parts, to);
}

static void drop_or_detach(PartitionWork *work)
{
    const Table *named = named_parts(work, work->table);
    if (work->part.size && !named->stored.parts.count)
        fail(NO_SUCH_DATA_PART, "The table has no part %s", work->part.data);
    remove_parts(work, named);
    if (work->command->kind != ALTER_DETACH_PARTITION || !named->stored.parts.count)
        return;
    change_add(&work->change,
               (Operation){ CHANGE_CREATE_SHELF, .table = named->stored.id, .definition = named->stored.definition });
    FOR_EACH (part, named->stored.parts)
        change_put_part(&work->change, &(CatalogTable){ NEW_TABLE }, part);
}

/* A shelf keeps the definition that its parts were detached under. */
static void take_from_shelves(PartitionWork *work)
{
    Context *context = work->context;
    bool attaches = work->command->kind == ALTER_ATTACH_PARTITION;
    if (!attaches && !context->settings->allow_drop_detached)
        fail(SUPPORT_IS_DISABLED, "DROP DETACHED needs the setting allow_drop_detached = 1");
    CatalogTables shelves =
        catalog_list_shelves(context->host->catalog(context), context->shared, work->table->stored.id);
    u32 count = 0;
    FOR_EACH (shelf, shelves) {
        const Table *named = named_parts(work, table_resolve(context, shelf));
        count += named->stored.parts.count;
        remove_parts(work, named);
        if (attaches && named->stored.parts.count)
            partitions_add_parts(context, &work->change, conform_parts(context, named, work->table), work->table);
    }
    if (work->part.size && !count)
        fail(BAD_DATA_PART_NAME, "The table has no detached part %s", work->part.data);
}

static void copy_from(PartitionWork *work)
{
    const Table *source = named_parts(work, other_table(work));
    bool replaces = work->command->kind == ALTER_REPLACE_PARTITION;
    if (replaces)
        remove_parts(work, named_parts(work, work->table));
    partitions_clone(work->context, &work->change, source, work->table);
    if (replaces && !source->stored.parts.count && !work->context->settings->allow_replace_partition_from_empty_source)
        fail(BAD_ARGUMENTS, "The table `%s` has no rows in that partition. To empty it, use DROP PARTITION",
             source->stored.name.data);
}

static void move_to(PartitionWork *work)
{
    const Table *named = named_parts(work, work->table);
    const Table *target = other_table(work);
    if (target->stored.id == named->stored.id)
        return;
    remove_parts(work, named);
    partitions_clone(work->context, &work->change, named, target);
}

static void move_to_disk(PartitionWork *work)
{
    const Table *named = named_parts(work, work->table);
    const StoragePolicy *policy = placement_policy(named);
    Destination destination = work->command->destination;
    Str disk = placement_find(policy, destination);
    if (!disk.data && destination.if_exists)
        return;
    if (!disk.data)
        fail(UNKNOWN_DISK, "The storage policy `%.*s` has no such place as `%s`", STR_ARG(policy->name),
             destination.name.data);
    if (!named->stored.parts.count)
        fail(NO_SUCH_DATA_PART, "The table has no such part or partition to move");
    FOR_EACH (part, named->stored.parts)
        if (!placement_is_on(part, disk) || (policy->volumes.count > 1 && !str_equal(part_home(part), disk)))
            move_part(work->context, &work->change, named, part, disk);
}

static void take_command(PartitionWork *work, const AlterCommand *command)
{
    Context *context = work->context;
    work->command = command;
    work->partition = partition_named(context, work->table, command->partition);
    bool names_part = command->partition.kind == PARTITION_ONE_PART;
    work->part = names_part
                     ? str_copy(context->arena, vector_str(analyze_constant(context, command->partition.value), 0))
                     : STR("");
    if (command->kind == ALTER_DROP_PARTITION || command->kind == ALTER_DETACH_PARTITION)
        drop_or_detach(work);
    else if (command->destination.kind)
        move_to_disk(work);
    else if (command->kind == ALTER_MOVE_PARTITION)
        move_to(work);
    else if (command->table.name.size)
        copy_from(work);
    else
        take_from_shelves(work);
}

typedef struct {
    Str partition;
    Str part;
} Named;

static bool overlap(Named a, Named b)
{
    bool same_partition = !a.partition.size || !b.partition.size || str_equal(a.partition, b.partition);
    return same_partition && (!a.part.size || !b.part.size || str_equal(a.part, b.part));
}

bool partitions_try_alter(Context *context, const Table *table, AlterCommands commands, u32 conflicts)
{
    bool only_drops = true;
    bool only_moves = true;
    FOR_EACH (command, commands) {
        only_drops &= command->kind == ALTER_DROP_PARTITION;
        only_moves &= command->destination.kind != DESTINATION_NONE;
        if (table->stored.is_replicated)
            replica_catch_up(context, &table->stored, CATCH_UP_ROWS,
                             partition_named(context, table, command->partition));
    }
    /* A merge that overtook a move would waste the uploads. A drop must not wait out a long mutation, nor a replica
     * hold up one that it has to catch up with. */
    if (only_moves || (conflicts >= 2 && !only_drops && !table->stored.is_replicated))
        context->host->claim(context, (Claim){ table->stored.id, UINT64_MAX });
    /* A pending mutation applies on whichever disk the parts are. */
    bool awaits_mutations = !only_drops && !only_moves && !conflicts;
    PartitionWork work = { context, commit_begin(context), load(context, table, awaits_mutations),
                           .conflicts = conflicts };
    change_add_about(&work.change, CHANGE_EXPECT_SCHEMA, &work.table->stored, work.table->stored.schema_version);
    LIST(Named) earlier = { 0 };
    FOR_EACH (command, commands) {
        take_command(&work, command);
        Named named = { work.partition, work.part };
        FOR_EACH (other, earlier)
            if (overlap(*other, named))
                fail(NOT_IMPLEMENTED, "One ALTER cannot have two commands on the same partition");
        LIST_ADD(context->arena, &earlier, named);
    }
    return commit_try(context, &work.change);
}
