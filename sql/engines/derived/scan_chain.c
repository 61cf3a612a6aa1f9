#include "sql/engines/derived/scan_chain.h"

#include "sql/plan/rewrites.h"

const Relation *scan_chain_relation(const Rel *rel)
{
    while (rel->kind == REL_PROJECT)
        rel = rel->inputs.items[0];
    if (rel->kind == REL_FILTER)
        rel = rel->inputs.items[0];
    return rel->kind == REL_SCAN ? rel->relation : NULL;
}

const Expr *scan_chain_expr(Context *context, const ScanChain *chain, const Expr *expr)
{
    return expr_rewrite(context, expr, substitute_definition, &(Definitions){ &chain->top->fields, chain->values });
}

Exprs scan_chain_exprs(Context *context, const ScanChain *chain, Exprs exprs)
{
    Exprs rewritten = { 0 };
    FOR_EACH (expr, exprs)
        LIST_ADD(context->shared, &rewritten, scan_chain_expr(context, chain, *expr));
    return rewritten;
}

const AggregateCall *scan_chain_call(Context *context, const ScanChain *chain, const AggregateCall *call)
{
    return aggregate_with_arguments(context, call, scan_chain_exprs(context, chain, call->arguments));
}

static bool flatten_scan(Context *context, const Rel *scan, ScanChain *chain)
{
    *chain = (ScanChain){ scan, scan->relation };
    FOR_EACH (column, scan->scanned) {
        if (column->lengths_only || column->row_numbers)
            return false;
        const Field *field = &scan->relation->fields.items[column->position];
        LIST_ADD(context->shared, &chain->values, expr_column(context, field->id, field->type));
    }
    return true;
}

static bool flatten(Context *context, const Rel *rel, ScanChain *chain)
{
    if (rel->kind == REL_SCAN)
        return flatten_scan(context, rel, chain);
    if (!flatten(context, rel->inputs.items[0], chain))
        return false;
    bool filters = rel->kind == REL_FILTER;
    if (filters)
        chain->condition = scan_chain_expr(context, chain, rel->condition);
    chain->values = scan_chain_exprs(context, chain, filters ? fields_columns(context, rel->fields) : rel->exprs);
    chain->top = rel;
    return true;
}

bool scan_chain_flatten(Context *context, const Rel *rel, ScanChain *chain)
{
    return scan_chain_relation(rel) && flatten(context, rel, chain);
}
