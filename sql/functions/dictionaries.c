/* Functions that look keys up in a dictionary, or in a table of the engine Join. */
#include "sql/analysis/analyze.h"
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/keyed/join_table.h"
#include "sql/engines/keyed/keyed.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/models/bayes_model.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"

typedef struct {
    enum { OR_ATTRIBUTE_DEFAULT, OR_ARGUMENT, OR_NULL } otherwise;
    const char *type; /* that the attribute must have, or NULL */
} Getter;

typedef struct {
    Context *context;
    const Keyed *keyed;
    Exprs key;           /* without NULLs */
    const Expr *is_null; /* NULL unless the key can be */
    const Expr *row;
} Search;

static const Keyed *named_table(Context *context, const Call *call, Engine engine)
{
    call_expect(context, call, 0, call_constant(call, 0) && call->types[0]->id == TYPE_STRING, "a constant string");
    return keyed_named(context, keyed_parse_name(context, call_constant_str(context, call, 0)), engine);
}

static const Expr *as_address(Context *context, const Expr *value)
{
    const Type *type = value->type;
    if (type->id == TYPE_UINT32)
        return EXPR_CALL_OF(context, "toIPv4", value);
    if (type->id != TYPE_IPV4 && type->id != TYPE_IPV6 &&
        (type->id != TYPE_FIXED_STRING || type->length != sizeof(u128)))
        fail(TYPE_MISMATCH, "An IP_TRIE dictionary takes an IPv4, UInt32, IPv6 or FixedString(16), not %s",
             type_name(context->arena, type));
    return value;
}

static void add_key(Search *search, const Expr *value, u32 position, bool is_exact)
{
    Context *context = search->context;
    const Type *plain = type_plain(context->shared, search->keyed->table->fields.items[position].type);
    if (search->keyed->has_prefixes) {
        value = as_address(context, value);
        plain = type_of(TYPE_IPV6);
    }
    if (value->type->nullable) {
        const Expr *is_null = EXPR_CALL_OF(context, "isNull", value);
        search->is_null = search->is_null ? EXPR_CALL_OF(context, "or", search->is_null, is_null) : is_null;
    }
    const Type *given = value->type;
    bool widens = given->id <= TYPE_UINT64 && plain->id <= TYPE_UINT64 && given->width <= plain->width;
    const Type *target = type_with_flags(context->shared, plain, given->nullable, false);
    if (is_exact && !widens && type_is_number(given) && !type_equal(given, target))
        value = EXPR_CALL_OF(context, "accurateCast", value,
                             expr_string(context, str_of(type_name(context->arena, target))));
    value = expr_cast(context, expr_cast(context, value, target, CAST_SQL), plain, CAST_INSERT);
    LIST_ADD(context->arena, &search->key, value);
}

static const Expr *no_row(const Search *search)
{
    return expr_integer(search->context, type_of(TYPE_UINT32), search->keyed->rows);
}

static void find_row(Search *search)
{
    search->row = keyed_expr_find(search->context, search->keyed, search->key);
    if (search->is_null)
        search->row = EXPR_CALL_OF(search->context, "if", search->is_null, no_row(search), search->row);
}

static const Expr *is_found(const Search *search)
{
    return EXPR_CALL_OF(search->context, "notEquals", search->row, no_row(search));
}

/* The key is the argument `index`, and a range's point the next. Then come `more` arguments. */
static Search search_dictionary(Context *context, const Call *call, u32 index, u32 more)
{
    Search search = { context, named_table(context, call, ENGINE_DICTIONARY) };
    const Keyed *keyed = search.keyed;
    u32 wanted = index + 1 + keyed->has_range + more;
    if (call->count != wanted)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "For the dictionary `%s`, %s takes %u arguments",
             keyed->table->stored.name.data, call->function->name, wanted);
    const Expr *key = call->written[index];
    bool is_tuple = key->type->id == TYPE_TUPLE;
    if ((is_tuple ? key->type->child_count : 1) != keyed->keys.count)
        fail(TYPE_MISMATCH, "The key of the dictionary `%s` is (%.*s)", keyed->table->stored.name.data,
             STR_ARG(keyed->table->sorting_key.text));
    for (u32 i = 0; i < keyed->keys.count; i++)
        add_key(&search, is_tuple ? expr_field(context, key, i) : key, i, true);
    if (keyed->has_range)
        add_key(&search, call->written[index + 1], keyed->keys.count, false);
    find_row(&search);
    return search;
}

