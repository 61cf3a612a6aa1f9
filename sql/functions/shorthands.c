/* Functions that stand for a short expression of others, or for a fact about a type. */
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/moments.h"
#include "sql/functions/number.h"

/* A Snowflake id has a machine and a counter below its milliseconds. */
#define SNOWFLAKE_SHIFT 22

static void bind_square(Context *context, Call *call)
{
    call->replacement = EXPR_CALL_OF(context, "multiply", call->arguments[0], call->arguments[0]);
}

static void bind_first_non_default(Context *context, Call *call)
{
    const Type *type = common_type(context, call->types, call->count);
    const Expr *nothing = expr_default(context, type);
    Exprs branches = { 0 };
    for (u32 i = 0; i < call->count; i++) {
        const Expr *value = call->arguments[i];
        if (value->type->id == TYPE_NOTHING)
            continue;
        /* As in ClickHouse, an Enum is passed over for the value 0, not for its first member. */
        const Expr *zero = expr_default(context, value->type->id == TYPE_ENUM ? type_of(TYPE_INT8) : value->type);
        LIST_ADD(context->arena, &branches,
                 value->type->nullable || value->type->id == TYPE_DYNAMIC
                     ? EXPR_CALL_OF(context, "isNotNull", value)
                     : EXPR_CALL_OF(context, "notEquals", value, zero));
        LIST_ADD(context->arena, &branches, expr_cast(context, value, type, CAST_SQL));
    }
    LIST_ADD(context->arena, &branches, nothing);
    call->replacement =
        branches.count > 1 ? expr_call(context, STR("multiIf"), branches.items, branches.count) : nothing;
}

static void bind_enum_size(Context *context, Call *call)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, type->id == TYPE_ENUM, "an Enum");
    call->replacement = expr_integer(context, type_integer(false, type->width), type->length);
}

static void bind_nested(Context *context, Call *call)
{
    const Type *list = call->types[0];
    u32 count = call->count - 1;
    bool has_names = call_constant(call, 0) && list->id == TYPE_ARRAY && list->children[0]->id == TYPE_STRING;
    if (!has_names || vector_span(call_constant(call, 0), 0).size != count)
        fail(BAD_ARGUMENTS, "nested takes a constant array of names, and then an array for each");
    const Vector *given = call_constant(call, 0)->entries;
    Str *names = ARENA_ARRAY(context->arena, Str, count);
    for (u32 i = 0; i < count; i++)
        names[i] = vector_str(given->children[0], vector_span(given, 0).start + i);
    const Expr *rows = expr_call(context, STR("arrayZip"), call->arguments + 1, count);
    const Type *tuple = type_tuple(context->shared, rows->type->children[0]->children, names, count);
    call->replacement = expr_cast(context, rows, type_array(context->shared, tuple), CAST_SQL);
}

static const Expr *snowflake_epoch(Context *context, Call *call)
{
    call_expect(context, call, 1, call->count < 2 || !type_is_signed(call->types[1]), "an unsigned integer");
    return expr_integer(context, type_of(TYPE_INT64), call->count > 1 ? call_constant_integer(context, call, 1) : 0);
}

static void bind_from_snowflake(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_UINT64, "a UInt64");
    const Expr *shift = expr_integer(context, type_of(TYPE_UINT8), SNOWFLAKE_SHIFT);
    const Expr *since_epoch = EXPR_CALL_OF(context, "bitShiftRight", call->arguments[0], shift);
    const Expr *time = EXPR_CALL_OF(context, "fromUnixTimestamp64Milli",
                                    EXPR_CALL_OF(context, "plus", since_epoch, snowflake_epoch(context, call)));
    const char *zone = call_zone_name(context, call, 2);
    call->replacement =
        expr_cast_values(context, time,
                         *(const TypeId *)call->data == TYPE_DATETIME ? type_datetime(context->shared, zone)
                                                                      : type_datetime64(context->shared, 3, zone));
}

