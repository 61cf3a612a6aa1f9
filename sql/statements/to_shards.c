#include "sql/statements/to_shards.h"

#include "sql/cluster/distributed.h"

Positions columns_to_send(Context *context, const Table *table, const GivenColumn *given)
{
    const Expr *key = destination_key(context, distributed_destination(context, table), table->fields);
    Positions sent = { 0 };
    FOR_EACH (field, table->declared) {
        DefaultKind kind = table_default_kind(table, field->id);
        if (given[field->id].value || (kind == DEFAULT_PLAIN && table->stored.id != NEW_TABLE) ||
            (kind <= DEFAULT_PLAIN && key && expr_reads(context, key, field->id)))
            LIST_ADD(context->arena, &sent, field->id);
    }
    return sent;
}

Delivery *plan_delivery(Context *context, const Table *table, Positions sent, const GivenColumn *given, Rel *plan)
{
    const ShardDestination *destination = distributed_destination(context, table);
    Fields fields = { 0 };
    FOR_EACH (position, sent) {
        Field field = table->declared.items[*position];
        if (field.id >= table->fields.count) {
            field.id = plan->fields.count;
            rel_add_expr(context, plan, field.name, given[*position].value);
        }
        LIST_ADD(context->shared, &fields, field);
    }
    const Expr *key = destination_key(context, destination, table->fields);
    if (key)
        rel_add_expr(context, plan, STR("sharding key"), expr_over_given(context, key, given));
    return delivery_create(context, destination, fields, key ? plan->fields.count - 1 : NO_KEY);
}
