/* Functions of the server, the session and the moment, and those that are called for what they do. */
#include <stdlib.h>

#include "runtime/base/clock.h"
#include "runtime/base/version.h"
#include "runtime/column/builder.h"
#include "sql/access/access.h"
#include "sql/access/rights.h"
#include "sql/cluster/topology.h"
#include "sql/exec/mask.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/moments.h"
#include "sql/functions/number.h"

static void bind_version(Context *context, Call *call)
{
    call->replacement = expr_string(context, STR(COMPATIBLE_VERSION));
}

static void bind_database(Context *context, Call *call)
{
    Str borrowed = access_borrowed_database(context);
    call->replacement = expr_string(context, borrowed.size ? borrowed : str_of(context->query->session.database));
}

static void bind_user(Context *context, Call *call)
{
    call->replacement = expr_string(context, context->query->user);
}

typedef enum { ROLES_CURRENT, ROLES_ENABLED, ROLES_DEFAULT } RolesWanted;

static void bind_roles(Context *context, Call *call)
{
    RolesWanted wanted = *(const RolesWanted *)call->function->data;
    const Rights *rights = context->query->rights;
    Builder array = builder_start(context->arena, type_array(context->shared, type_of(TYPE_STRING)), 1);
    for (u32 i = 0; rights && wanted != ROLES_DEFAULT && i < rights->roles.count; i++)
        if (wanted == ROLES_ENABLED || rights->roles.items[i].is_current)
            builder_add_str(array.children, rights->roles.items[i].name);
    for (u32 i = 0; rights && wanted == ROLES_DEFAULT && i < rights->default_roles.count; i++)
        builder_add_str(array.children, rights->default_roles.items[i]);
    builder_end_array(&array);
    call->replacement = EXPR_CALL_OF(context, "arraySort", expr_constant(context, builder_finish(&array)));
}

static void bind_query_id(Context *context, Call *call)
{
    call->replacement = expr_string(context, context->query->id);
}

static void bind_initial_query_id(Context *context, Call *call)
{
    const Query *query = context->query;
    call->replacement = expr_string(context, query->provenance.depth ? query->provenance.initial_id : query->id);
}

static void bind_macro(Context *context, Call *call)
{
    Str name = call_constant_str(context, call, 0);
    if (!topology_macro(name))
        fail(NO_ELEMENTS_IN_CONFIG, "The configuration has no macro `%s`", name.data);
    call->replacement = expr_string(context, topology_macro(name)->value);
}

static void bind_timezone(Context *context, Call *call)
{
    call->replacement = expr_string(context, str_of(zone_name(context_zone(context, NULL))));
}

static void bind_setting(Context *context, Call *call)
{
    u32 number = settings_find(call_constant_str(context, call, 0));
    SettingInfo setting = settings_describe(context->arena, context->settings, number);
    call->replacement = expr_string(context, setting.value);
    if (strcmp(setting.type, "Bool") == 0) {
        call->replacement = EXPR_CALL_OF(context, "toBool", call->replacement);
    } else if (strcmp(setting.type, "UInt64") == 0) {
        u64 value = strtoull(str_copy(context->arena, setting.value).data, NULL, 10);
        const Type *narrowest = type_integer(false, next_power_of_two(CEIL_DIV(bit_width(value), 8)));
        call->replacement = expr_integer(context, narrowest, value);
    }
}

static void bind_now(Context *context, Call *call)
{
    const Type *type = type_datetime(context->shared, call_zone_name(context, call, 0));
    call->replacement = expr_integer(context, type, context->query->start_time);
}

/* The query knows only the second in which it started, so the fraction comes from the monotonic clock's reading then.
 */
static void bind_now64(Context *context, Call *call)
{
    u32 scale = call->count ? clamp_i64(call_constant_integer(context, call, 0), -1, INT32_MAX) : 3;
    const Type *type = type_datetime64(context->shared, scale, call_zone_name(context, call, 1));
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    u64 started_ns = now.tv_sec * NS_PER_SECOND + now.tv_nsec - (clock_now_ns() - context->query->started_ns);
    call->replacement = expr_integer(context, type, started_ns / powers_of_ten[9 - scale]);
}

static void bind_day(Context *context, Call *call)
{
    const Expr *today = EXPR_CALL_OF(context, "toDate", expr_call(context, STR("now"), call->arguments, 0));
    call->replacement = expr_integer(context, today->type, vector_integer(today->value, 0) + *(const i32 *)call->data);
}

static const Vector *run_zero(const Batch *batch)
{
    return vector_defaults(batch->arena, batch->call->result, batch->rows);
}

static void bind_zero(Context *context, Call *call)
{
    call->result = type_of(TYPE_UINT8);
    call->takes_constants = true;
}

static const Vector *run_sleep(const Batch *batch)
{
    Context *context = batch->context;
    f64 seconds = vector_f64(batch->arguments[0], 0) * (*(const bool *)batch->call->data ? batch->rows : 1);
    u64 longest_us = context->settings->function_sleep_max_microseconds_per_block;
    if (longest_us && seconds * 1e6 > (f64)longest_us)
        fail(TOO_SLOW, "%s would sleep for %g s in one block, which function_sleep_max_microseconds_per_block forbids",
             batch->call->function->name, seconds);
    u64 end_ns = clock_now_ns() + (u64)(MIN(seconds, INT32_MAX) * NS_PER_SECOND);
    for (u64 now_ns = clock_now_ns(); now_ns < end_ns; now_ns = clock_now_ns()) {
        u32 seen = event_read(&context->query->changed);
        context_check(context);
        /* Nothing signals that max_execution_time has passed, so it wakes to look. */
        event_wait(&context->query->changed, seen, MIN(end_ns - now_ns, 50 * NS_PER_MS));
    }
    context_check(context);
    return run_zero(batch);
}

