/* What a SELECT from a Distributed table leaves to its shards: the functions that tell of a host, and the tables on the
 * right of a JOIN or an IN that is not GLOBAL. */
#include "sql/analysis/shards.h"

#include "sql/cluster/distributed.h"
#include "sql/cluster/expr_sql.h"
#include "sql/cluster/pushdown.h"
#include "sql/engines/lookup.h"
#include "sql/engines/open.h"
#include "sql/engines/words.h"
#include "sql/functions/function.h"
#include "sql/functions/in.h"
#include "sql/plan/rewrites.h"

bool runs_on_shards(const Scope *scope, bool is_global)
{
    if (is_global || scope->context->settings->prefer_global_in_and_join)
        return false;
    const ShardDestination *destination = scope->remote ? scope->remote->destination : NULL;
    return scope->analysis->is_on_shards || (destination && !destination_is_all_self(destination));
}

/* The rest hold the same on every host, or exist only on this one. */
static bool differs_by_host(TableName name, const Table *table)
{
    if (!table)
        return !word_is_among(name.name, "one numbers numbers_mt zeros zeros_mt");
    Engine engine = table->engine;
    return !database_is_temporary(name.database) &&
           (engine < ENGINE_SET || engine == ENGINE_FILE || engine == ENGINE_MERGE);
}

TableRows rows_on_shards(Scope *scope, TableName name, TableRows here, const TableSource *source)
{
    Context *context = scope->context;
    if (!scope->analysis->is_on_shards || open_external_table(context, name))
        return here;
    name = lookup_existing(context, name);
    const Table *table = lookup_optional(context, name, WITHOUT_PARTS);
    table = table ? lookup_storage(context, table, WITHOUT_PARTS) : NULL;
    if (table && table->engine == ENGINE_DISTRIBUTED && !strcmp(context->settings->distributed_product_mode, "local"))
        return remote_own_rows(context, distributed_destination(context, table)->table, here, source);
    return differs_by_host(name, table) ? remote_own_rows(context, name, here, source) : here;
}

const Expr *search_on_shards(Scope *scope, Str function, const Expr *left, const Rel *set, const Type *type)
{
    Context *context = scope->context;
    Rel *scan = push_to_shards(context, prune_columns(context, rel_copy(context, set)));
    if (!remote_of(scan))
        remote_fail_without_global();
    const Remote *remote = remote_copy(context, scan);
    ShardWork work = { str_format(context->shared, "%s(", function.data),
                       str_format(context->shared, ", (%s))", remote_text(context, remote, remote->columns).data),
                       remote->tables };
    const Expr *found = expr_on_shards(context, work, left, type);
    /* The result's columns are otherwise computed after the LIMIT, which is here. */
    const Select *select = scope->select;
    bool is_early = scope->in_where || scope->in_aggregate || scope->parameters || !select || select->joins.count ||
                    select->group_by.count;
    return is_early ? found : defer_once(scope, found);
}

/* Once the rows are grouped they are on this host. */
static void plan_host_fact(Scope *scope, Deferred *deferred)
{
    scope->input = rel_pass_on(scope->context, scope->input, scope->input->fields);
    rel_add_expr(scope->context, scope->input, STR("value"), deferred->inputs.items[scope->ungrouped != NULL]);
    give_last_field(scope, deferred);
}

const Expr *fact_of_shard(Scope *scope, const Function *function, Exprs arguments, const Expr *here)
{
    Context *context = scope->context;
    Str name = str_of(function->name);
    const Remote *remote = scope->remote;
    if (!remote || !remote->destination || here->kind != EXPR_CONSTANT)
        return here;
    if (str_is(name, "shardCount"))
        return integer_constant(context, TYPE_UINT32, remote->destination->shards.count);
    if (!word_is_among(name, "hostName shardNum getMacro uptime tcpPort getServerPort serverUUID filesystemCapacity "
                             "filesystemAvailable"))
        return here;
    Str text = str_is(name, "shardNum")
                   ? STR(SHARD_NUMBER_MARK)
                   : str_format(context->shared, "%s(%s)", name.data,
                                arguments.count ? constant_sql(context, arguments.items[0]).data : "");
    const Expr *both[] = { expr_on_shards(context, (ShardWork){ text, STR("") }, NULL, here->type), here };
    Exprs inputs = { arena_copy(scope->analysis->scratch, both, sizeof both), COUNT_OF(both) };
    FOR_EACH (earlier, scope->deferred)
        if ((*earlier)->plan == plan_host_fact && exprs_equal((*earlier)->inputs, inputs))
            return (*earlier)->column;
    return defer(scope, (Deferred){ plan_host_fact, inputs }, here->type);
}
