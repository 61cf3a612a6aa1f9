/* Finding an element by position, value or key. A search is a lambda around `equals` or `like`, so it compares as
 * they do, with their loops, and looks at a dictionary's entries only once. */
#include "sql/functions/collections/arrays.h"
#include "sql/functions/families.h"
#include "sql/functions/in.h"
#include "sql/functions/number.h"
#include "sql/functions/open/open.h"

static const Vector *run_element(const Batch *batch)
{
    Operand spans = operand_of(batch->arguments[0]);
    Operand wanted = operand_of(batch->arguments[1]);
    u32 *positions = ARENA_ARRAY(batch->arena, u32, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Span span = OPERAND_AT(Span, spans, row);
        i64 position = OPERAND_AT(i64, wanted, row);
        u64 index = position < 0 ? span.size + (u64)position : (u64)position - 1;
        positions[row] = index < span.size ? span.start + index : NO_ELEMENT;
    }
    return elements_pick(batch->arena, batch->call->result, elements_under(batch->arguments[0]), positions,
                         batch->rows);
}

/* Equality by which NULL is NULL. */
static const Expr *expr_matches(Context *context, const Expr *a, const Expr *b)
{
    if (a->type->id == TYPE_DYNAMIC || b->type->id == TYPE_DYNAMIC)
        context = context_with_lenient_dynamics(context->arena, context);
    const Expr *equal = EXPR_CALL_OF(context, "equals", a, b);
    if (!equal->type->nullable)
        return equal;
    if (a->type->id == TYPE_TUPLE && b->type->id == TYPE_TUPLE)
        return EXPR_CALL_OF(context, "equals", EXPR_CALL_OF(context, "array", a), EXPR_CALL_OF(context, "array", b));
    const Expr *both_null =
        EXPR_CALL_OF(context, "and", EXPR_CALL_OF(context, "isNull", a), EXPR_CALL_OF(context, "isNull", b));
    return EXPR_CALL_OF(context, "ifNull", equal, both_null);
}

/* What a search of argument 0 looks at: the element, or a map's key (field 0) or value. */
static const Expr *candidate(Context *context, Call *call, u32 field)
{
    call_expect(context, call, 0, type_is_array_or_map(call->types[0]), "an array or a map");
    const Expr *element = call_operand(context, call, 1, 0);
    return call->types[0]->id == TYPE_MAP ? expr_field(context, element, field) : element;
}

static bool can_match(Context *context, const Type *a, const Type *b)
{
    if (a->id == TYPE_NOTHING || b->id == TYPE_NOTHING)
        return true;
    return (type_is_number(a) && type_is_number(b)) || common_type_or_null(context, (const Type *[]){ a, b }, 2);
}

static const Expr *match_of(Context *context, Call *call, u32 field)
{
    const Expr *element = candidate(context, call, field);
    if (!can_match(context, element->type, call->types[1]))
        fail(NO_COMMON_TYPE, "%s cannot look for %s among values of type %s", call->function->name,
             type_name(context->arena, call->types[1]), type_name(context->arena, element->type));
    call->data = NULL;
    return expr_matches(context, element, call_operand(context, call, 1, 1));
}

/* The lambda captures argument 1, so the evaluator does not pass its NULLs on. */
static void pass_on_null_key(Context *context, Call *call, const Type *result)
{
    const Expr *key = call->arguments[1];
    if (!key->type->nullable || !type_can_be_nullable(result))
        return;
    const Expr *value =
        EXPR_CALL_OF(context, call->function->name, call->arguments[0], EXPR_CALL_OF(context, "assumeNotNull", key));
    call->replacement = expr_null_where(context, key, value);
}

static void bind_element(Context *context, Call *call)
{
    const Type *list = type_without_low_cardinality(context, call->types[0]);
    call_expect(context, call, 0, type_is_array_or_map(list), "an array or a map");
    bool or_null = call->data != NULL;
    const Type *element = list->children[0];
    if (list->id == TYPE_MAP) {
        call_expect(context, call, 1, can_match(context, element->children[0], call->types[1]), "like the map's keys");
        call_use_lambda(context, call, 1, match_of(context, call, 0));
        call->kernel = run_array_first;
        element = element->children[1];
        pass_on_null_key(context, call, element);
    } else {
        call_take_integer(context, call, 1);
        call->takes_constants = true;
    }
    call->result = or_null && type_can_be_nullable(element) ? type_nullable(context->shared, element) : element;
}

/* Whether IN finds exactly what `equals` would. */
static bool suits_set(const Type *element, const Type *needle)
{
    bool integers = type_is_integer(element) && type_is_integer(needle);
    return !element->nullable && !needle->nullable &&
           (integers || (element->id == TYPE_STRING && needle->id == TYPE_STRING));
}

