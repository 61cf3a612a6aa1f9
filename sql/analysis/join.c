/* Joins of tables, as written. The optimiser finds their keys and their order. */
#include "sql/analysis/shards.h"
#include "sql/functions/cast.h"

/* A column of USING, on each side. */
typedef struct {
    Str name;
    ScopeColumn *left;
    ScopeColumn *right;
} Shared;

typedef struct {
    Scope *scope;
    const Join *join;
    KeptSides kept;
    Rel *left;  /* a PROJECT, to which casts are added */
    Rel *right; /* the same */
    LIST(Shared) shared;
} Joining;

const Expr *all_identical(Context *context, Exprs left, Exprs right)
{
    Exprs conjuncts = { 0 };
    for (u32 i = 0; i < left.count; i++)
        LIST_ADD(context->arena, &conjuncts, EXPR_CALL_OF(context, "isNotDistinctFrom", left.items[i], right.items[i]));
    return expr_conjunction(context, conjuncts);
}

static KeptSides kept_sides(JoinKind kind)
{
    return kind == JOIN_LEFT    ? KEEP_LEFT
           : kind == JOIN_RIGHT ? KEEP_RIGHT
           : kind == JOIN_FULL  ? KEEP_BOTH
                                : KEEP_NEITHER;
}

static Pairing pairing_of(const Settings *settings, const Join *join)
{
    static const Pairing pairings[] = { PAIR_ALL, PAIR_ALL, PAIR_ANY, PAIR_ASOF, PAIR_SEMI, PAIR_ANTI };
    Pairing pairing = pairings[join->strictness];
    JoinKind kind = join->kind;
    if (join->strictness == MATCH_UNSAID && kind <= JOIN_FULL) {
        if (!*settings->join_default_strictness)
            fail(EXPECTED_ALL_OR_ANY, "Write ALL or ANY before JOIN, or set join_default_strictness");
        pairing = strcmp(settings->join_default_strictness, "ANY") == 0 ? PAIR_ANY : PAIR_ALL;
    }
    if (pairing == PAIR_ANY && kind == JOIN_FULL && settings->any_join_distinct_right_table_keys)
        return pairing;
    if ((pairing == PAIR_SEMI || pairing == PAIR_ANTI) && kind != JOIN_LEFT && kind != JOIN_RIGHT)
        fail(SYNTAX_ERROR, "A SEMI or ANTI join must be LEFT or RIGHT");
    if (pairing != PAIR_ALL && (kind == JOIN_CROSS || kind == JOIN_PASTE))
        fail(SYNTAX_ERROR, "A CROSS or PASTE join takes no ANY or ASOF");
    if (pairing != PAIR_ALL && (kind == JOIN_FULL || (pairing == PAIR_ASOF && kind == JOIN_RIGHT)))
        fail(NOT_IMPLEMENTED, "FULL ANY, FULL ASOF and RIGHT ASOF joins are not supported");
    return pairing;
}

static Rel *projection_of(Context *context, Rel *input)
{
    return rel_pass_on(context, input, input->fields);
}

/* Without the projection, if nothing was added to it. */
static Rel *finish_projection(Rel *project)
{
    Rel *input = project->inputs.items[0];
    return project->fields.count == input->fields.count ? input : project;
}

/* A column that the projection itself computes is cast from its expression. */
static void cast_column(Scope *scope, Rel *project, ScopeColumn *column, const Type *type)
{
    Context *context = scope->context;
    if (type_equal(column->field.type, type))
        return;
    const Expr *value = project->exprs.items[fields_position(&project->fields, column->field.id)];
    column->field.id =
        rel_add_expr(context, project, column->field.name, expr_cast(context, value, type, CAST_SQL))->column;
    column->field.type = type;
}

static void make_nullable(Scope *scope, Rel *project, ScopeColumns columns)
{
    FOR_EACH (column, columns)
        if (type_can_be_nullable((*column)->field.type))
            cast_column(scope, project, *column, type_nullable(scope->context->shared, (*column)->field.type));
}