static void bind_to_snowflake(Context *context, Call *call)
{
    TypeId id = *(const TypeId *)call->data;
    call_expect(context, call, 0, call->types[0]->id == id, id == TYPE_DATETIME ? "a DateTime" : "a DateTime64");
    const Expr *time = expr_cast_values(context, call->arguments[0], type_datetime64(context->shared, 3, NULL));
    const Expr *since_epoch = EXPR_CALL_OF(context, "minus", EXPR_CALL_OF(context, "toUnixTimestamp64Milli", time),
                                           snowflake_epoch(context, call));
    call->replacement = EXPR_CALL_OF(context, "bitShiftLeft", EXPR_CALL_OF(context, "toUInt64", since_epoch),
                                     expr_integer(context, type_of(TYPE_UINT8), SNOWFLAKE_SHIFT));
}

static void bind_setting_or(Context *context, Call *call)
{
    Str name = call_constant_str(context, call, 0);
    call->replacement = call->arguments[1];
    for (u32 i = 0; i < settings_count(); i++)
        if (str_is(name, settings_describe(context->arena, context->settings, i).name))
            call->replacement = EXPR_CALL_OF(context, "getSetting", call->arguments[0]);
}

// clang-format off
const Function shorthand_functions[] = {
    { "sqr", 1, 1, bind_square, .any_case = true,
      .doc = "A number times itself.", .example = { "sqr(200)", "40000" } },
    { "firstNonDefault", 1, ANY_COUNT, bind_first_non_default, .any_case = true, .takes_nulls = true,
      .doc = "The first argument that is not its type's default.", .example = { "firstNonDefault(0, NULL, 3)", "3" } },
    { "getSizeOfEnumType", 1, 1, bind_enum_size,
      .doc = "How many members an Enum has.", .example = { "getSizeOfEnumType(CAST('a' AS Enum('a', 'b')))", "2" } },
    { "nested", 2, ANY_COUNT, bind_nested,
      .doc = "Arrays as one array of tuples, whose fields have the names given first.",
      .example = { "nested(['a', 'b'], [1, 2], [3, 4]).b", "[3,4]" } },
    { "snowflakeIDToDateTime", 1, 3, bind_from_snowflake, .data = &(const TypeId){ TYPE_DATETIME },
      .doc = "The time in a Snowflake id, perhaps from an epoch in milliseconds and in a zone.",
      .example = { "snowflakeIDToDateTime(8388608000, 0, 'UTC')", "1970-01-01 00:00:02" } },
    { "snowflakeIDToDateTime64", 1, 3, bind_from_snowflake, .data = &(const TypeId){ TYPE_DATETIME64 },
      .doc = "snowflakeIDToDateTime with milliseconds.",
      .example = { "snowflakeIDToDateTime64(8388608000, 5, 'UTC')", "1970-01-01 00:00:02.005" } },
    { "dateTimeToSnowflakeID", 1, 2, bind_to_snowflake, .data = &(const TypeId){ TYPE_DATETIME },
      .doc = "The first Snowflake id of a time, perhaps from an epoch in milliseconds.",
      .example = { "dateTimeToSnowflakeID(toDateTime(2))", "8388608000" } },
    { "dateTime64ToSnowflakeID", 1, 2, bind_to_snowflake, .data = &(const TypeId){ TYPE_DATETIME64 },
      .doc = "dateTimeToSnowflakeID of a DateTime64.",
      .example = { "dateTime64ToSnowflakeID(toDateTime64(2, 3), 1999)", "4194304" } },
    { "getSettingOrDefault", 2, 2, bind_setting_or, .takes_nulls = true, .describes_query = true,
      .doc = "The value of a setting, or the second argument if there is no such setting.",
      .example = { "getSettingOrDefault('no_such_setting', 5)", "5" } },
    { 0 },
};
// clang-format on