static const Expr *either(Context *context, const Expr *condition, const Expr *value, const Expr *other, bool or_null)
{
    const Type *type = or_null ? type_nullable(context->shared, value->type) : value->type;
    const Expr *chosen = EXPR_CALL_OF(context, "if", condition, expr_cast(context, value, type, CAST_SQL),
                                      other ? expr_cast(context, other, type, CAST_SQL) : expr_default(context, type));
    return expr_cast(context, chosen, type, CAST_SQL);
}

/* `fallback` is NULL unless the getter takes one. */
static const Expr *value_of(const Search *search, const Getter *getter, u32 position, const Expr *fallback)
{
    Context *context = search->context;
    const Expr *value = keyed_expr_take(context, search->keyed, position, search->row);
    bool can_be_null = type_can_be_nullable(value->type);
    if (getter->otherwise == OR_NULL && !can_be_null)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "A value of the type %s cannot be NULL", type_name(context->arena, value->type));
    if (getter->otherwise != OR_ATTRIBUTE_DEFAULT)
        value =
            either(context, is_found(search), value, fallback, can_be_null && (!fallback || fallback->type->nullable));
    if (search->is_null && can_be_null && search->keyed->table->engine == ENGINE_DICTIONARY)
        value = either(context, EXPR_CALL_OF(context, "not", search->is_null), value, NULL, true);
    return value;
}

static const Expr *attribute_of(const Search *search, const Call *call, const Expr *name, const Expr *fallback)
{
    Context *context = search->context;
    const Getter *getter = call->data;
    const Table *table = search->keyed->table;
    call_expect(context, call, 1, name->kind == EXPR_CONSTANT && name->type->id == TYPE_STRING,
                "a constant string, or a tuple of those");
    u32 position = table_need_column(context, table, vector_str(name->value, 0), BAD_ARGUMENTS);
    const Field *field = &table->fields.items[position];
    if (position < dictionary_of(table).first_attribute)
        fail(BAD_ARGUMENTS, "`%s` is in the dictionary's key or range, and is not an attribute", field->name.data);
    const char *type = type_name(context->arena, type_plain(context->arena, field->type));
    if (getter->type && !str_is((Str){ type, strcspn(type, "(") }, getter->type))
        fail(TYPE_MISMATCH, "%s cannot give `%s`, which is %s", call->function->name, field->name.data, type);
    return value_of(search, getter, position, fallback);
}

static const Expr *predicted_class(const Search *search, const Call *call)
{
    Context *context = search->context;
    const Field *field = &search->keyed->table->fields.items[bayes_layout(context, search->keyed)->class_column];
    if (!str_equal(call_constant_str(context, call, 1), field->name))
        fail(UNSUPPORTED_METHOD, "A NAIVE_BAYES dictionary gives only its class, `%s`", field->name.data);
    const Expr *label = EXPR_CALL_OF(context, "naiveBayesClassifier", call->written[0], search->key.items[0]);
    label = expr_cast(context, label, field->type, CAST_SQL);
    if (search->is_null)
        return either(context, EXPR_CALL_OF(context, "not", search->is_null), label, NULL, true);
    return ((const Getter *)call->data)->otherwise == OR_NULL ? EXPR_CALL_OF(context, "toNullable", label) : label;
}

static void bind_get(Context *context, Call *call)
{
    bool has_fallback = ((const Getter *)call->data)->otherwise == OR_ARGUMENT;
    Search search = search_dictionary(context, call, 2, has_fallback);
    if (dictionary_of(search.keyed->table).classifies) {
        call->replacement = predicted_class(&search, call);
        return;
    }
    const Expr *names = call->written[1];
    const Expr *fallback = has_fallback ? call->written[call->count - 1] : NULL;
    u32 count = names->type->child_count;
    if (names->type->id != TYPE_TUPLE || count <= 1) {
        call->replacement = attribute_of(
            &search, call, names->type->id == TYPE_TUPLE && count ? expr_field(context, names, 0) : names, fallback);
        return;
    }
    if (fallback && (fallback->type->id != TYPE_TUPLE || fallback->type->child_count != count))
        fail(TYPE_MISMATCH, "For %u attributes, the default must be a tuple of as many values", count);
    Exprs values = { 0 };
    Names labels = { 0 };
    for (u32 i = 0; i < count; i++) {
        const Expr *name = expr_field(context, names, i);
        LIST_ADD(context->arena, &values,
                 attribute_of(&search, call, name, fallback ? expr_field(context, fallback, i) : NULL));
        LIST_ADD(context->arena, &labels, vector_str(name->value, 0));
    }
    const Type *type = type_tuple(context->shared, exprs_types(context->arena, values), labels.items, count);
    call->replacement = expr_cast(context, expr_call(context, STR("tuple"), values.items, count), type, CAST_SQL);
}

