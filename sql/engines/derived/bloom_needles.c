/* Works out what a Bloom filter must hold for a condition to be true of a row. NULL always says that nothing is known.
 */
#include <math.h>

#include "sql/engines/derived/bloom.h"
#include "sql/exec/evaluator.h"
#include "sql/exec/mask.h"
#include "sql/functions/arguments.h"
#include "sql/functions/in.h"

/* Shared subexpressions can make a small condition a huge tree. What lies past this many is taken as unknown. */
#define MOST_STEPS 2000
/* With more values than this, a filter holds one of them by chance. */
#define MOST_VALUES 10000

typedef struct {
    Context *context;
    const SkipIndex *index;
    Exprs subjects;
    u32 steps;
} Search;

/* How a constant relates to the value that is looked for. */
typedef enum { IS_VALUE, IS_PREFIX, IS_SUFFIX, IS_INSIDE, IS_TOKEN, IS_PATTERN } Likeness;

/* What the function's first argument is. */
typedef enum { OF_VALUE, OF_ELEMENTS, OF_MAP_KEYS, OF_MAP_VALUES } Haystack;

typedef enum { ONE_CONSTANT, ANY_LISTED, ALL_LISTED } Listed;

typedef struct {
    const char *function;
    Likeness likeness;
    Listed listed;
    Haystack haystack;
} Form;

static const Form forms[] = {
    { "equals", IS_VALUE },
    { "in", IS_VALUE, ANY_LISTED },
    { "like", IS_PATTERN },
    { "startsWith", IS_PREFIX },
    { "endsWith", IS_SUFFIX },
    { "multiSearchAny", IS_INSIDE, ANY_LISTED },
    { "hasToken", IS_TOKEN },
    { "hasTokenOrNull", IS_TOKEN },
    { "hasAnyTokens", IS_TOKEN, ANY_LISTED },
    { "hasAllTokens", IS_TOKEN, ALL_LISTED },
    { "has", IS_VALUE, ONE_CONSTANT, OF_ELEMENTS },
    { "hasAny", IS_VALUE, ANY_LISTED, OF_ELEMENTS },
    { "hasAll", IS_VALUE, ALL_LISTED, OF_ELEMENTS },
    { "mapContainsKey", IS_VALUE, ONE_CONSTANT, OF_MAP_KEYS },
    { "mapContainsValue", IS_VALUE, ONE_CONSTANT, OF_MAP_VALUES },
    { "mapContainsKeyLike", IS_PATTERN, ONE_CONSTANT, OF_MAP_KEYS },
    { "mapContainsValueLike", IS_PATTERN, ONE_CONSTANT, OF_MAP_VALUES },
};

/* Gathers needles, of which some may be NULL. */
typedef struct {
    Needle needle;
    bool has_unknown;
} Group;

static void group_add(const Search *search, Group *group, const Needle *needle)
{
    if (needle)
        LIST_ADD(search->context->shared, &group->needle.below, needle);
    group->has_unknown |= !needle;
}

static const Needle *group_finish(const Search *search, const Group *group)
{
    if (group->needle.needs_all ? !group->needle.below.count : group->has_unknown)
        return NULL;
    return arena_copy(search->context->shared, &group->needle, sizeof group->needle);
}

static void hash_pattern(const Search *search, Hashes *hashes, Str pattern)
{
    Arena *shared = search->context->shared;
    Buffer piece = { search->context->arena };
    u32 open = 0;
    for (size_t at = 0; at < pattern.size; at++) {
        char byte = pattern.data[at];
        if (byte == '%' || byte == '_') {
            bloom_hash_text(shared, hashes, search->index, (Str){ piece.data, piece.size }, open | OPEN_END);
            piece.size = 0;
            open = OPEN_START;
            continue;
        }
        if (byte == '\\' && at + 1 < pattern.size && pattern.data[at + 1] && strchr("%_\\", pattern.data[at + 1]))
            at++;
        buffer_add_byte(&piece, pattern.data[at]);
    }
    bloom_hash_text(shared, hashes, search->index, (Str){ piece.data, piece.size }, open);
}

static void hash_text(const Search *search, Hashes *hashes, Str text, Likeness likeness)
{
    bool is_whole = likeness == IS_VALUE || (likeness == IS_TOKEN && search->index->cutting == CUT_TOKENS);
    u32 open = is_whole                ? 0
               : likeness == IS_PREFIX ? OPEN_END
               : likeness == IS_SUFFIX ? OPEN_START
                                       : OPEN_START | OPEN_END;
    if (likeness == IS_PATTERN)
        hash_pattern(search, hashes, text);
    else
        bloom_hash_text(search->context->shared, hashes, search->index, text, open);
}

/* The one value of `type` that equals the constant, as one row. A float's zero and NaN have several. */
static const Vector *as_stored(Context *context, const Vector *constant, const Type *type)
{
    Arena *arena = context->arena;
    const Type *own = type_plain(arena, constant->type);
    if (type_is_integer(type) && type_is_integer(own))
        return vector_cast_fitting(context, arena, constant, type_plain(context->shared, type));
    if (type_is_float(own) && (vector_f64(constant, 0) == 0 || isnan(vector_f64(constant, 0))))
        return NULL;
    bool is_same = type_equal(own, type_plain(arena, type)) ||
                   (own->id == type->id && type_is_datetime(type) && own->scale == type->scale) ||
                   (type->id == TYPE_ENUM && type_is_integer(own) && own->layout == type->layout);
    return is_same ? constant : NULL;
}

