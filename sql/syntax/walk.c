#include "sql/syntax/walk.h"

/* A place in the tree, and the WITH clauses that hold there. */
typedef struct Place Place;
struct Place {
    const Visitor *visitor;
    const Place *outer;
    const Select *select;
    const WithItem *hidden; /* without RECURSIVE, a query does not see its own name */
};

static void visit_select(const Place *outer, const Select *select);
static void visit_node(const Place *place, const Node *node);

static void visit_nodes(const Place *place, Nodes nodes)
{
    FOR_EACH (node, nodes)
        visit_node(place, *node);
}

static void visit_order(const Place *place, OrderItems items)
{
    FOR_EACH (item, items) {
        const Node *parts[] = { item->expression, item->fill_from, item->fill_to, item->fill_step,
                                item->fill_staleness };
        visit_nodes(place, (Nodes){ parts, COUNT_OF(parts) });
    }
}

static void visit_window(const Place *place, const Window *window)
{
    visit_nodes(place, window->partition_by);
    visit_order(place, window->order_by);
    visit_node(place, window->start.offset);
    visit_node(place, window->end.offset);
}

static void visit_node(const Place *place, const Node *node)
{
    if (!node)
        return;
    if (place->visitor->node)
        place->visitor->node(place->visitor->data, node);
    visit_nodes(place, node->parameters);
    visit_nodes(place, node->arguments);
    if (node->window)
        visit_window(place, node->window);
    if (node->kind == NODE_SUBQUERY)
        visit_select(place, node->select);
    for (u32 i = 0; node->kind == NODE_MATCHER && i < node->transformers.count; i++)
        visit_nodes(place, node->transformers.items[i].items);
}

static bool is_named_query(const Place *place, TableName name)
{
    for (; place->select && !name.database.size; place = place->outer) {
        FOR_EACH (item, place->select->with)
            if (item->select && item != place->hidden && str_equal(item->name, name.name))
                return true;
    }
    return false;
}

static void visit_source(const Place *place, const TableSource *source)
{
    if (place->visitor->source)
        place->visitor->source(place->visitor->data, source, is_named_query(place, source->table));
    visit_node(place, source->function);
    if (source->subquery)
        visit_select(place, source->subquery);
}

static void visit_plain_select(const Place *outer, const Select *select)
{
    Place place = { outer->visitor, outer, select };
    FOR_EACH (item, select->with) {
        visit_node(&place, item->expression);
        if (item->select)
            visit_select(&(Place){ outer->visitor, outer, select, select->recursive ? NULL : item }, item->select);
    }
    if (select->from)
        visit_source(&place, select->from);
    FOR_EACH (join, select->joins) {
        visit_source(&place, &join->source);
        visit_node(&place, join->on);
        visit_nodes(&place, join->columns);
    }
    const Node *clauses[] = { select->prewhere,       select->where,           select->having, select->qualify,
                              select->limit_by_count, select->limit_by_offset, select->limit,  select->offset };
    const Nodes lists[] = {
        select->columns, select->group_by, select->interpolate, select->limit_by, { clauses, COUNT_OF(clauses) }
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        visit_nodes(&place, lists[i]);
    FOR_EACH (set, select->grouping_sets)
        visit_nodes(&place, *set);
    FOR_EACH (window, select->windows)
        visit_window(&place, window);
    visit_order(&place, select->order_by);
}

static void visit_select(const Place *outer, const Select *select)
{
    if (select->kind == SELECT_PLAIN) {
        visit_plain_select(outer, select);
        return;
    }
    /* The first SELECT's WITH also holds for the others. */
    Place shared = { outer->visitor, outer, select };
    while (shared.select->kind != SELECT_PLAIN)
        shared.select = shared.select->operands.items[0];
    for (u32 i = 0; i < select->operands.count; i++)
        visit_select(i ? &shared : outer, select->operands.items[i]);
}

void walk_node(const Visitor *visitor, const Node *node)
{
    visit_node(&(Place){ visitor }, node);
}

void walk_select(const Visitor *visitor, const Select *select)
{
    visit_select(&(Place){ visitor }, select);
}

static void visit_ttl_rule(const Place *place, const TtlRule *rule)
{
    visit_node(place, rule->time);
    visit_node(place, rule->where);
    visit_nodes(place, rule->group_by);
    FOR_EACH (assignment, rule->assignments)
        visit_node(place, assignment->value);
}

void walk_create(const Visitor *visitor, const Create *create)
{
    const Place *place = &(Place){ visitor };
    FOR_EACH (column, create->columns) {
        visit_node(place, column->default_value);
        visit_node(place, column->ttl);
    }
    FOR_EACH (index, create->indexes)
        visit_node(place, index->expression);
    FOR_EACH (projection, create->projections)
        visit_select(place, projection->select);
    FOR_EACH (constraint, create->constraints)
        visit_node(place, constraint->condition);
    const EngineClauses *storage = &create->storage;
    const Node *keys[] = { storage->partition_by, storage->primary_key, storage->order_by, storage->sample_by };
    visit_nodes(place, (Nodes){ keys, COUNT_OF(keys) });
    FOR_EACH (rule, storage->ttl)
        visit_ttl_rule(place, rule);
}
