/* CHECK TABLE decodes everything that a query could read of each part, which checks every byte of that. */
#include "sql/statements/check.h"

#include "sql/analysis/analyze.h"
#include "sql/engines/derived/projection.h"
#include "sql/engines/derived/skip_index.h"
#include "sql/engines/merge_tree/columns.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/merge_tree/summary.h"
#include "sql/engines/replicated/request.h"
#include "sql/statements/authorize.h"
#include "sql/statements/kinds.h"

typedef struct {
    Context *context;
    Arena *arena;
    const Table *table;
    const CatalogPart *record;
} Check;

static void read_column(const Check *check, Part *part, PartColumn column, bool may_be_absent)
{
    Arena *scratch = arena_child(check->arena);
    for (u32 segment = 0; segment < part_segment_count(part); segment++) {
        context_check(check->context);
        arena_reset(scratch);
        if ((may_be_absent && !part_has_segment(part, column.id, segment)) || stored_is_dead(scratch, part, segment))
            continue;
        bool has_nulls;
        part_read(scratch, part, &column, segment, NULL, 0);
        part_bounds(scratch, part, &column, segment, &has_nulls);
    }
    arena_destroy(scratch);
}

static void read_table_part(const Check *check, const Table *table, Part *part)
{
    stored_index(check->arena, table, part, table->primary_key.exprs.count);
    FOR_EACH (field, table->fields)
        read_column(check, part, stored_column(table, field->id), table->columns[field->id].missing.size);
    read_column(check, part, stored_deletions(), true);
}

/* NULL if the part lacks it. */
static Part *open_derived(const Check *check, const Derived *derived)
{
    const PartPiece *piece = derived_piece(check->record, derived);
    return piece ? stored_open_piece(check->context, check->arena, check->record, piece) : NULL;
}

static void read_part(void *data)
{
    const Check *check = data;
    Part *part = stored_open(check->context, check->arena, check->record);
    if (part_rows(part) != check->record->rows || part_segment_count(part) != summary_of(check->record).segment_count)
        fail(CORRUPTED_DATA, "The part has %lu rows, and the catalog says %lu", part_rows(part), check->record->rows);
    read_table_part(check, check->table, part);
    FOR_EACH (index, check->table->indexes) {
        Part *entries = open_derived(check, &(*index)->derived);
        for (u32 i = 0; entries && i < (*index)->columns.count; i++)
            read_column(check, entries, (*index)->columns.items[i], false);
    }
    FOR_EACH (projection, check->table->projections) {
        Part *rows = open_derived(check, &(*projection)->derived);
        if (rows)
            read_table_part(check, (*projection)->storage, rows);
    }
}

void check_part(Context *context, const Table *table, const CatalogPart *record)
{
    Check check = { context, arena_child(context->arena), table, record };
    read_part(&check);
    arena_destroy(check.arena);
}

/* Empty if it is sound. */
static Str find_damage(Context *context, const Table *table, const CatalogPart *record)
{
    Check check = { context, arena_child(context->arena), table, record };
    Error error;
    bool is_sound = guard(read_part, &check, &error);
    arena_destroy(check.arena);
    context_check(context);
    if (!is_sound && error.code == MEMORY_LIMIT_EXCEEDED)
        fail_with(&error);
    if (!is_sound)
        replica_suspect(context, &error);
    return is_sound ? STR("") : str_copy(context->arena, str_of(error.message));
}

void run_check(Context *context, const Statement *statement)
{
    const Table *table = lookup_storage(context, lookup_table(context, statement->target, WITH_PARTS), WITH_PARTS);
    authorize_on_rows(context, statement, table_name(table));
    if (!engine_has_parts(table->engine) || table->engine == ENGINE_MEMORY)
        fail(NOT_IMPLEMENTED, "CHECK TABLE does not apply to the engine %s", engine_name(table->engine));
    PartitionName wanted = statement->optimize.partition;
    Str partition = partition_named(context, table, wanted);
    /* A part that is open has had its footer read already. */
    part_cache_clear();
    Listing rows = listing_start(context, "part_path String, is_passed UInt8, message String");
    bool are_sound = true;
    FOR_EACH (part, table->stored.parts) {
        Str name = catalog_part_name(context->arena, part);
        if (wanted.kind == PARTITION_ONE_PART ? !str_equal(name, wanted.value->literal.string)
                                              : partition.size && !str_equal(partition, part->partition))
            continue;
        Str damage = find_damage(context, table, part);
        are_sound &= !damage.size;
        listing_add_str(&rows, name);
        listing_add_integer(&rows, !damage.size);
        listing_add_str(&rows, damage);
    }
    if (wanted.kind == PARTITION_ONE_PART && !rows.columns->rows)
        fail(NO_SUCH_DATA_PART, "The table has no part %s", wanted.value->literal.string.data);
    if (context->settings->check_query_single_value_result) {
        rows = listing_start(context, "result UInt8");
        listing_add_integer(&rows, are_sound);
    }
    answer_with_listing(context, &rows);
}
