/* Has a plan read a projection where that takes fewer granules. Parts that lack it give their own rows to a union. */
#include "sql/engines/derived/projection.h"
#include "sql/engines/derived/scan_chain.h"
#include "sql/engines/merge_tree/columns.h"
#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/engines/merge_tree/selection.h"
#include "sql/engines/merge_tree/summary.h"
#include "sql/engines/read.h"

/* What is wanted of a table, over the positions of its columns. */
typedef struct {
    const Table *table;
    const Expr *condition; /* may be NULL */
    bool aggregates;
    Exprs values; /* the keys, if it aggregates */
    AggregateCalls calls;
} Demand;

/* A way to meet a demand. */
typedef struct {
    const Projection *projection;
    Demand demand;        /* on its storage: the same values, and then the states of the calls */
    AggregateCalls calls; /* the projection's own, which made those states */
    CatalogParts others;  /* that lack it */
    u64 granules;
} Offer;

typedef struct {
    Context *context;
    bool has_read_parts;
    bool has_used_one;
} Chooser;

static bool add_states(Context *context, Offer *offer, Exprs known, Exprs stored, const AggregateCall *wanted)
{
    const Projection *projection = offer->projection;
    bool means_the_same = true;
    Exprs arguments = stored_subjects(context, wanted->arguments);
    for (u32 i = 0; i < arguments.count; i++)
        means_the_same &= arguments.items[i] != NULL;
    for (u32 i = 0; means_the_same && i < projection->calls.count; i++) {
        const AggregateCall *call = projection->calls.items[i];
        bool gives_it = aggregate_equal(call, wanted) && type_equal(call->result, wanted->result);
        /* ROLLUP and its kin want the states. */
        if (!gives_it && !aggregate_equal(aggregate_saving(context, call), wanted))
            continue;
        LIST_ADD(context->arena, &offer->calls, call);
        LIST_ADD(context->shared, &offer->demand.values, stored.items[known.count + i]);
        return true;
    }
    return false;
}

/* False if the projection lacks something. */
static bool translate(Context *context, const Demand *demand, Offer *offer)
{
    const Projection *projection = offer->projection;
    Exprs known = stored_subjects(context, projection->values);
    Exprs stored = fields_columns(context, projection->storage->fields);
    if (demand->condition)
        offer->demand.condition = expr_in_terms_of(context, demand->condition, known, stored);
    if (demand->condition && !offer->demand.condition)
        return false;
    FOR_EACH (value, demand->values) {
        const Expr *translated = expr_in_terms_of(context, *value, known, stored);
        if (!translated)
            return false;
        LIST_ADD(context->shared, &offer->demand.values, translated);
    }
    FOR_EACH (call, demand->calls)
        if (!add_states(context, offer, known, stored, *call))
            return false;
    return true;
}

/* For each part. This is only an estimate, so the settings that insist on a key do not apply. */
static const u64 *count_granules(Context *context, const Demand *demand)
{
    Settings lenient = *context->settings;
    lenient.force_primary_key = lenient.force_index_by_date = false;
    Context estimating = *context;
    estimating.settings = &lenient;
    GranuleSelection selection = select_granules(&estimating, demand->table, demand->condition, PRUNE_BY_ANYTHING);
    u64 *granules = ARENA_ZEROED(context->arena, u64, demand->table->stored.parts.count);
    FOR_EACH (run, selection.runs)
        granules[run->part] += run->end - run->first;
    return granules;
}

static u64 sum_of(const u64 *granules, const Table *table)
{
    u64 sum = 0;
    for (u32 i = 0; i < table->stored.parts.count; i++)
        sum += granules[i];
    return sum;
}

static CatalogPart piece_as_part(Context *context, const Projection *projection, CatalogPart record, PartPiece piece)
{
    Arena *arena = arena_child(context->arena);
    piece.label = ROWS_LABEL;
    record.pieces = (PartPieces){ arena_copy(context->shared, &piece, sizeof piece), 1 };
    Part *part = stored_open(context, arena, &record);
    Summary summary = summary_make(arena, projection->storage, (Exprs){ 0 }, part, &(Block){ 1 });
    record.rows = part_rows(part);
    record.summary = summary_encode(context->shared, &summary);
    arena_destroy(arena);
    return record;
}

static bool is_forced(const Settings *settings)
{
    return settings->force_optimize_projection || settings->force_optimize_projection_name[0];
}

/* `granules` are those that the demand takes of each of the table's own parts. False unless it is worth reading. */
static bool price(Context *context, const Table *table, const u64 *granules, Offer *offer)
{
    const Projection *projection = offer->projection;
    CatalogParts parts = { 0 };
    for (u32 i = 0; i < table->stored.parts.count; i++) {
        const CatalogPart *record = &table->stored.parts.items[i];
        const PartPiece *piece = derived_piece(record, &projection->derived);
        if (granules[i] && piece) {
            LIST_ADD(context->shared, &parts, piece_as_part(context, projection, *record, *piece));
        } else if (granules[i]) {
            LIST_ADD(context->shared, &offer->others, *record);
            offer->granules += granules[i];
        }
    }
    offer->demand.table = table_with_parts(context, projection->storage, parts);
    u64 own = sum_of(count_granules(context, &offer->demand), offer->demand.table);
    u64 spared = sum_of(granules, table) - offer->granules;
    offer->granules += own;
    /* Groups are fewer than rows. Rows in another order must save much, since they have no skip indexes. */
    return parts.count && ((projection->aggregates ? own : 2 * own) <= spared || is_forced(context->settings));
}