static void bind_sleep(Context *context, Call *call)
{
    call_take_real(context, call, 0);
    if (!(vector_f64(call_require_constant(context, call, 0), 0) >= 0))
        fail(BAD_ARGUMENTS, "%s needs a number of seconds that is not negative", call->function->name);
    bind_zero(context, call);
    call->can_fail = true;
}

static const Vector *run_throw_if(const Batch *batch)
{
    const u8 *mask = mask_of_true(batch->arena, batch->arguments[0]);
    if (mask_select(batch->arena, mask, batch->rows).count)
        fail(FUNCTION_THROW_IF_VALUE_IS_NON_ZERO, "%s", (const char *)batch->call->data);
    return run_zero(batch);
}

static void bind_throw_if(Context *context, Call *call)
{
    call_take_condition(context, call, 0);
    call->data = call->count > 1 ? call_constant_str(context, call, 1).data : "The condition of throwIf is true";
    call->count = 1;
    bind_zero(context, call);
    call->can_fail = true;
}

// clang-format off
const Function session_functions[] = {
    { "version", 0, 0, bind_version, .any_case = true, .describes_query = true,
      .doc = "The release of ClickHouse that the server behaves as.", .example = { "version()", COMPATIBLE_VERSION } },
    { "currentDatabase", 0, 0, bind_database, .aliases = "database schema current_database", .describes_query = true,
      .doc = "The session's database.", .example = { "currentDatabase()", "default" } },
    { "currentUser", 0, 0, bind_user, .aliases = "user current_user session_user", .describes_query = true,
      .doc = "The user who sent the query.", .example = { "currentUser()", "default" } },
    { "currentRoles", 0, 0, bind_roles, .data = &(const RolesWanted){ ROLES_CURRENT }, .describes_query = true,
      .doc = "The roles that the session has on.", .example = { "currentRoles()", "[]" } },
    { "enabledRoles", 0, 0, bind_roles, .data = &(const RolesWanted){ ROLES_ENABLED }, .describes_query = true,
      .doc = "The roles that the session has on, and those that they hold.", .example = { "enabledRoles()", "[]" } },
    { "defaultRoles", 0, 0, bind_roles, .data = &(const RolesWanted){ ROLES_DEFAULT }, .describes_query = true,
      .doc = "The roles that the user's sessions start with.", .example = { "defaultRoles()", "[]" } },
    { "queryID", 0, 0, bind_query_id,
      .aliases = "query_id currentQueryID current_query_id", .describes_query = true,
      .doc = "The query's id.", .example = { "notEmpty(queryID())", "1" } },
    { "initialQueryID", 0, 0, bind_initial_query_id, .aliases = "initial_query_id", .describes_query = true,
      .doc = "The id of the client's query that this one is a part of.", .example = { "initialQueryID() = queryID()", "1" } },
    { "getMacro", 1, 1, bind_macro, .describes_query = true,
      .doc = "The value that the host's configuration gives a macro.",
      .example = { "if(1, 'none', getMacro('shard'))", "none" } },
    { "timezone", 0, 0, bind_timezone, .any_case = true, .describes_query = true,
      .doc = "The session's time zone.", .example = { "timezone() = timezoneOf(now())", "1" } },
    { "getSetting", 1, 1, bind_setting, .describes_query = true,
      .doc = "The value of a setting.", .example = { "getSetting('readonly')", "0" } },
    { "now", 0, 1, bind_now, .aliases = "current_timestamp", .any_case = true, .describes_query = true,
      .doc = "The time at which the query started, perhaps in a given zone.",
      .example = { "toTypeName(now('UTC'))", "DateTime(\\'UTC\\')" } },
    { "now64", 0, 2, bind_now64, .any_case = true, .describes_query = true,
      .doc = "The time at which the query started, with 3 or the given digits of a second.",
      .example = { "toTypeName(now64())", "DateTime64(3)" } },
    { "today", 0, 0, bind_day, .data = &(const i32){ 0 }, .aliases = "curdate current_date",
      .doc = "The date on which the query started.", .example = { "today() = toDate(now())", "1" } },
    { "yesterday", 0, 0, bind_day, .data = &(const i32){ -1 },
      .doc = "The day before today().", .example = { "today() - yesterday()", "1" } },
    { "sleep", 1, 1, bind_sleep, run_sleep, &(const bool){ false }, .varies = true,
      .doc = "Waits for some seconds in each block, and gives 0.", .example = { "sleep(0)", "0" } },
    { "sleepEachRow", 1, 1, bind_sleep, run_sleep, &(const bool){ true }, .varies = true,
      .doc = "Waits for some seconds for each row, and gives 0.", .example = { "sleepEachRow(0)", "0" } },
    { "throwIf", 1, 2, bind_throw_if, run_throw_if, .varies = true,
      .doc = "Ends the query with an error, and perhaps a given message, if the condition is true. Otherwise 0.",
      .example = { "throwIf(1 > 2)", "0" } },
    { "ignore", 0, ANY_COUNT, bind_zero, run_zero, .takes_nulls = true, .drops_low_cardinality = true,
      .doc = "Computes its arguments and gives 0.", .example = { "ignore(NULL, 'a')", "0" } },
    { 0 },
};
// clang-format on