static void bind_has(Context *context, Call *call)
{
    Search search = search_dictionary(context, call, 1, 0);
    bool classifies = dictionary_of(search.keyed->table).classifies;
    call->replacement = classifies ? expr_integer(context, type_of(TYPE_UINT8), true) : is_found(&search);
}

static u32 parent_column(const Search *search)
{
    u32 parent = dictionary_of(search->keyed->table).parent;
    if (parent == NO_COLUMN)
        fail(UNSUPPORTED_METHOD, "The dictionary `%s` has no HIERARCHICAL attribute",
             search->keyed->table->stored.name.data);
    return parent;
}

static const Expr *ancestors(const Search *search)
{
    return keyed_expr_ancestors(search->context, search->keyed, parent_column(search), search->key.items[0]);
}

/* A NULL key has no relatives. */
static const Expr *unless_null(const Search *search, const Expr *keys)
{
    Context *context = search->context;
    return search->is_null ? either(context, EXPR_CALL_OF(context, "not", search->is_null), keys, NULL, false) : keys;
}

static void bind_hierarchy(Context *context, Call *call)
{
    Search search = search_dictionary(context, call, 1, 0);
    call->replacement = unless_null(&search, ancestors(&search));
}

static void bind_is_in(Context *context, Call *call)
{
    Search search = search_dictionary(context, call, 1, 1);
    call->replacement = EXPR_CALL_OF(context, "has", unless_null(&search, ancestors(&search)), call->written[2]);
}

static void bind_descendants(Context *context, Call *call)
{
    Search search = search_dictionary(context, call, 1, call->count - 2);
    i64 levels = call->count > 2 ? call_constant_integer(context, call, 2) : call->function->max_arguments == 2;
    call_expect(context, call, call->count - 1, levels >= 0, "a number of levels from 0 up");
    call->replacement = unless_null(
        &search, keyed_expr_descendants(context, search.keyed, parent_column(&search), search.key.items[0], levels));
}

/* For each value that the attribute has, the keys that have it: as a tuple of two arrays. */
static const Expr *keys_by_value(Context *context, const Keyed *keyed, const Field *attribute)
{
    const Table *table = keyed->table;
    Buffer sql = { context->arena };
    buffer_add_text(&sql, "(SELECT (groupArray(pair.1), groupArray(pair.2)) FROM (SELECT (");
    print_name(&sql, attribute->name);
    buffer_add_text(&sql, ", groupUniqArray((");
    FOR_EACH (key, keyed->keys) {
        buffer_add_text(&sql, key == keyed->keys.items ? "" : ", ");
        print_name(&sql, table->fields.items[*key].name);
    }
    buffer_add_text(&sql, "))) AS pair FROM ");
    print_name(&sql, table->stored.database);
    buffer_add_byte(&sql, '.');
    print_name(&sql, table->stored.name);
    buffer_add_text(&sql, " GROUP BY ");
    print_name(&sql, attribute->name);
    buffer_add_text(&sql, ") WHERE pair.1 IS NOT NULL)");
    return expr_constant(context, analyze_constant(context, parse_expression(context->shared, buffer_finish(&sql))));
}

static void bind_keys(Context *context, Call *call)
{
    const Keyed *keyed = named_table(context, call, ENGINE_DICTIONARY);
    u32 position = table_need_column(context, keyed->table, call_constant_str(context, call, 1), ILLEGAL_COLUMN);
    const Field *attribute = &keyed->table->fields.items[position];
    const Expr *both = keys_by_value(context, keyed, attribute);
    const Expr *keys = expr_field(context, both, 1);
    const Type *type = type_with_flags(context->shared, attribute->type, call->written[2]->type->nullable, false);
    call->replacement =
        EXPR_CALL_OF(context, "transform", expr_cast(context, call->written[2], type, CAST_SQL),
                     expr_field(context, both, 0), keys, expr_default(context, keys->type->children[0]));
}

static void bind_join_get(Context *context, Call *call)
{
    Search search = { context, named_table(context, call, ENGINE_JOIN) };
    const Table *table = search.keyed->table;
    Positions keys = search.keyed->keys;
    if (!join_table_is_any(table))
        fail(INCOMPATIBLE_TYPE_OF_JOIN, "%s needs a table of the engine Join(ANY, LEFT, ...)", call->function->name);
    if (call->count != 2 + keys.count)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The key of `%s` has %u columns", table->stored.name.data, keys.count);
    u32 position = table_need_column(context, table, call_constant_str(context, call, 1), NO_SUCH_COLUMN_IN_TABLE);
    if (position >= table->fields.count || table_key_has_column(&table->sorting_key, position))
        fail(NO_SUCH_COLUMN_IN_TABLE, "%s gives only stored columns that are not in the key", call->function->name);
    for (u32 i = 0; i < keys.count; i++)
        add_key(&search, call->written[2 + i], keys.items[i], true);
    find_row(&search);
    call->replacement = value_of(&search, call->data, position, NULL);
}