/* It has no projection if none is worth reading. */
static Offer best_offer(Chooser *chooser, const Demand *demand)
{
    Context *context = chooser->context;
    const Table *table = demand->table;
    const char *named = context->settings->force_optimize_projection_name;
    const u64 *granules = NULL;
    Offer best = { .granules = UINT64_MAX };
    FOR_EACH (projection, table->projections) {
        Offer offer = { *projection };
        if ((*projection)->aggregates != demand->aggregates ||
            (named[0] && !str_is((*projection)->derived.name, named)) || !translate(context, demand, &offer))
            continue;
        if (!granules) {
            granules = count_granules(context, demand);
            /* With nothing to read, a projection is as good as used. */
            chooser->has_used_one |= !sum_of(granules, table);
        }
        if (price(context, table, granules, &offer) && offer.granules < best.granules)
            best = offer;
    }
    return best;
}

/* A PROJECT of the values, or an AGGREGATE by them that gives states. */
static Rel *plan_demand(Context *context, const Demand *demand)
{
    Rel *scan = rel_scan(context, merge_tree_relation(context, demand->table, false));
    Rel *rows = rel_filter(context, scan, demand->condition ? expr_over_scan(context, demand->condition, scan) : NULL);
    Rel *rel = rel_new(context, demand->aggregates ? REL_AGGREGATE : REL_PROJECT, rows);
    FOR_EACH (value, demand->values)
        rel_add_expr(context, rel,
                     (*value)->kind == EXPR_COLUMN ? scan->fields.items[(*value)->column].name : STR("key"),
                     expr_over_scan(context, *value, scan));
    FOR_EACH (call, demand->calls) {
        Exprs arguments = { 0 };
        FOR_EACH (argument, (*call)->arguments)
            LIST_ADD(context->shared, &arguments, expr_over_scan(context, *argument, scan));
        rel_add_aggregate(context, rel, (*call)->name,
                          aggregate_saving(context, aggregate_with_arguments(context, *call, arguments)));
    }
    return rel;
}

/* Its fields are the demand's values and then the states of its calls. */
static Rel *plan_offer(Context *context, Demand demand, const Offer *offer)
{
    Rel *projected = plan_demand(context, &offer->demand);
    if (!offer->others.count)
        return projected;
    demand.table = table_with_parts(context, demand.table, offer->others);
    demand.calls = offer->calls;
    Rel *both = rel_new(context, REL_UNION, projected);
    LIST_ADD(context->shared, &both->inputs, plan_demand(context, &demand));
    FOR_EACH (field, projected->fields)
        LIST_ADD(context->shared, &both->fields, (Field){ rel_new_column(context), field->name, field->type });
    return both;
}

/* Makes `rel`, an AGGREGATE or a FILTER, give the same fields from a projection. */
static bool try_projections(Chooser *chooser, Rel *rel)
{
    Context *context = chooser->context;
    bool aggregates = rel->kind == REL_AGGREGATE;
    const Rel *rows = aggregates ? rel->inputs.items[0] : rel;
    const Table *table = merge_tree_scanned(scan_chain_relation(rows));
    ScanChain chain;
    if (!table || !table->projections.count || !scan_chain_flatten(context, rows, &chain))
        return false;
    Demand demand = { table, chain.condition, aggregates,
                      aggregates ? scan_chain_exprs(context, &chain, rel->exprs) : chain.values };
    FOR_EACH (call, rel->aggregates)
        LIST_ADD(context->arena, &demand.calls, scan_chain_call(context, &chain, *call));
    Offer offer = best_offer(chooser, &demand);
    if (!offer.projection)
        return false;
    Rel *input = plan_offer(context, demand, &offer);
    Exprs columns = fields_columns(context, input->fields);
    Rel *replacement = rel_new(context, aggregates ? REL_AGGREGATE : REL_PROJECT, input);
    replacement->fields = rel->fields;
    replacement->exprs = (Exprs){ columns.items, demand.values.count };
    for (u32 i = 0; i < offer.calls.count; i++) {
        const AggregateCall *call =
            aggregate_absorbing(context, offer.calls.items[i], columns.items[demand.values.count + i]);
        bool is_finished = aggregate_equal(offer.calls.items[i], demand.calls.items[i]);
        LIST_ADD(context->shared, &replacement->aggregates, is_finished ? call : aggregate_saving(context, call));
    }
    *rel = *replacement;
    return true;
}

static void visit(Chooser *chooser, Rel *rel)
{
    const Table *table = rel->kind == REL_SCAN ? merge_tree_scanned(rel->relation) : NULL;
    chooser->has_read_parts |= table && table->stored.parts.count;
    if ((rel->kind == REL_AGGREGATE || rel->kind == REL_FILTER) && try_projections(chooser, rel)) {
        chooser->has_used_one = true;
        return;
    }
    FOR_EACH (input, rel->inputs)
        visit(chooser, *input);
}

void read_projections(Context *context, Rel *plan)
{
    const Settings *settings = context->settings;
    Chooser chooser = { context };
    if (settings->optimize_use_projections)
        visit(&chooser, plan);
    if (!chooser.has_read_parts || chooser.has_used_one || !is_forced(settings))
        return;
    if (settings->force_optimize_projection)
        fail(PROJECTION_NOT_USED, "The query can read no projection, and force_optimize_projection is on");
    fail(INCORRECT_DATA, "The query cannot read the projection `%s`, and force_optimize_projection_name names it",
         settings->force_optimize_projection_name);
}
