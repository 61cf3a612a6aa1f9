/* SELECT as SQL. */
#include "sql/syntax/printer.h"

void put_subquery(Printer *printer, const Select *select)
{
    put(printer, "(");
    printer->indent++;
    put_break(printer, "");
    put_select(printer, select);
    printer->indent--;
    put_break(printer, "");
    put(printer, ")");
}

static void start_clause(Printer *printer, const char *keyword)
{
    put_break(printer, " ");
    put(printer, keyword);
}

/* Starts a line with `keyword`, unless `node` is NULL. */
static void put_clause(Printer *printer, const char *keyword, const Node *node)
{
    if (node) {
        start_clause(printer, keyword);
        put_after(printer, " ", node);
    }
}

/* A lone item stays on its keyword's line. Several take a line each, one level in. */
static void start_item(Printer *printer, u32 index, u32 count)
{
    put(printer, index ? "," : "");
    printer->indent += count > 1;
    if (count > 1)
        put_break(printer, " ");
    else
        put(printer, " ");
}

static void end_item(Printer *printer, u32 count)
{
    printer->indent -= count > 1;
}

static void put_items(Printer *printer, Nodes nodes)
{
    for (u32 i = 0; i < nodes.count; i++) {
        start_item(printer, i, nodes.count);
        put_node(printer, nodes.items[i]);
        end_item(printer, nodes.count);
    }
}

static void put_column_aliases(Printer *printer, Names names)
{
    if (names.count) {
        put(printer, "(");
        put_names(printer, names, ", ");
        put(printer, ")");
    }
}

static void put_with(Printer *printer, const Select *select)
{
    put(printer, select->recursive ? "WITH RECURSIVE" : "WITH");
    for (u32 i = 0; i < select->with.count; i++) {
        const WithItem *item = &select->with.items[i];
        start_item(printer, i, select->with.count);
        if (item->expression) {
            put_node(printer, item->expression);
        } else {
            print_name(printer->out, item->name);
            put_column_aliases(printer, item->column_aliases);
            put(printer, " AS");
            put_break(printer, " ");
            put_subquery(printer, item->select);
        }
        end_item(printer, select->with.count);
    }
    put_break(printer, " ");
}

static void put_source(Printer *printer, const TableSource *source)
{
    if (source->subquery) {
        put_break(printer, " ");
        put_subquery(printer, source->subquery);
    } else if (source->function) {
        put_after(printer, " ", source->function);
    } else {
        put(printer, " ");
        put_table_name(printer, source->table);
    }
    if (source->alias.size) {
        put(printer, " AS ");
        print_name(printer->out, source->alias);
        put_column_aliases(printer, source->column_aliases);
    }
    if (source->final)
        start_clause(printer, "FINAL");
    if (source->sample) {
        start_clause(printer, "SAMPLE ");
        put_unaliased(printer, source->sample);
    }
    if (source->sample_offset) {
        put(printer, " OFFSET ");
        put_unaliased(printer, source->sample_offset);
    }
}

static void put_join(Printer *printer, const Join *join)
{
    static const char *const strictness[] = { "", "ALL ", "ANY ", "ASOF ", "SEMI ", "ANTI " };
    static const char *const kinds[] = {
        "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "", "PASTE", "ARRAY", "LEFT ARRAY"
    };
    if (join->kind == JOIN_COMMA) {
        put(printer, ",");
        put_source(printer, &join->source);
        return;
    }
    start_clause(printer, join->global ? "GLOBAL " : "");
    buffer_printf(printer->out, "%s%s%s JOIN", join->natural ? "NATURAL " : "", strictness[join->strictness],
                  kinds[join->kind]);
    if (join->kind == JOIN_ARRAY || join->kind == JOIN_LEFT_ARRAY) {
        put_items(printer, join->columns);
        return;
    }
    put_source(printer, &join->source);
    put_after(printer, " ON ", join->on);
    if (!join->on && !join->natural && join->kind != JOIN_CROSS && join->kind != JOIN_PASTE) {
        put(printer, " USING (");
        put_nodes(printer, join->columns);
        put(printer, ")");
    }
}

static void put_grouping_sets(Printer *printer, const Select *select)
{
    put(printer, " GROUPING SETS (");
    for (u32 i = 0; i < select->grouping_sets.count; i++) {
        put(printer, i ? ", (" : "(");
        put_nodes(printer, select->grouping_sets.items[i]);
        put(printer, ")");
    }
    put(printer, ")");
}

