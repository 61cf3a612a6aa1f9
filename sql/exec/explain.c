/* EXPLAIN: the optimised plan, an operator a line, each indented under what reads it. */
#include "sql/exec/lower.h"
#include "sql/exec/run.h"
#include "sql/formats/value_text.h"
#include "sql/functions/function.h"
#include "sql/host.h"
#include "sql/plan/optimize.h"

/* Shared subexpressions can make an expression's text far longer than the query. */
#define LONGEST_LINE 2000
#define METER_HEADING "        rows         ms share  "

typedef struct {
    Context *context;
    Lowered lowered;
    Buffer text;
    size_t line_start;
    const Meter *next_meter; /* for the line that starts next */
    u64 measured_ns;         /* by all the meters */
} Explainer;

static f64 milliseconds(u64 time_ns)
{
    return (f64)time_ns / NS_PER_MS;
}

static void start_line(Explainer *self, u32 depth, const char *title)
{
    buffer_add_text(&self->text, self->text.size ? "\n" : "");
    const Meter *meter = self->next_meter;
    if (meter)
        buffer_printf(&self->text, "%12lu %10.3f %4.0f%%  ", meter->rows, milliseconds(meter->time_ns),
                      100 * (f64)meter->time_ns / (f64)MAX(self->measured_ns, 1));
    else if (self->lowered.meters.count)
        buffer_printf(&self->text, "%*s", (int)strlen(METER_HEADING), "");
    self->next_meter = NULL;
    buffer_printf(&self->text, "%*s%s", (int)(2 * depth), "", title);
    self->line_start = self->text.size;
}

static void write_exprs(Explainer *self, const Fields *fields, const Expr *const *exprs, u32 count);

static void write_expr(Explainer *self, const Fields *fields, const Expr *expr)
{
    if (self->text.size - self->line_start > LONGEST_LINE) {
        buffer_add_text(&self->text, "...");
    } else if (expr->kind == EXPR_COLUMN) {
        /* An argument that its function never computes may have been pruned. */
        Str name = STR("_");
        FOR_EACH (field, *fields)
            name = field->id == expr->column ? field->name : name;
        buffer_add_str(&self->text, name);
    } else if (expr->kind == EXPR_CONSTANT) {
        buffer_add_str(&self->text,
                       text_of_value(self->context->arena, self->context->settings, expr->value, 0, TEXT_QUOTED));
    } else {
        buffer_printf(&self->text, "%s(", expr->call->function->name);
        write_exprs(self, fields, expr->call->written, expr->call->written_count);
        buffer_add_byte(&self->text, ')');
    }
}

static void write_exprs(Explainer *self, const Fields *fields, const Expr *const *exprs, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        buffer_add_text(&self->text, i ? ", " : "");
        write_expr(self, fields, exprs[i]);
    }
}

static void write_scan(Explainer *self, const Rel *rel, u32 depth)
{
    const Relation *relation = rel->relation;
    start_line(self, depth, "Scan ");
    if (relation->database.size)
        buffer_printf(&self->text, "%.*s.", STR_ARG(relation->database));
    buffer_add_str(&self->text, relation->name);
    FOR_EACH (field, rel->fields)
        buffer_printf(&self->text, "%s%.*s", field == rel->fields.items ? ": " : ", ", STR_ARG(field->name));
}

static void write_scan_details(Explainer *self, const Rel *rel, u32 depth)
{
    FOR_EACH (lowered, self->lowered.scans) {
        for (Str rest = lowered->source->description; lowered->scan == rel && rest.size;) {
            start_line(self, depth + 1, "");
            buffer_add_str(&self->text, str_take_until(&rest, '\n'));
        }
    }
}

static void write_aggregate(Explainer *self, const Rel *rel, const Fields *input)
{
    FOR_EACH (call, rel->aggregates) {
        buffer_printf(&self->text, "%s%.*s(", call == rel->aggregates.items ? " " : ", ", STR_ARG((*call)->name));
        write_exprs(self, input, (*call)->arguments.items, (*call)->arguments.count);
        buffer_add_byte(&self->text, ')');
    }
    buffer_add_text(&self->text, rel->exprs.count ? " by " : "");
    write_exprs(self, input, rel->exprs.items, rel->exprs.count);
}

static void write_order(Explainer *self, const Rel *rel, const Fields *input)
{
    FOR_EACH (key, rel->order) {
        buffer_printf(&self->text, "%s%.*s%s%s", key == rel->order.items ? "" : ", ",
                      STR_ARG(input->items[fields_position(input, key->column)].name), key->descending ? " DESC" : "",
                      key->nulls_first ? " NULLS FIRST" : "");
    }
}

