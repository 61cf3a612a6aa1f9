/* UNION, INTERSECT and EXCEPT. */
#include "sql/analysis/scope.h"
#include "sql/functions/cast.h"

static bool is_distinct(const Context *context, const Select *select)
{
    if (select->quantifier != QUANTIFIER_UNSAID)
        return select->quantifier == QUANTIFIER_DISTINCT;
    const Settings *settings = context->settings;
    const char *mode = select->kind == SELECT_UNION    ? settings->union_default_mode
                       : select->kind == SELECT_EXCEPT ? settings->except_default_mode
                                                       : settings->intersect_default_mode;
    if (!*mode)
        fail(EXPECTED_ALL_OR_DISTINCT, "Write ALL or DISTINCT after UNION, INTERSECT or EXCEPT, or give it a default "
                                       "with a setting such as union_default_mode");
    return strcmp(mode, "DISTINCT") == 0;
}

/* Gives each column the type that holds every input's. */
static void unify_types(Analysis *analysis, Rel **inputs, u32 count)
{
    Context *context = analysis->context;
    u32 width = inputs[0]->fields.count;
    for (u32 i = 0; i < count; i++) {
        if (inputs[i]->fields.count != width)
            fail(UNION_ALL_RESULT_STRUCTURES_MISMATCH, "One side of a set operation has %u columns and another has %u",
                 width, inputs[i]->fields.count);
        inputs[i] = rel_new(context, REL_PROJECT, inputs[i]);
    }
    const Expr **values = ARENA_ARRAY(analysis->scratch, const Expr *, count);
    for (u32 column = 0; column < width; column++) {
        for (u32 i = 0; i < count; i++) {
            const Field *field = &inputs[i]->inputs.items[0]->fields.items[column];
            values[i] = expr_column(context, field->id, field->type);
        }
        const Type *type = common_type_or_variant(context, values, count);
        for (u32 i = 0; i < count; i++)
            rel_add_expr(context, inputs[i], inputs[i]->inputs.items[0]->fields.items[column].name,
                         expr_cast(context, values[i], type, CAST_SQL));
    }
}

Rel *plan_union(Context *context, Rel *const *inputs, u32 count)
{
    if (count == 1)
        return inputs[0];
    Rel *all = rel_new(context, REL_UNION, NULL);
    for (u32 i = 0; i < count; i++)
        LIST_ADD(context->shared, &all->inputs, inputs[i]);
    FOR_EACH (field, inputs[0]->fields)
        LIST_ADD(context->shared, &all->fields, (Field){ rel_new_column(context), field->name, field->type });
    return all;
}

/* With ALL, the nth copy of a row is matched only by an nth copy on the other side. */
static Rel *plan_matching(Context *context, Rel *left, Rel *right, Pairing pairing, bool counts_copies)
{
    Fields fields = left->fields;
    if (counts_copies) {
        number_rows(context, &left, fields_columns(context, left->fields));
        number_rows(context, &right, fields_columns(context, right->fields));
    }
    const Expr *same =
        all_identical(context, fields_columns(context, left->fields), fields_columns(context, right->fields));
    return rel_pass_on(context, rel_join(context, left, right, KEEP_LEFT, pairing, same), fields);
}

/* Every operand ends in all the outer columns that any of them uses. */
static Rel *with_whole_domain(Scope *scope, Rel *operand, const Correlation *own)
{
    Fields fields = { operand->fields.items, operand->fields.count - own->outer.count };
    FOR_EACH (field, scope->correlation->domain->fields)
        LIST_ADD(scope->context->shared, &fields, *field);
    return rel_pass_on(scope->context, join_domain(scope, operand, own), fields);
}

Rel *plan_set_operation(Scope *scope, const Select *select)
{
    Analysis *analysis = scope->analysis;
    Context *context = scope->context;
    bool distinct = is_distinct(context, select);

    /* The first SELECT's WITH also holds for the others. */
    const Select *first = select;
    while (first->kind != SELECT_PLAIN)
        first = first->operands.items[0];
    if (context->settings->enable_global_with_statement)
        scope_declare_with(scope, first);

    u32 count = select->operands.count;
    Rel **inputs = ARENA_ARRAY(analysis->scratch, Rel *, count);
    Correlation *uses = ARENA_ZEROED(analysis->scratch, Correlation, count);
    for (u32 i = 0; i < count; i++) {
        const Select *operand = select->operands.items[i];
        Scope *own = scope_new(analysis, i || !first->with.count ? scope : scope->outer);
        own->correlation = scope->correlation && own->outer == scope ? &uses[i] : NULL;
        own->totals = scope->totals && select_has_totals(operand) ? scope->totals : TOTALS_UNSEEN;
        inputs[i] = plan_in_scope(own, operand);
        if (scope->totals == TOTALS_WANTED && !own->totals)
            inputs[i] = plan_limit(context, inputs[i], 0, 0);
    }
    for (u32 i = 0; i < count && correlated_columns(scope).count; i++)
        inputs[i] = with_whole_domain(scope, inputs[i], &uses[i]);
    unify_types(analysis, inputs, count);

    Rel *rel = inputs[0];
    if (select->kind == SELECT_UNION) {
        rel = plan_union(context, inputs, count);
    } else if (select->kind == SELECT_EXCEPT) {
        rel = plan_matching(context, rel, plan_union(context, inputs + 1, count - 1), PAIR_ANTI, !distinct);
    } else {
        analysis_expand(analysis, 0, 3 * count);
        for (u32 i = 1; i < count; i++)
            rel = plan_matching(context, rel, inputs[i], PAIR_SEMI, !distinct);
    }
    return distinct ? plan_distinct(context, rel) : rel;
}