static void put_group_by(Printer *printer, const Select *select)
{
    if (select->group_by.count || select->grouping != GROUP_PLAIN)
        start_clause(printer, select->grouping == GROUP_ALL ? "GROUP BY ALL" : "GROUP BY");
    if (select->grouping == GROUP_SETS)
        put_grouping_sets(printer, select);
    put_items(printer, select->group_by);
    printer->indent++;
    if (select->grouping == GROUP_ROLLUP || select->grouping == GROUP_CUBE)
        start_clause(printer, select->grouping == GROUP_CUBE ? "WITH CUBE" : "WITH ROLLUP");
    if (select->with_totals)
        start_clause(printer, "WITH TOTALS");
    printer->indent--;
}

static void put_windows(Printer *printer, const Select *select)
{
    if (select->windows.count)
        start_clause(printer, "WINDOW");
    for (u32 i = 0; i < select->windows.count; i++) {
        start_item(printer, i, select->windows.count);
        print_name(printer->out, select->windows.items[i].name);
        put(printer, " AS ");
        put_window(printer, &select->windows.items[i]);
        end_item(printer, select->windows.count);
    }
}

static void put_order_by(Printer *printer, const Select *select)
{
    if (select->order_by.count)
        start_clause(printer, "ORDER BY");
    for (u32 i = 0; i < select->order_by.count; i++) {
        start_item(printer, i, select->order_by.count);
        put_order_item(printer, &select->order_by.items[i]);
        end_item(printer, select->order_by.count);
    }
    if (select->interpolates)
        start_clause(printer, "INTERPOLATE");
    for (u32 i = 0; i < select->interpolate.count; i++) {
        put(printer, i ? ", " : " (");
        print_name(printer->out, select->interpolate.items[i]->alias);
        put(printer, " AS ");
        put_without_alias(printer, select->interpolate.items[i]);
    }
    put(printer, select->interpolate.count ? ")" : "");
}

static void put_limit(Printer *printer, const Node *count, const Node *offset)
{
    put_clause(printer, "LIMIT", offset ? offset : count);
    if (offset)
        put_after(printer, ", ", count);
}

static void put_limits(Printer *printer, const Select *select)
{
    if (select->limit_by_count) {
        put_limit(printer, select->limit_by_count, select->limit_by_offset);
        put(printer, select->limit_by.count ? " BY" : " BY ALL");
        if (select->limit_by.count)
            put_items(printer, select->limit_by);
    }
    if (select->limit)
        put_limit(printer, select->limit, select->offset);
    else
        put_clause(printer, "OFFSET", select->offset);
    put(printer, select->with_ties ? " WITH TIES" : "");
}

void put_setting_list(Printer *printer, SettingChanges changes)
{
    FOR_EACH (change, changes) {
        put(printer, change == changes.items ? "" : ", ");
        print_name(printer->out, change->name);
        put(printer, " = ");
        if (change->quoted)
            buffer_add_quoted(printer->out, change->value, '\'');
        else
            buffer_add_str(printer->out, change->to_default ? STR("DEFAULT") : change->value);
    }
}

void put_settings(Printer *printer, SettingChanges changes)
{
    if (changes.count)
        start_clause(printer, "SETTINGS ");
    put_setting_list(printer, changes);
}

static void put_set_operation(Printer *printer, const Select *select)
{
    static const char *const keywords[] = { NULL, "UNION", "INTERSECT", "EXCEPT" };
    static const char *const quantifiers[] = { "", " ALL", " DISTINCT" };
    FOR_EACH (operand, select->operands) {
        if (operand != select->operands.items) {
            start_clause(printer, keywords[select->kind]);
            put(printer, quantifiers[select->quantifier]);
            put_break(printer, " ");
        }
        ((*operand)->kind == SELECT_PLAIN ? put_select : put_subquery)(printer, *operand);
    }
}

void put_select(Printer *printer, const Select *select)
{
    if (select->kind != SELECT_PLAIN) {
        put_set_operation(printer, select);
        return;
    }
    if (select->with.count)
        put_with(printer, select);
    put(printer, select->distinct ? "SELECT DISTINCT" : "SELECT");
    put_items(printer, select->columns);
    if (select->from) {
        start_clause(printer, "FROM");
        put_source(printer, select->from);
    }
    FOR_EACH (join, select->joins)
        put_join(printer, join);
    put_clause(printer, "PREWHERE", select->prewhere);
    put_clause(printer, "WHERE", select->where);
    put_group_by(printer, select);
    put_clause(printer, "HAVING", select->having);
    put_windows(printer, select);
    put_clause(printer, "QUALIFY", select->qualify);
    put_order_by(printer, select);
    put_limits(printer, select);
    put_settings(printer, select->settings);
}

void print_select(Buffer *out, const Select *select, PrintStyle style)
{
    put_select(&(Printer){ out, style }, select);
}
