#include "sql/exec/evaluator.h"

#include "sql/exec/apply.h"
#include "sql/exec/mask.h"
#include "sql/plan/expr_map.h"

/* The rows that an expression is being computed for: the whole block, or some rows of an outer scope. */
typedef struct Scope {
    const struct Scope *outer;
    const u32 *rows;
    u32 count;
    u64 number;
} Scope;

typedef struct Node {
    const Expr *expr;
    struct Node **arguments;
    u32 position;
    bool worth_skipping;
    void *state;
    Evaluator *lambda;
    const Vector *value; /* for the rows of the scope with this number */
    u64 scope_number;
} Node;

struct Evaluator {
    Context *context;
    Node **roots;
    u32 count;
    bool is_eager;
    u64 scopes_made;
    Arena *arena; /* these two are the current block's */
    const Block *input;
};

static Node *compile(Context *context, ExprMap *nodes, const Expr *expr, const Fields *input)
{
    Node *node = (Node *)expr_map_get(nodes, expr);
    if (node && (node->expr == expr || !expr->varies))
        return node;
    node = ARENA_NEW(nodes->arena, Node, expr, .worth_skipping = expr->can_fail);
    if (expr->kind == EXPR_COLUMN)
        node->position = input ? fields_position(input, expr->column) : expr->column;
    if (expr->kind == EXPR_CALL) {
        const Call *call = expr->call;
        node->worth_skipping |= call->costly;
        node->arguments = ARENA_ARRAY(nodes->arena, Node *, call->count);
        for (u32 i = 0; i < call->count; i++) {
            node->arguments[i] = compile(context, nodes, call->arguments[i], input);
            node->worth_skipping |= node->arguments[i]->worth_skipping;
        }
        if (call->lambda)
            node->lambda = evaluator_create(context, nodes->arena, &call->lambda->body, 1, NULL);
        if (call->open)
            node->state = call->open(context, nodes->arena, call);
    }
    expr_map_put(nodes, expr, node);
    return node;
}

Evaluator *evaluator_create(Context *context, Arena *arena, const Expr *const *exprs, u32 count, const Fields *input)
{
    Evaluator *evaluator = ARENA_NEW(arena, Evaluator, context, ARENA_ARRAY(arena, Node *, count), count);
    evaluator->is_eager = strcmp(context->settings->short_circuit_function_evaluation, "disable") == 0;
    ExprMap nodes = { arena };
    for (u32 i = 0; i < count; i++)
        evaluator->roots[i] = compile(context, &nodes, exprs[i], input);
    return evaluator;
}

/* The node's value if this scope or an outer one has it already. */
static const Vector *known_value(Evaluator *evaluator, const Node *node, const Scope *scope)
{
    if (node->scope_number == scope->number)
        return node->value;
    if (!scope->outer)
        return node->expr->kind == EXPR_COLUMN ? evaluator->input->columns[node->position] : NULL;
    const Vector *outer = known_value(evaluator, node, scope->outer);
    return outer ? vector_gather(evaluator->arena, outer, scope->rows, scope->count) : NULL;
}

static const Vector *compute(Evaluator *evaluator, Node *node, const Scope *scope);

/* Computes the node where `mask` is set. Other rows hold values that mean nothing. */
static const Vector *compute_where(Evaluator *evaluator, Node *node, const Scope *scope, const u8 *mask)
{
    Arena *arena = evaluator->arena;
    Selection wanted = mask_select(arena, mask, scope->count);
    bool few_to_skip = !node->expr->can_fail && wanted.count > scope->count / 8 * 7;
    if (!wanted.rows || few_to_skip)
        return compute(evaluator, node, scope);
    if (wanted.count == 0)
        return vector_defaults(arena, node->expr->type, scope->count);
    Scope inner = { scope, wanted.rows, wanted.count, ++evaluator->scopes_made };
    return vector_spread(arena, compute(evaluator, node, &inner), wanted, scope->count);
}

