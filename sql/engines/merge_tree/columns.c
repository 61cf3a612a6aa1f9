#include "sql/engines/merge_tree/columns.h"

#include "runtime/column/selection.h"
#include "sql/engines/merge_tree/damage.h"
#include "sql/engines/tiers/remote_piece.h"
#include "sql/exec/mask.h"
#include "sql/host.h"
#include "storage/catalog/folder.h"

/* No table's column has this id. */
#define DELETIONS_ID 0

Part *stored_open_piece(Context *context, Arena *arena, const CatalogPart *part, const PartPiece *piece)
{
    damage_check_row(part);
    const char *title = damage_title(arena, part);
    if (piece->is_remote)
        return remote_piece_open(context, arena, piece, title);
    if (piece->file.transaction)
        return part_open_titled(arena, folder_part_path(arena, context->host->data_folder, piece->file), title);
    return part_open_bytes(arena, piece->contents, title);
}

Part *stored_open(Context *context, Arena *arena, const CatalogPart *part)
{
    LIST(Part *) layers = { 0 };
    FOR_EACH (piece, part->pieces)
        if (piece->label == ROWS_LABEL)
            LIST_ADD(arena, &layers, stored_open_piece(context, arena, part, piece));
    if (!layers.count)
        fail(CORRUPTED_DATA, "The catalog lists no rows for the part %s", catalog_part_name(arena, part).data);
    return part_with_patches(arena, layers.items, layers.count);
}

PartColumn stored_column(const Table *table, u32 position)
{
    const Field *field = &table->fields.items[position];
    return (PartColumn){ table->columns[position].id, field->type, field->name, table->columns[position].codec };
}

PartColumn *stored_columns(Arena *arena, const Table *table)
{
    PartColumn *columns = ARENA_ARRAY(arena, PartColumn, table->fields.count);
    for (u32 i = 0; i < table->fields.count; i++)
        columns[i] = stored_column(table, i);
    return columns;
}

PartColumn stored_deletions(void)
{
    return (PartColumn){ DELETIONS_ID, type_of(TYPE_UINT8), STR("<deleted rows>") };
}

Block stored_index(Arena *arena, const Table *table, Part *part, u32 count)
{
    if (count == 0)
        return (Block){ part_granule_count(part) + 1 };
    return part_index(arena, part, exprs_types(arena, table->primary_key.exprs), count);
}

StoredRows stored_segment(Part *part, u32 segment)
{
    return (StoredRows){ part, segment, NULL, part_segments(part)[segment].rows };
}

StoredRows stored_choose(Arena *arena, StoredRows rows, const u32 *chosen, u32 count)
{
    if (!chosen)
        return rows;
    if (rows.rows) {
        u32 *in_segment = ARENA_ARRAY(arena, u32, count);
        gather_values(in_segment, rows.rows, sizeof(u32), chosen, count);
        chosen = in_segment;
    }
    return (StoredRows){ rows.part, rows.segment, chosen, count };
}

StoredRows stored_alive(Arena *arena, StoredRows rows)
{
    PartColumn column = stored_deletions();
    if (!rows.count || !part_has_segment(rows.part, column.id, rows.segment))
        return rows;
    const Vector *deleted = part_read(arena, rows.part, &column, rows.segment, rows.rows, rows.count);
    Selection alive = mask_select(arena, mask_of_false(arena, deleted), rows.count);
    return stored_choose(arena, rows, alive.rows, alive.count);
}

bool stored_is_dead(Arena *arena, Part *part, u32 segment)
{
    return stored_alive(arena, stored_segment(part, segment)).count == 0;
}

const Vector *stored_read(Arena *arena, const Table *table, u32 position, StoredRows rows)
{
    PartColumn column = stored_column(table, position);
    if (!table->columns[position].missing.size || part_has_segment(rows.part, column.id, rows.segment))
        return part_read(arena, rows.part, &column, rows.segment, rows.rows, rows.count);
    return vector_repeat(arena, table_missing_value(arena, table, position), 0, rows.count);
}

Block stored_read_block(Arena *arena, const Table *table, const bool *wanted, StoredRows rows)
{
    Block block = block_new(arena, table->fields.count, rows.count);
    for (u32 i = 0; i < block.count; i++)
        block.columns[i] = !wanted || wanted[i] ? stored_read(arena, table, i, rows) : NULL;
    return block;
}

/* They were computed in the server's time zone. */
Exprs stored_subjects(Context *context, Exprs exprs)
{
    Exprs subjects = { 0 };
    bool has_own_zone = context->settings->session_timezone[0];
    FOR_EACH (expr, exprs)
        LIST_ADD(context->arena, &subjects, has_own_zone && (*expr)->kind == EXPR_CALL ? NULL : *expr);
    subjects.capacity = 0;
    return subjects;
}

void mark_columns(Context *context, bool *wanted, Exprs exprs)
{
    FOR_EACH (expr, exprs) {
        Exprs columns = expr_columns(context, *expr);
        FOR_EACH (column, columns)
            wanted[(*column)->column] = true;
    }
}

bool reads_marked_column(Context *context, const bool *marked, Exprs exprs)
{
    FOR_EACH (expr, exprs) {
        Exprs columns = expr_columns(context, *expr);
        FOR_EACH (column, columns)
            if (marked[(*column)->column])
                return true;
    }
    return false;
}
