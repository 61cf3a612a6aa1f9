/* Window functions. Those with the same window share one operator. */
#include "sql/analysis/scope.h"
#include "sql/exec/window/functions.h"
#include "sql/functions/open/open.h"

typedef struct {
    const AggregateCall *call;
    Exprs keys; /* PARTITION BY, then ORDER BY */
    LIST(SortKey) order;
    WindowSpec spec;
} WindowCall;

/* The window with what it takes from the one that it names. */
static Window inherit(const Scope *scope, Window window)
{
    if (!window.base.size)
        return window;
    const Window *base = name_map_get(&scope->windows, window.base);
    if (!base)
        fail(BAD_ARGUMENTS, "No window named `%s` is defined before its use", window.base.data);
    if (window.only_base)
        return *base;
    if (window.partition_by.count || (window.order_by.count && base->order_by.count) || base->unit != FRAME_DEFAULT)
        fail(BAD_ARGUMENTS, "A window may add an order or a frame to `%s`, but change nothing in it", window.base.data);
    window.partition_by = base->partition_by;
    if (!window.order_by.count)
        window.order_by = base->order_by;
    return window;
}

void declare_windows(Scope *scope, const Select *select)
{
    FOR_EACH (written, select->windows) {
        Window window = inherit(scope, *written);
        if (name_map_add(&scope->windows, written->name, arena_copy(scope->analysis->scratch, &window, sizeof window)))
            fail(BAD_ARGUMENTS, "The window `%s` is defined twice", written->name.data);
    }
}

static FrameEdge resolve_edge(Scope *scope, FrameBound bound, bool is_end)
{
    if (bound.side == BOUND_CURRENT_ROW)
        return (FrameEdge){ EDGE_CURRENT_ROW };
    if (!bound.offset && (bound.side == BOUND_FOLLOWING) != is_end)
        fail(BAD_ARGUMENTS, "A frame cannot start at UNBOUNDED FOLLOWING or end at UNBOUNDED PRECEDING");
    if (!bound.offset)
        return (FrameEdge){ EDGE_UNBOUNDED };
    const Expr *offset = resolve(scope, bound.offset);
    if (offset->kind != EXPR_CONSTANT || !type_is_native_number(offset->type) || type_is_float(offset->type) ||
        vector_is_null(offset->value, 0) || vector_f64(offset->value, 0) < 0)
        fail(BAD_ARGUMENTS, "A frame's offset must be a constant whole number from 0 up");
    return (FrameEdge){ bound.side == BOUND_PRECEDING ? EDGE_PRECEDING : EDGE_FOLLOWING,
                        vector_integer(offset->value, 0) };
}

static i128 edge_distance(FrameEdge edge)
{
    return edge.kind == EDGE_PRECEDING ? -(i128)edge.offset : edge.offset;
}

static WindowSpec resolve_frame(Scope *scope, const Window *window)
{
    if (window->unit == FRAME_GROUPS)
        fail(NOT_IMPLEMENTED, "GROUPS frames are not supported");
    if (window->unit == FRAME_DEFAULT)
        return (WindowSpec){ .start = { EDGE_UNBOUNDED }, .end = { EDGE_CURRENT_ROW } };
    WindowSpec spec = { .counts_rows = window->unit == FRAME_ROWS };
    spec.start = resolve_edge(scope, window->start, false);
    spec.end = resolve_edge(scope, window->end, true);
    if (spec.start.kind != EDGE_UNBOUNDED && spec.end.kind != EDGE_UNBOUNDED &&
        edge_distance(spec.start) > edge_distance(spec.end))
        fail(BAD_ARGUMENTS, "The frame ends before it starts");
    return spec;
}

static void add_keys(Scope *scope, WindowCall *window, const Node *node, SortKey direction)
{
    Exprs keys = resolve_list(scope, (Nodes){ &node, 1 });
    FOR_EACH (key, keys) {
        LIST_ADD(scope->context->shared, &window->keys, expr_order_key(scope->context, *key));
        LIST_ADD(scope->context->shared, &window->order, direction);
    }
}

static const AggregateCall *bind_function(Scope *scope, const Node *call)
{
    Str name = call->name;
    if (window_function_exists(name) && call->nulls == NULLS_IGNORED)
        fail(NOT_IMPLEMENTED, "%s does not take IGNORE NULLS", name.data);
    if (window_function_exists(name))
        return window_function_bind(scope->context, name, resolve_list(scope, call->parameters),
                                    resolve_list(scope, call->arguments));
    if (!aggregate_exists(name))
        fail(UNKNOWN_AGGREGATE_FUNCTION, "%s is neither an aggregate nor a window function", name.data);
    return bind_aggregate(scope, call);
}

static bool same_edge(FrameEdge a, FrameEdge b)
{
    return a.kind == b.kind && a.offset == b.offset;
}

