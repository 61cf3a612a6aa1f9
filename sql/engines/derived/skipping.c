#include "sql/engines/derived/skipping.h"

#include "sql/engines/derived/skip_index.h"
#include "sql/engines/merge_tree/segment.h"
#include "sql/exec/mask.h"
#include "sql/syntax/print.h"

struct Skipper {
    Context *context;
    IndexUses uses;
    Part **pieces; /* NULL where the part has none */
};

/* Takes the next from a setting such as 'a, `b`'. */
static Str take_name(Str *list)
{
    Str name = str_take_until(list, ',');
    while (name.size && strchr(" `\"", name.data[0]))
        name = str_slice(name, 1, name.size - 1);
    while (name.size && strchr(" `\"", name.data[name.size - 1]))
        name.size--;
    return name;
}

static bool is_listed(const char *names, Str name)
{
    for (Str list = str_of(names); list.size;)
        if (str_equal(take_name(&list), name))
            return true;
    return false;
}

static void require_forced(const Settings *settings, const Table *table, IndexUses uses)
{
    for (Str list = str_of(settings->force_data_skipping_indices); list.size;) {
        Str name = take_name(&list);
        bool is_used = false;
        FOR_EACH (use, uses)
            is_used |= str_equal(use->index->derived.name, name);
        if (!is_used)
            fail(INDEX_NOT_USED, "The index `%.*s` of table %.*s is not used, and force_data_skipping_indices names it",
                 STR_ARG(name), STR_ARG(table->stored.name));
    }
}

IndexUses skipping_choose(Context *context, const Table *table, const Expr *condition)
{
    const Settings *settings = context->settings;
    IndexUses uses = { 0 };
    if (!settings->use_skip_indexes || !settings->allow_optimizations)
        return uses;
    FOR_EACH (index, table->indexes) {
        const Derived *derived = &(*index)->derived;
        if (!condition || is_listed(settings->ignore_data_skipping_indices, derived->name))
            continue;
        const void *test = (*index)->kind->plan(context, *index, stored_subjects(context, derived->inputs), condition);
        if (test)
            LIST_ADD(context->shared, &uses, (IndexUse){ *index, test });
    }
    require_forced(settings, table, uses);
    return uses;
}

Skipper *skipper_open(Context *context, Arena *arena, IndexUses uses, const CatalogPart *record)
{
    Part **pieces = ARENA_ARRAY(arena, Part *, uses.count);
    for (u32 i = 0; i < uses.count; i++) {
        const PartPiece *piece = derived_piece(record, &uses.items[i].index->derived);
        pieces[i] = piece ? stored_open_piece(context, arena, record, piece) : NULL;
    }
    return ARENA_NEW(arena, Skipper, context, uses, pieces);
}

/* `kept` has a byte for each of `count` entries of the piece's segment, from `first` on. */
static void judge_entries(Context *context, Arena *arena, const IndexUse *use, StoredRows segment, u32 first, u32 count,
                          u8 *kept)
{
    const SkipIndex *index = use->index;
    Selection open = mask_select(arena, kept, count);
    if (!open.count)
        return;
    u32 *rows = ARENA_ARRAY(arena, u32, open.count);
    for (u32 i = 0; i < open.count; i++)
        rows[i] = first + (open.rows ? open.rows[i] : i);
    Block entries = block_new(arena, index->columns.count, open.count);
    for (u32 i = 0; i < entries.count; i++)
        entries.columns[i] =
            part_read(arena, segment.part, &index->columns.items[i], segment.segment, rows, open.count);
    const u8 *verdicts = index->kind->judge(context, arena, index, use->test, &entries);
    for (u32 i = 0; i < open.count; i++)
        kept[rows[i] - first] = verdicts[i] != 0;
}

/* Clears the bytes of those granules, from `first` up to `end`, that this index rules out. */
static void judge_granules(const Skipper *skipper, Arena *arena, u32 use, u32 first, u32 end, u8 *kept)
{
    Part *piece = skipper->pieces[use];
    if (!piece)
        return;
    if (end > part_rows(piece))
        fail(CORRUPTED_DATA, "The index `%s` has too few entries for its part",
             skipper->uses.items[use].index->derived.name.data);
    for (u32 at = first, number = segment_of_row(piece, first), count; at < end; at += count, number++) {
        const PartSegment *segment = &part_segments(piece)[number];
        count = MIN(end, segment->first_row + segment->rows) - at;
        Arena *scratch = arena_child(arena);
        judge_entries(skipper->context, scratch, &skipper->uses.items[use], stored_segment(piece, number),
                      at - segment->first_row, count, kept + (at - first));
        arena_destroy(scratch);
    }
}

StoredRows skipper_rows_in(const Skipper *skipper, Arena *arena, Part *part, u32 segment, const Span *spans,
                           u32 span_count)
{
    const PartSegment *shape = &part_segments(part)[segment];
    u32 first = shape->first_granule;
    u8 *kept = arena_alloc(arena, shape->granule_count);
    memset(kept, span_count == 0, shape->granule_count);
    for (u32 i = 0; i < span_count; i++)
        memset(kept + spans[i].start / shape->granule_rows, true, CEIL_DIV(spans[i].size, shape->granule_rows));
    for (u32 use = 0; use < skipper->uses.count; use++)
        judge_granules(skipper, arena, use, first, first + shape->granule_count, kept);
    LIST(Span) left = { 0 };
    for (u32 start = 0, end = 0; start < shape->granule_count; start = ++end) {
        while (end < shape->granule_count && kept[end])
            end++;
        if (end > start)
            LIST_ADD(arena, &left, segment_span(shape, first + start, first + end));
    }
    return left.count ? segment_rows_in(arena, part, segment, left.items, left.count) : (StoredRows){ part, segment };
}

Str skipping_describe(Context *context, const Table *table, IndexUses uses, const GranuleSelection *selection)
{
    u64 *granules = ARENA_ZEROED(context->arena, u64, uses.count + 1);
    Arena *arena = arena_child(context->arena);
    FOR_EACH (run, selection->runs) {
        context_check(context);
        const Skipper *skipper = skipper_open(context, arena, uses, &table->stored.parts.items[run->part]);
        u32 count = run->end - run->first;
        u8 *kept = memset(arena_alloc(arena, count), true, count);
        granules[0] += count;
        for (u32 use = 0; use < uses.count; use++) {
            judge_granules(skipper, arena, use, run->first, run->end, kept);
            granules[use + 1] += mask_select(arena, kept, count).count;
        }
        arena_reset(arena);
    }
    arena_destroy(arena);
    Buffer text = { context->shared };
    buffer_add_str(&text, selection->description);
    for (u32 use = 0; use < uses.count; use++) {
        const IndexDefinition *definition = uses.items[use].index->definition;
        buffer_printf(&text, "Skip: %s, %s\n  Granules: %lu/%lu\n", definition->name.data, definition->type->name.data,
                      granules[use + 1], granules[use]);
    }
    return buffer_finish(&text);
}