static void bind_has(Context *context, Call *call)
{
    const Type *list = call->types[0];
    if (list->id == TYPE_ARRAY && call_constant(call, 0) && !call_constant(call, 1) &&
        suits_set(list->children[0], call->types[1])) {
        const Expr *found = expr_in_list(context, call->arguments[1], call->arguments[0], false);
        call->replacement = expr_cast(context, found, type_of(TYPE_UINT8), CAST_SQL);
        return;
    }
    call_use_lambda(context, call, 1, match_of(context, call, 0));
    call->result = type_of(TYPE_UINT8);
}

static void bind_number_of_match(Context *context, Call *call)
{
    call_take_array(context, call, 0);
    call_use_lambda(context, call, 1, match_of(context, call, 0));
    call->result = type_of(TYPE_UINT64);
}

static void bind_remove(Context *context, Call *call)
{
    call_take_array(context, call, 0);
    call_use_lambda(context, call, 1, EXPR_CALL_OF(context, "not", match_of(context, call, 0)));
    call->result = call->types[0];
}

static const u32 keys = 0;
static const u32 values = 1;

static void bind_map_contains(Context *context, Call *call)
{
    call_take_map(context, call, 0);
    call_use_lambda(context, call, 1, match_of(context, call, *(const u32 *)call->data));
    call->result = type_of(TYPE_UINT8);
}

static void bind_map_like(Context *context, Call *call)
{
    for (u32 i = 0; i < call->count; i++) {
        if (call->types[i]->id == TYPE_NOTHING && call->types[i]->nullable) {
            call->replacement = expr_default(context, call->types[i]);
            return;
        }
    }
    call_take_map(context, call, 0);
    const Expr *text = candidate(context, call, *(const u32 *)call->data);
    call_use_lambda(context, call, 1, EXPR_CALL_OF(context, "like", text, call_operand(context, call, 1, 1)));
    call->data = NULL;
    call->result = call->kernel == run_array_filter ? call->types[0] : type_of(TYPE_UINT8);
    pass_on_null_key(context, call, call->result);
}

#define SEARCH(name, bind, kernel) name, 2, 2, bind, kernel, .takes_nulls = true, .drops_low_cardinality = true

// clang-format off
const Function array_lookup_functions[] = {
    { "arrayElement", 2, 2, bind_element, run_element, .drops_low_cardinality = true,
      .doc = "An array's element, counting from 1 or back from the end, or a map's value. A missing one is the default.",
      .example = { "[10, 20, 30][-1]", "30" } },
    { "arrayElementOrNull", 2, 2, bind_element, run_element, &(const bool){ true }, .drops_low_cardinality = true,
      .doc = "As arrayElement, but a missing one is NULL.", .example = { "arrayElementOrNull([1], 2)", "\\N" } },
    { SEARCH("has", bind_has, run_array_exists),
      .doc = "Whether an array has an element, or a map a key. NULL is found too.",
      .example = { "has([1, NULL], NULL)", "1" } },
    { SEARCH("indexOf", bind_number_of_match, run_array_first_index), .aliases = "indexOfAssumeSorted",
      .doc = "An element's first position, from 1, or 0.", .example = { "indexOf([5, 6], 6)", "2" } },
    { SEARCH("countEqual", bind_number_of_match, run_array_count),
      .doc = "How many elements equal a value.", .example = { "countEqual([1, 2, 1], 1)", "2" } },
    { SEARCH("arrayRemove", bind_remove, run_array_filter), .aliases = "array_remove",
      .doc = "The elements that differ from a value.", .example = { "arrayRemove([1, 2, 1], 1)", "[2]" } },
    { SEARCH("mapContainsKey", bind_map_contains, run_array_exists), .data = &keys, .aliases = "mapContains",
      .doc = "Whether a map has a key.", .example = { "mapContainsKey(map('a', 1), 'a')", "1" } },
    { SEARCH("mapContainsValue", bind_map_contains, run_array_exists), .data = &values,
      .doc = "Whether a map has a value.", .example = { "mapContainsValue(map('a', 1), 2)", "0" } },
    { SEARCH("mapContainsKeyLike", bind_map_like, run_array_exists), .data = &keys,
      .doc = "Whether a key matches a LIKE pattern.", .example = { "mapContainsKeyLike(map('ab', 1), 'a%')", "1" } },
    { SEARCH("mapContainsValueLike", bind_map_like, run_array_exists), .data = &values,
      .doc = "Whether a value matches a LIKE pattern.",
      .example = { "mapContainsValueLike(map(1, 'ab'), 'b%')", "0" } },
    { SEARCH("mapExtractKeyLike", bind_map_like, run_array_filter), .data = &keys,
      .doc = "The pairs whose keys match a LIKE pattern.",
      .example = { "mapExtractKeyLike(map('ab', 1, 'b', 2), 'a%')", "{'ab':1}" } },
    { SEARCH("mapExtractValueLike", bind_map_like, run_array_filter), .data = &values,
      .doc = "The pairs whose values match a LIKE pattern.",
      .example = { "mapExtractValueLike(map(1, 'ab', 2, 'b'), 'a%')", "{1:'ab'}" } },
    { 0 },
};
// clang-format on