static bool same_window(const WindowCall *a, const WindowCall *b)
{
    bool same = exprs_equal(a->keys, b->keys) && a->spec.partition_count == b->spec.partition_count &&
                a->spec.counts_rows == b->spec.counts_rows && same_edge(a->spec.start, b->spec.start) &&
                same_edge(a->spec.end, b->spec.end);
    for (u32 i = 0; same && i < a->order.count; i++)
        same = a->order.items[i].descending == b->order.items[i].descending &&
               a->order.items[i].nulls_first == b->order.items[i].nulls_first;
    return same;
}

static void plan_window(Scope *scope, Deferred *deferred)
{
    Context *context = scope->context;
    const WindowCall *window = deferred->detail;
    if (correlated_columns(scope).count)
        fail(NOT_IMPLEMENTED, "Window functions are not supported in a correlated subquery");
    Rel parts = { 0 };
    LIST(Deferred *) sharing = { 0 };
    FOR_EACH (other, scope->deferred) {
        const WindowCall *theirs = (*other)->detail;
        if ((*other)->plan != plan_window || (*other)->is_planned || !same_window(window, theirs))
            continue;
        LIST_ADD(scope->analysis->scratch, &sharing, *other);
        LIST_ADD(context->shared, &parts.aggregates,
                 aggregate_with_arguments(context, theirs->call, ready_all(scope, theirs->call->arguments)));
    }
    Exprs keys = ready_all(scope, window->keys);
    for (u32 i = 0; i < keys.count; i++) {
        SortKey key = window->order.items[i];
        key.column = as_column(scope, keys.items[i])->column;
        LIST_ADD(context->shared, &parts.order, key);
    }
    scope->input = rel_new(context, REL_WINDOW, scope->input);
    scope->input->order = parts.order;
    scope->input->window = window->spec;
    for (u32 i = 0; i < sharing.count; i++) {
        rel_add_aggregate(context, scope->input, parts.aggregates.items[i]->name, parts.aggregates.items[i]);
        give_last_field(scope, sharing.items[i]);
    }
}

/* Calls `visit` on each window function that the expression reads, directly or through another deferred value. */
static void each_window(Scope *scope, const Expr *expr, void visit(Scope *, Deferred *))
{
    Exprs columns = scope->deferred.count ? expr_columns(scope->context, expr) : (Exprs){ 0 };
    FOR_EACH (column, columns) {
        Deferred *deferred = (Deferred *)expr_map_get(&scope->deferred_by_column, *column);
        if (!deferred || deferred->is_planned)
            continue;
        analysis_expand(scope->analysis, 1, 0);
        if (deferred->plan == plan_window) {
            visit(scope, deferred);
            continue;
        }
        FOR_EACH (input, deferred->inputs)
            each_window(scope, *input, visit);
    }
}

static void refuse_nested(Scope *scope, Deferred *inner)
{
    fail(ILLEGAL_AGGREGATION, "A window function cannot be used inside another");
}

const Expr *resolve_window_call(Scope *scope, const Node *call)
{
    Arena *arena = scope->analysis->scratch;
    Window written = inherit(scope, *call->window);
    WindowCall *window =
        ARENA_NEW(arena, WindowCall, bind_function(scope, call), .spec = resolve_frame(scope, &written));
    FOR_EACH (node, written.partition_by)
        add_keys(scope, window, *node, (SortKey){ 0 });
    window->spec.partition_count = window->keys.count;
    FOR_EACH (item, written.order_by) {
        if (item->fill || item->collation.data)
            fail(NOT_IMPLEMENTED, "WITH FILL and COLLATE are not supported in a window");
        add_keys(scope, window, item->expression, (SortKey){ 0, item->descending, item->nulls_first });
    }
    FOR_EACH (earlier, scope->deferred) {
        const WindowCall *other = (*earlier)->detail;
        if ((*earlier)->plan == plan_window && same_window(window, other) && aggregate_equal(window->call, other->call))
            return (*earlier)->column;
    }
    Exprs inputs = { window->keys.items, window->keys.count };
    FOR_EACH (argument, window->call->arguments)
        LIST_ADD(arena, &inputs, *argument);
    FOR_EACH (input, inputs)
        each_window(scope, *input, refuse_nested);
    const Expr *column = defer(scope, (Deferred){ plan_window, inputs, window }, window->call->result);
    expr_map_put(&scope->late_columns, column, call->name.data);
    return column;
}

void plan_windows(Scope *scope, Exprs exprs)
{
    FOR_EACH (expr, exprs)
        each_window(scope, *expr, plan_window);
}

const Expr *number_rows(Context *context, Rel **rel, Exprs partition)
{
    Rel *window = rel_new(context, REL_WINDOW, *rel);
    *rel = window;
    window->window = (WindowSpec){ partition.count, .start = { EDGE_UNBOUNDED }, .end = { EDGE_CURRENT_ROW } };
    FOR_EACH (column, partition)
        LIST_ADD(context->shared, &window->order, (SortKey){ (*column)->column });
    Str name = STR("row_number");
    return rel_add_aggregate(context, window, name, window_function_bind(context, name, (Exprs){ 0 }, (Exprs){ 0 }));
}