static void write_join(Explainer *self, const Rel *rel)
{
    static const char *const kinds[] = { "INNER", "LEFT", "RIGHT", "FULL" };
    static const char *const pairings[] = { "", " ANY", " SEMI", " ANTI", " ASOF" };
    Fields both =
        rel_join(self->context, rel->inputs.items[0], rel->inputs.items[1], KEEP_NEITHER, PAIR_ALL, NULL)->fields;
    buffer_printf(&self->text, "%s%s", kinds[rel->join.kind], pairings[rel->join.pairing]);
    FOR_EACH (key, rel->join.keys) {
        buffer_add_text(&self->text, key == rel->join.keys.items ? " on " : ", ");
        write_expr(self, &both, key->left);
        buffer_add_text(&self->text, " with ");
        write_expr(self, &both, key->right);
    }
    if (rel->condition) {
        buffer_add_text(&self->text, " where ");
        write_expr(self, &both, rel->condition);
    }
}

static const Meter *meter_of(const Explainer *self, const Rel *rel)
{
    FOR_EACH (each, self->lowered.meters)
        if (each->rel == rel)
            return each->meter;
    return NULL;
}

static void write_rel(Explainer *self, const Rel *rel, u32 depth)
{
    const Fields *input = rel->inputs.count ? &rel->inputs.items[0]->fields : NULL;
    self->next_meter = meter_of(self, rel);
    switch (rel->kind) {
    case REL_SCAN:
        write_scan(self, rel, depth);
        break;
    case REL_FILTER:
        start_line(self, depth, "Filter ");
        write_expr(self, input, rel->condition);
        break;
    case REL_PROJECT:
    case REL_DISTINCT:
        start_line(self, depth, rel->kind == REL_PROJECT ? "Project " : "Distinct ");
        write_exprs(self, input, rel->exprs.items, rel->exprs.count);
        break;
    case REL_AGGREGATE:
        start_line(self, depth, "Aggregate");
        write_aggregate(self, rel, input);
        break;
    case REL_SORT:
        start_line(self, depth, "Sort ");
        write_order(self, rel, input);
        break;
    case REL_LIMIT:
        start_line(self, depth, "Limit");
        if (rel->limit != NO_LIMIT)
            buffer_printf(&self->text, " %lu", rel->limit);
        if (rel->offset)
            buffer_printf(&self->text, " offset %lu", rel->offset);
        break;
    case REL_LIMIT_BY:
        start_line(self, depth, "Limit");
        buffer_printf(&self->text, " %lu by ", rel->limit);
        write_exprs(self, input, rel->exprs.items, rel->exprs.count);
        break;
    case REL_JOIN:
        start_line(self, depth, "Join ");
        write_join(self, rel);
        break;
    case REL_ARRAY_JOIN:
        start_line(self, depth, rel->keeps_empty ? "Left array join " : "Array join ");
        write_exprs(self, input, rel->exprs.items, rel->exprs.count);
        break;
    case REL_WINDOW:
        start_line(self, depth, "Window");
        write_aggregate(self, rel, input);
        buffer_add_text(&self->text, rel->order.count ? " sorted by " : "");
        write_order(self, rel, input);
        break;
    case REL_UNION:
        start_line(self, depth, "Union");
        break;
    }
    write_scan_details(self, rel, depth);
    FOR_EACH (below, rel->inputs)
        write_rel(self, *below, depth + 1);
}

Str plan_explain(Context *context, const Rel *plan)
{
    plan = plan_optimize(context, plan);
    Explainer self = { context, plan_lower(context, plan, NULL), { context->shared } };
    write_rel(&self, plan, 0);
    buffer_add_byte(&self.text, '\n');
    return buffer_finish(&self.text);
}

static void drop_rows(void *state, Pipe *pipe, const Block *block)
{
}

Str plan_analyze(Context *context, const Rel *plan)
{
    plan = plan_optimize(context, plan);
    Sink *sink = ARENA_NEW(context->shared, Sink, .write = drop_rows);
    Explainer self = { context, plan_lower_metered(context, plan, sink), { context->shared } };
    u64 planned_ns = clock_now_ns();
    context->host->run(context, self.lowered.program);
    u64 ended_ns = clock_now_ns();
    FOR_EACH (each, self.lowered.meters)
        self.measured_ns += each->meter->time_ns;
    buffer_add_text(&self.text, METER_HEADING "operator");
    write_rel(&self, plan, 0);
    const Query *query = context->query;
    buffer_printf(&self.text, "\nPlanned in %.3f ms and ran in %.3f ms. Read %lu rows, %lu bytes.",
                  milliseconds(planned_ns - query->started_ns), milliseconds(ended_ns - planned_ns),
                  query->progress.read_rows, query->progress.read_bytes);
    if (query->spilled_bytes)
        buffer_printf(&self.text, " Spilled %lu bytes.", query->spilled_bytes);
    return buffer_finish(&self.text);
}