static u32 last_worth_skipping(const Node *node)
{
    u32 last = 0;
    for (u32 i = 1; node->expr->call->function->laziness != EAGER && i < node->expr->call->count; i++) {
        if (node->arguments[i]->worth_skipping)
            last = i;
    }
    return last;
}

/* Computes arguments 0 to `last` of and, or, if or multiIf, each only for the rows that are still undecided. */
static void compute_lazily(Evaluator *evaluator, Node *node, const Scope *scope, u32 last, const Vector **values)
{
    Arena *arena = evaluator->arena;
    Laziness laziness = node->expr->call->function->laziness;
    u32 rows = scope->count;
    u8 *undecided = memset(arena_alloc(arena, rows), 1, rows);
    const u8 *wanted = undecided;
    for (u32 i = 0; i <= last; i++) {
        Node *argument = node->arguments[i];
        bool skips = i > 0 && argument->worth_skipping;
        values[i] = skips ? compute_where(evaluator, argument, scope, wanted) : compute(evaluator, argument, scope);
        wanted = undecided;
        if (i == last || (laziness == LAZY_BRANCHES && i % 2 == 1))
            continue;
        const u8 *decided = laziness == LAZY_AND ? mask_of_false(arena, values[i]) : mask_of_true(arena, values[i]);
        if (laziness == LAZY_BRANCHES)
            wanted = mask_and(arena, undecided, decided, rows);
        mask_remove(undecided, decided, rows);
    }
}

static const Vector *compute(Evaluator *evaluator, Node *node, const Scope *scope)
{
    const Expr *expr = node->expr;
    if (expr->kind == EXPR_CONSTANT)
        return vector_slice(evaluator->arena, expr->value, 0, scope->count);
    const Vector *known = known_value(evaluator, node, scope);
    if (known)
        return known;
    const Vector **values = ARENA_ZEROED(evaluator->arena, const Vector *, expr->call->count);
    u32 last_lazy = evaluator->is_eager ? 0 : last_worth_skipping(node);
    if (last_lazy)
        compute_lazily(evaluator, node, scope, last_lazy, values);
    for (u32 i = last_lazy ? last_lazy + 1 : 0; i < expr->call->count; i++)
        values[i] = compute(evaluator, node->arguments[i], scope);
    Batch batch = { evaluator->context, evaluator->arena, expr->call, node->state, scope->count, values, node->lambda };
    node->value = apply_call(&batch, expr->type);
    node->scope_number = scope->number;
    return node->value;
}

Block evaluator_run(Evaluator *evaluator, Arena *arena, const Block *input)
{
    evaluator->arena = arena;
    evaluator->input = input;
    Scope whole = { .count = input->rows, .number = ++evaluator->scopes_made };
    Block output = block_new(arena, evaluator->count, input->rows);
    for (u32 i = 0; i < output.count; i++) {
        Node *root = evaluator->roots[i];
        const Type *type = root->expr->type;
        output.columns[i] = input->rows ? vector_retype(arena, compute(evaluator, root, &whole), type)
                                        : vector_flatten(arena, vector_defaults(arena, type, 0));
    }
    return output;
}

const Vector *evaluate(Context *context, Arena *arena, const Expr *expr, const Block *input)
{
    return evaluator_run(evaluator_create(context, arena, &expr, 1, NULL), arena, input).columns[0];
}

const Vector *lambda_run(const Batch *batch, const Vector *const *parameters, const u32 *rows, u32 count)
{
    const Lambda *lambda = batch->call->lambda;
    const Vector *const *captured = batch->arguments + call_own_count(batch->call);
    Block input = block_new(batch->arena, lambda->parameter_count + lambda->captured_count, count);
    for (u32 i = 0; i < lambda->parameter_count; i++)
        input.columns[i] = parameters[i];
    for (u32 i = 0; i < lambda->captured_count; i++)
        input.columns[lambda->parameter_count + i] = vector_dictionary(batch->arena, captured[i], rows, count);
    context_check(batch->context);
    return evaluator_run(batch->lambda, batch->arena, &input).columns[0];
}