/* The left side of an item of USING, which may be `expression AS name`. The right table is not in the scope yet. */
static ScopeColumn *left_of_using(Scope *scope, const Node *node)
{
    if (!node_is_word(node) && !node->alias.size)
        fail(NOT_IMPLEMENTED, "USING takes the plain names of columns, or expressions with an alias");
    if (node_is_word(node)) {
        u32 used;
        ScopeColumn *column = scope_find_column(scope, node->parts, &used);
        const Alias *alias = name_map_get(&scope->aliases, node->parts.items[0]);
        bool takes_alias = alias && scope->context->settings->analyzer_compatibility_join_using_top_level_identifier;
        if (!takes_alias && !column)
            fail(UNKNOWN_IDENTIFIER, "USING needs a column `%s` on the left of the join", node->parts.items[0].data);
        if (!takes_alias)
            return column;
    }
    const Expr *value = resolve_without_alias(scope, node);
    refuse_aggregates(scope, value, "USING");
    value = ready(scope, value);
    if (!fields_cover(scope->context, &scope->input->fields, value))
        fail(NOT_IMPLEMENTED, "USING cannot use an outer query's column");
    value = as_column(scope, value);
    return ARENA_NEW(scope->analysis->scratch, ScopeColumn, { value->column, STR("key"), value->type }, NO_TABLE);
}

static void share_column(Joining *joining, const ScopeTable *right, ScopeColumn *left, Str name)
{
    Scope *scope = joining->scope;
    Shared shared = { name, left, name_map_get(&right->by_name, name) };
    if (!shared.right)
        fail(UNKNOWN_IDENTIFIER, "USING needs a column `%s` on the right of the join", name.data);
    const Type *types[] = { shared.left->field.type, shared.right->field.type };
    const Type *common = common_type(scope->context, types, 2);
    cast_column(scope, joining->left, shared.left, common);
    cast_column(scope, joining->right, shared.right, common);
    LIST_ADD(scope->analysis->scratch, &joining->shared, shared);
}

static void find_shared(Joining *joining, const ScopeTable *right, ScopeColumns left_using, ScopeColumns left_starred)
{
    for (u32 i = 0; i < left_using.count; i++) {
        const Node *node = joining->join->columns.items[i];
        share_column(joining, right, left_using.items[i], node->alias.size ? node->alias : node->parts.items[0]);
    }
    FOR_EACH (column, left_starred)
        if (joining->join->natural && name_map_get(&right->by_name, (*column)->field.name))
            share_column(joining, right, *column, (*column)->field.name);
}

/* In an ASOF join, the last column of USING is the time. */
static const Expr *shared_condition(const Joining *joining)
{
    Context *context = joining->scope->context;
    Exprs conjuncts = { 0 };
    for (u32 i = 0; i < joining->shared.count; i++) {
        const Shared *shared = &joining->shared.items[i];
        bool is_time = joining->join->strictness == MATCH_ASOF && i + 1 == joining->shared.count;
        LIST_ADD(context->arena, &conjuncts,
                 EXPR_CALL_OF(context, is_time ? "greaterOrEquals" : "equals",
                              column_value(joining->scope, shared->left), column_value(joining->scope, shared->right)));
    }
    return expr_conjunction(context, conjuncts);
}

/* A bare name of USING means whichever side is there. `*` lists these first, and once. */
static void merge_shared(Joining *joining, const Expr *has_left)
{
    Scope *scope = joining->scope;
    Arena *arena = scope->analysis->scratch;
    ScopeColumns starred = { 0 };
    NameMap merged = { arena };
    FOR_EACH (shared, joining->shared) {
        const Expr *left = column_value(scope, shared->left), *right = column_value(scope, shared->right);
        const Expr *value = joining->kept == KEEP_RIGHT ? right : left;
        if (has_left) {
            value = EXPR_CALL_OF(scope->context, "if", has_left, left, right);
            value = as_column(scope, expr_cast(scope->context, value, left->type, CAST_SQL));
        }
        if (!name_map_add(&merged, shared->name, shared))
            LIST_ADD(arena, &starred, scope_make_column(scope, shared->name, value));
    }
    FOR_EACH (column, scope->starred) {
        bool is_shared = false;
        FOR_EACH (shared, joining->shared)
            is_shared |=
                *column == shared->right || (*column == shared->left && str_equal(shared->name, (*column)->field.name));
        if (!is_shared)
            LIST_ADD(arena, &starred, *column);
    }
    scope->starred = starred;
}