static const Needle *needle_of(const Search *search, u32 subject, const Vector *constants, u32 row, Likeness likeness)
{
    Context *context = search->context;
    const Type *type = search->subjects.items[subject]->type;
    type = type->id == TYPE_ARRAY ? type->children[0] : type;
    Needle needle = { true, subject };
    if (vector_is_null(constants, row))
        return NULL;
    if (type_is_string(type) && type_is_string(constants->type)) {
        hash_text(search, &needle.hashes, vector_str(constants, row), likeness);
    } else if (likeness == IS_VALUE && layout_is_fixed(type->layout)) {
        const Vector *value = as_stored(context, vector_slice(context->arena, constants, row, 1), type);
        if (value && value->rows)
            LIST_ADD(context->shared, &needle.hashes, bloom_hash_value(value, 0));
    }
    return needle.hashes.count ? arena_copy(context->shared, &needle, sizeof needle) : NULL;
}

/* Without a conversion that the call has added for itself. */
static const Expr *first_operand(const Call *call)
{
    const Expr *operand = call->arguments[0];
    bool is_added = expr_is_call(operand, "CAST") && expr_equal(operand->call->arguments[0], call->written[0]);
    return is_added ? call->written[0] : operand;
}

static bool is_subject(const Expr *subject, const Expr *operand, Haystack haystack)
{
    if (!subject || (subject->type->id == TYPE_ARRAY) != (haystack != OF_VALUE))
        return false;
    if (operand->type->id != TYPE_MAP)
        return haystack <= OF_ELEMENTS && expr_equal(subject, operand);
    return expr_is_call(subject, haystack == OF_MAP_VALUES ? "mapValues" : "mapKeys") &&
           expr_equal(subject->call->arguments[0], operand);
}

static const Needle *look_for(const Search *search, const Expr *operand, const Vector *constants, Form form)
{
    for (u32 subject = 0; subject < search->subjects.count; subject++) {
        if (!is_subject(search->subjects.items[subject], operand, form.haystack))
            continue;
        Group group = { { form.listed == ALL_LISTED } };
        for (u32 row = 0; row < constants->rows; row++)
            group_add(search, &group, needle_of(search, subject, constants, row, form.likeness));
        return group_finish(search, &group);
    }
    return NULL;
}

static bool may_hold_for_default(Context *context, const Expr *condition, const Expr *operand)
{
    Exprs known = { &operand, 1 };
    const Expr *test = expr_in_terms_of(context, condition, known, exprs_as_columns(context, known));
    if (!test || test->can_fail)
        return true;
    const Vector *value = vector_flatten(context->arena, vector_defaults(context->arena, operand->type, 1));
    return mask_of_true(context->arena, evaluate(context, context->arena, test, &(Block){ 1, 1, &value }))[0];
}

/* A missing element reads as the default. If the condition is false of that, the element must be there. */
static const Needle *look_in_element(const Search *search, const Expr *condition, const Expr *element,
                                     const Vector *constants, Form form)
{
    const Expr *collection = first_operand(element->call);
    const Expr *key = element->call->written[1];
    bool is_map = collection->type->id == TYPE_MAP;
    Group group = { { true } };
    form.haystack = is_map ? OF_MAP_VALUES : OF_ELEMENTS;
    group_add(search, &group, look_for(search, collection, constants, form));
    if (is_map && key->kind == EXPR_CONSTANT)
        group_add(search, &group, look_for(search, collection, key->value, (Form){ .haystack = OF_MAP_KEYS }));
    const Needle *needle = group_finish(search, &group);
    return needle && !may_hold_for_default(search->context, condition, element) ? needle : NULL;
}

/* A row for each. NULL if they are not constant. */
static const Vector *constants_of(Context *context, const Expr *condition, const Form *form)
{
    const Call *call = condition->call;
    if (expr_is_call(condition, "in"))
        return in_set_values(call);
    if (call->written_count != 2)
        return NULL;
    const Expr *constant = call->count == 2 && !call->lambda ? call->arguments[1] : call->written[1];
    if (constant->kind != EXPR_CONSTANT || (constant->type->id == TYPE_ARRAY) != (form->listed != ONE_CONSTANT))
        return NULL;
    if (form->listed == ONE_CONSTANT)
        return constant->value;
    Span span = vector_span(constant->value, 0);
    return vector_slice(context->arena, constant->value->entries->children[0], span.start, span.size);
}

static const Needle *analyse_form(const Search *search, const Expr *condition, const Form *form)
{
    const Vector *constants = constants_of(search->context, condition, form);
    if (!constants || constants->rows > MOST_VALUES)
        return NULL;
    const Expr *operand = first_operand(condition->call);
    const Needle *needle = look_for(search, operand, constants, *form);
    if (!needle && form->haystack == OF_VALUE && expr_is_call(operand, "arrayElement"))
        return look_in_element(search, condition, operand, constants, *form);
    return needle;
}

static const Needle *analyse(Search *search, const Expr *condition)
{
    if (++search->steps > MOST_STEPS)
        return NULL;
    for (const Form *form = forms; form < forms + COUNT_OF(forms); form++)
        if (expr_is_call(condition, form->function))
            return analyse_form(search, condition, form);
    Group group = { { expr_is_call(condition, "and") } };
    if (!group.needle.needs_all && !expr_is_call(condition, "or"))
        return NULL;
    for (u32 i = 0; i < condition->call->count; i++)
        group_add(search, &group, analyse(search, condition->call->arguments[i]));
    return group_finish(search, &group);
}

const void *bloom_needles(Context *context, const SkipIndex *index, Exprs subjects, const Expr *condition)
{
    return analyse(&(Search){ context, index, subjects }, condition);
}