#define GETTER(otherwise, type) .data = &(const Getter){ otherwise, type }, .takes_nulls = true
#define TYPED_GETTERS(type)                                                                 \
    { "dictGet" #type,                                                                      \
      3,                                                                                    \
      4,                                                                                    \
      bind_get,                                                                             \
      GETTER(OR_ATTRIBUTE_DEFAULT, #type),                                                  \
      .doc = "dictGet for an attribute of the type " #type ".",                             \
      .example = { "dictGet" #type "('d', 'a', 1)" } },                                     \
    {                                                                                       \
        "dictGet" #type "OrDefault", 4, 5, bind_get, GETTER(OR_ARGUMENT, #type),            \
            .doc = "dictGetOrDefault for an attribute of the type " #type ".", .example = { \
                "dictGet" #type "OrDefault('d', 'a', 1, other)"                             \
            }                                                                               \
    }

const Function dictionary_functions[] = {
    { "dictGet", 3, 4, bind_get, GETTER(OR_ATTRIBUTE_DEFAULT, NULL),
      .doc = "A dictionary's attribute, or tuple of them, for a key; its DEFAULT if the key is missing.",
      .example = { "dictGet('cities', 'name', 2)" } },
    { "dictGetOrDefault", 4, 5, bind_get, GETTER(OR_ARGUMENT, NULL),
      .doc = "dictGet, with the last argument for a missing key.",
      .example = { "dictGetOrDefault('cities', 'name', 9, 'none')" } },
    { "dictGetOrNull", 3, 4, bind_get, GETTER(OR_NULL, NULL), .doc = "dictGet, with NULL for a missing key.",
      .example = { "dictGetOrNull('cities', 'name', 9)" } },
    TYPED_GETTERS(UInt8),
    TYPED_GETTERS(UInt16),
    TYPED_GETTERS(UInt32),
    TYPED_GETTERS(UInt64),
    TYPED_GETTERS(Int8),
    TYPED_GETTERS(Int16),
    TYPED_GETTERS(Int32),
    TYPED_GETTERS(Int64),
    TYPED_GETTERS(Float32),
    TYPED_GETTERS(Float64),
    TYPED_GETTERS(Date),
    TYPED_GETTERS(DateTime),
    TYPED_GETTERS(UUID),
    TYPED_GETTERS(IPv4),
    TYPED_GETTERS(IPv6),
    TYPED_GETTERS(String),
    { "dictHas", 2, 3, bind_has, .takes_nulls = true, .doc = "Whether a dictionary has the key.",
      .example = { "dictHas('cities', 2)" } },
    { "dictGetHierarchy", 2, 2, bind_hierarchy, .takes_nulls = true,
      .doc = "The key and its ancestors in a dictionary's hierarchy.",
      .example = { "dictGetHierarchy('regions', 3)" } },
    { "dictIsIn", 3, 3, bind_is_in, .takes_nulls = true,
      .doc = "Whether the second key is the first, or one of its ancestors.",
      .example = { "dictIsIn('regions', 3, 1)" } },
    { "dictGetChildren", 2, 2, bind_descendants, .takes_nulls = true, .doc = "The keys whose parent is the key.",
      .example = { "dictGetChildren('regions', 1)" } },
    { "dictGetDescendants", 2, 3, bind_descendants, .takes_nulls = true,
      .doc = "The keys below the key, the nearest first, or only those so many levels down.",
      .example = { "dictGetDescendants('regions', 1, 2)" } },
    { "dictGetKeys", 3, 3, bind_keys, .takes_nulls = true,
      .doc = "The keys whose attribute has a value. It needs SELECT on the dictionary.",
      .example = { "dictGetKeys('cities', 'name', 'Oslo')" } },
    { "joinGet", 3, ANY_COUNT, bind_join_get, GETTER(OR_ATTRIBUTE_DEFAULT, NULL),
      .doc = "A column of a Join table for a key; its type's default if the key is missing.",
      .example = { "joinGet('prices', 'price', 7)" } },
    { "joinGetOrNull", 3, ANY_COUNT, bind_join_get, GETTER(OR_NULL, NULL),
      .doc = "joinGet, with NULL for a missing key.", .example = { "joinGetOrNull('prices', 'price', 7)" } },
    { 0 },
};