static const Expr *resolve_on(Scope *scope, const Node *on, Rel *join)
{
    scope_forget_aliases(scope);
    const Expr *condition = resolve_condition(scope, on, "ON");
    refuse_aggregates(scope, condition, "ON");
    if (!fields_cover(scope->context, &join->fields, condition))
        fail(INVALID_JOIN_ON_EXPRESSION, "ON cannot use arrayJoin, a correlated subquery or an outer query's column");
    return condition;
}

/* Under any_join_distinct_right_table_keys, each left row takes one match, whichever sides are kept. */
static Rel *as_any_of_right(Analysis *analysis, Rel *join)
{
    KeptSides kept = join->join.kind;
    bool keeps_left = kept == KEEP_LEFT || kept == KEEP_BOTH;
    join->join = (JoinSpec){ KEEP_LEFT, keeps_left ? PAIR_ANY : PAIR_SEMI };
    if (kept == KEEP_NEITHER || kept == KEEP_LEFT)
        return join;
    Rel *unmatched = analysis_copy(analysis, join);
    unmatched->join = (JoinSpec){ KEEP_RIGHT, PAIR_ANTI };
    Rel *both = plan_union(analysis->context, (Rel *[]){ join, unmatched }, 2);
    both->fields = (Fields){ join->fields.items, join->fields.count };
    return both;
}

void plan_table_join(Scope *scope, const Join *join)
{
    Context *context = scope->context;
    Pairing pairing = pairing_of(context->settings, join);
    ScopeColumns left_columns = { scope->columns.items, scope->columns.count };
    left_columns.items = arena_copy(scope->analysis->scratch, left_columns.items, left_columns.count * sizeof(void *));
    u32 left_starred = scope->starred.count;

    ScopeColumns left_using = { 0 };
    FOR_EACH (node, join->columns)
        LIST_ADD(scope->analysis->scratch, &left_using, left_of_using(scope, *node));

    ScopeTable source;
    scope->has_tables = false;
    TableSource joined = join->source;
    joined.joined = join;
    bool was_on_shards = scope->analysis->is_on_shards;
    scope->analysis->is_on_shards = runs_on_shards(scope, join->global || join->kind == JOIN_PASTE);
    Rel *rows = plan_source(scope, &joined, &source);
    scope->analysis->is_on_shards = was_on_shards;
    if (!plan_has_remote(rows, true))
        rows = plan_row_limit(context, rows, ROW_LIMIT(context, max_rows_in_join, SET_SIZE_LIMIT_EXCEEDED));
    const ScopeTable *table = scope_add_table(scope, source);
    Joining joining = { scope, join, kept_sides(join->kind), projection_of(context, scope->input),
                        projection_of(context, rows) };
    find_shared(&joining, table, left_using, (ScopeColumns){ scope->starred.items, left_starred });
    bool uses_nulls = context->settings->join_use_nulls;
    if (uses_nulls && (joining.kept == KEEP_RIGHT || joining.kept == KEEP_BOTH))
        make_nullable(scope, joining.left, left_columns);
    if (uses_nulls && (joining.kept == KEEP_LEFT || joining.kept == KEEP_BOTH))
        make_nullable(scope, joining.right, table->columns);
    const Expr *has_left = NULL;
    if (joining.kept == KEEP_BOTH && joining.shared.count)
        has_left = rel_add_expr(context, joining.left, STR("has left"), integer_constant(context, TYPE_UINT8, 1));

    Rel *left = finish_projection(joining.left), *right = finish_projection(joining.right);
    const Expr *condition = shared_condition(&joining);
    if (join->kind == JOIN_PASTE) {
        const Expr *position = number_rows(context, &left, (Exprs){ 0 });
        condition = EXPR_CALL_OF(context, "equals", position, number_rows(context, &right, (Exprs){ 0 }));
    }
    scope->input = rel_join(context, left, right, joining.kept, pairing, condition);
    scope->input->join.is_global = join->global || context->settings->prefer_global_in_and_join;
    if (join->on)
        scope->input->condition = resolve_on(scope, join->on, scope->input);
    if (passes_totals_on(scope))
        scope->input = join_totals(scope, join, left, right);
    else if (pairing == PAIR_ANY && context->settings->any_join_distinct_right_table_keys)
        scope->input = as_any_of_right(scope->analysis, scope->input);
    if (joining.shared.count)
        merge_shared(&joining, has_left);
}
