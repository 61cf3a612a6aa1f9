#include "sql/analysis/explain.h"

#include "sql/analysis/analyze.h"
#include "sql/engines/listing.h"
#include "sql/exec/lower.h"
#include "sql/exec/run.h"
#include "sql/plan/optimize.h"
#include "sql/syntax/print.h"
#include "sql/syntax/secrets.h"

static Listing list_estimates(Context *context, const Select *select)
{
    Listing rows = listing_start(context, "database String, table String, parts UInt64, rows UInt64, marks UInt64");
    Lowered lowered = plan_lower(context, plan_optimize(context, analyze_select(context, select)), NULL);
    FOR_EACH (each, lowered.scans) {
        const Source *source = each->source;
        if (!source->kept.parts)
            continue;
        listing_add_str(&rows, each->scan->relation->database);
        listing_add_str(&rows, each->scan->relation->name);
        listing_add_integer(&rows, source->kept.parts);
        listing_add_integer(&rows, source->estimated_rows);
        listing_add_integer(&rows, source->kept.granules);
    }
    return rows;
}

static Str explanation(Context *outer, ExplainKind kind, const Select *select)
{
    Context *context = arena_copy(outer->arena, outer, sizeof *outer);
    context->explains = true;
    if (kind == EXPLAIN_PLAN || kind == EXPLAIN_PIPELINE)
        return plan_explain(context, analyze_select(context, select));
    if (kind == EXPLAIN_ANALYZE)
        return plan_analyze(context, analyze_select(context, select));
    if (kind != EXPLAIN_SYNTAX)
        fail(NOT_IMPLEMENTED, "EXPLAIN can show PLAN, PIPELINE, ESTIMATE, ANALYZE or SYNTAX");
    Buffer text = { context->arena };
    print_select(&text, select, PRINT_INDENTED);
    return secrets_mask(context->arena, buffer_finish(&text));
}

static Listing list_lines(Context *context, Str text)
{
    Listing lines = listing_start(context, "explain String");
    while (text.size)
        listing_add_str(&lines, str_take_until(&text, '\n'));
    return lines;
}

Rel *plan_explanation(Context *context, ExplainKind kind, const Select *select)
{
    Listing rows = kind == EXPLAIN_ESTIMATE ? list_estimates(context, select)
                                            : list_lines(context, explanation(context, kind, select));
    return rel_scan(context, listing_finish(&rows, STR("explanation")));
}

Rel *plan_explain_call(Context *context, const Node *call)
{
    Nodes arguments = call->arguments;
    if (arguments.count == 3 && node_is_literal(arguments.items[0], LITERAL_STRING) &&
        arguments.items[2]->kind == NODE_SUBQUERY) {
        Str words = arguments.items[0]->literal.string;
        bool is_explain = str_equal_ignoring_case(str_take_until(&words, ' '), STR("EXPLAIN"));
        for (ExplainKind kind = 0; is_explain && kind < EXPLAIN_KINDS; kind++)
            if (!words.size || str_equal_ignoring_case(words, str_of(explain_words[kind])))
                return plan_explanation(context, kind, arguments.items[2]->select);
    }
    fail(BAD_ARGUMENTS, "viewExplain takes a kind such as 'EXPLAIN SYNTAX', its options, and a subquery");
}
