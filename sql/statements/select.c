/* SELECT and EXPLAIN, and the way that any statement's rows reach the client. */
#include "sql/analysis/analyze.h"
#include "sql/analysis/explain.h"
#include "sql/cluster/blocks.h"
#include "sql/exec/run.h"
#include "sql/formats/binary/packets.h"
#include "sql/formats/read/guesswork.h"
#include "sql/statements/kinds.h"
#include "sql/statements/result.h"
#include "sql/syntax/parser.h"

static const Format *result_format(Context *context)
{
    const Query *query = context->query;
    if (query->native.uses_packets)
        return &packets_format;
    if (query->provenance.depth && !query->statement->format.size)
        return &shard_format;
    Str name = query->statement->format.size ? query->statement->format : query->default_format;
    const Format *format = format_find(context, name.size ? name : STR("TabSeparated"));
    if (!format->write)
        fail(FORMAT_IS_NOT_SUITABLE_FOR_OUTPUT, "The format %s is only for input", format->name);
    return format;
}

/* `totals` may be NULL. */
static void answer(Context *context, Rel *plan, const Rel *totals)
{
    const Format *format = result_format(context);
    context->query->format = str_of(format->name);
    context->query->content_type = format->content_type;
    Output *output = output_to_client(context);
    Blocks row = totals ? plan_collect(context, totals) : (Blocks){ 0 };
    if (row.count)
        output_extras(output)->totals = row.items[0];
    result_write(context, plan, format, output);
}

void answer_with_plan(Context *context, Rel *plan)
{
    answer(context, plan, NULL);
}

void answer_with_listing(Context *context, Listing *listing)
{
    answer_with_plan(context, rel_scan(context, listing_finish(listing, STR("answer"))));
}

Rel *plan_of_text(Context *context, Buffer *sql)
{
    return analyze_select(context, parse_statement(context->shared, buffer_finish(sql))->select);
}

static void select_once(Context *context)
{
    Rel *totals;
    Rel *plan = analyze_with_totals(context, context->query->statement->select, &totals);
    answer(context, analyze_result_filter(context, plan), totals);
}

void run_select(Context *context, const Statement *statement)
{
    guesswork_run(context, select_once);
}

void run_explain(Context *context, const Statement *statement)
{
    answer_with_plan(context, plan_explanation(context, statement->explain, statement->select));
}
