/* Making UUIDs and Snowflake ids, and turning UUIDs into bytes and back. */
#include <stdatomic.h>
#include <time.h>

#include "sql/functions/arguments.h"
#include "sql/functions/digests/bytes.h"
#include "sql/host.h"

#define COUNTER_BITS 42

static u128 uuid_of(u64 first, u64 second, u64 version)
{
    return (u128)(second << 2 >> 2 | (u64)1 << 63) << 64 | (first & ~(u64)0xf000) | version << 12;
}

static const Vector *run_version_4(const Batch *batch)
{
    const u64 *first = batch->arguments[0]->data;
    const u64 *second = batch->arguments[1]->data;
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        ((u128 *)result->data)[row] = uuid_of(first[row], second[row], 4);
    return result;
}

/* The milliseconds are followed by a counter that starts at random, so the UUIDs of one process ascend. */
static u128 first_serial(u64 milliseconds, u64 random)
{
    return (u128)milliseconds << COUNTER_BITS | random >> (65 - COUNTER_BITS);
}

static u128 uuid_of_serial(u128 serial, u32 random)
{
    u64 first = (u64)(serial >> COUNTER_BITS) << 16 | (u64)(serial >> 30 & 0xfff);
    return uuid_of(first, (u64)serial << 32 | random, 7);
}

static u64 milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static const Vector *run_version_7(const Batch *batch)
{
    static u128 last;
    u64 milliseconds = milliseconds_now();
    if (milliseconds > last >> COUNTER_BITS)
        last = first_serial(milliseconds, load_u64(batch->arguments[0]->data));
    const u64 *random = batch->arguments[1]->data;
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        ((u128 *)result->data)[row] = uuid_of_serial(++last, random[row]);
    return result;
}

static const Vector *run_version_7_at(const Batch *batch)
{
    static u128 last;
    const u64 *starts = batch->arguments[0]->data;
    const u64 *random = batch->arguments[1]->data;
    const u32 *seconds = batch->arguments[2]->data;
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        u64 milliseconds = seconds[row] * (u64)1000;
        if (!last || milliseconds != last >> COUNTER_BITS)
            last = first_serial(milliseconds, starts[row]);
        ((u128 *)result->data)[row] = uuid_of_serial(++last, random[row]);
    }
    return result;
}

static void bind_assembly(Context *context, Call *call)
{
    call->result = type_of(TYPE_UUID);
}

static const Function version_4 = { "UUIDv4", 2, 2, bind_assembly, run_version_4, .varies = true };
static const Function version_7 = { "UUIDv7", 2, 2, bind_assembly, run_version_7, .varies = true };
static const Function version_7_at = { "UUIDv7At", 3, 3, bind_assembly, run_version_7_at, .varies = true };

static void bind_generate(Context *context, Call *call)
{
    const Function *assembly = call->data;
    const Expr *parts[3] = { expr_call(context, STR("rand64"), NULL, 0), expr_call(context, STR("rand64"), NULL, 0) };
    if (assembly == &version_7_at) {
        call_expect(context, call, 0, call->types[0]->id == TYPE_DATETIME, "a DateTime");
        parts[2] = call->arguments[0];
    }
    call->replacement = expr_bind(context, assembly, parts, assembly->min_arguments);
}

/* A counter that runs out borrows from the next millisecond. */
static const Vector *run_snowflake(const Batch *batch)
{
    enum { COUNT_BITS = 12, MACHINE_BITS = 10 };
    static _Atomic u64 own_serial;
    const Host *host = batch->context->host;
    _Atomic u64 *next = host && host->snowflake_serial ? host->snowflake_serial() : &own_serial;
    u64 earliest = milliseconds_now() << COUNT_BITS;
    u64 seen = *next;
    while (!atomic_compare_exchange_weak(next, &seen, MAX(seen, earliest) + batch->rows))
        continue;
    u64 machine = *(const u64 *)batch->call->data % (1 << MACHINE_BITS);
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        u64 serial = MAX(seen, earliest) + row;
        ((u64 *)result->data)[row] =
            (serial >> COUNT_BITS << MACHINE_BITS | machine) << COUNT_BITS | serial % (1 << COUNT_BITS);
    }
    return result;
}

static void bind_snowflake(Context *context, Call *call)
{
    u64 machine;
    if (call->count == 2) {
        bool suits = call->types[1]->id <= TYPE_UINT64 && !call->types[1]->nullable && call_constant(call, 1);
        call_expect(context, call, 1, suits, "a constant unsigned integer");
        machine = vector_integer(call_constant(call, 1), 0);
    } else {
        const Expr *server = expr_call(context, STR("serverUUID"), NULL, 0);
        machine = vector_integer(EXPR_CALL_OF(context, "cityHash64", server)->value, 0);
    }
    call->data = arena_copy(context->shared, &machine, sizeof machine);
    call->result = type_of(TYPE_UINT64);
    call->count = 0;
}

/* The second variant keeps the first three groups little-endian. */
static u128 bytes_of_uuid(const Call *call, u128 uuid)
{
    u64 first = uuid;
    first = *(const i64 *)call->data == 1 ? __builtin_bswap64(first)
                                          : first >> 32 | (first & 0xffff0000) << 16 | first << 48;
    return (u128)__builtin_bswap64(uuid >> 64) << 64 | first;
}

static u128 uuid_of_bytes(const Call *call, const char *bytes)
{
    u64 first = load_u64(bytes);
    first = *(const i64 *)call->data == 1 ? __builtin_bswap64(first)
                                          : first << 32 | (first >> 16 & 0xffff0000) | first >> 48;
    return (u128)__builtin_bswap64(load_u64(bytes + 8)) << 64 | first;
}

static void take_variant(Context *context, Call *call)
{
    i64 variant = 1;
    if (call->count == 2) {
        call_expect(context, call, 1, type_is_integer(call->types[1]) && call->types[1]->width == 1, "1 or 2");
        variant = call_constant_integer(context, call, 1);
    }
    if (variant != 1 && variant != 2)
        fail(ARGUMENT_OUT_OF_BOUND, "A UUID's variant must be 1 or 2, not %ld", variant);
    call->data = arena_copy(context->shared, &variant, sizeof variant);
    call->count = 1;
}

static const Vector *run_bytes(const Batch *batch)
{
    u128 *bytes = ARENA_ARRAY(batch->arena, u128, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        bytes[row] = bytes_of_uuid(batch->call, ((const u128 *)batch->arguments[0]->data)[row]);
    return strings_of_size(batch, bytes, sizeof(u128));
}

static void bind_bytes(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_UUID, "a UUID");
    take_variant(context, call);
    call->result = type_fixed_string(context->shared, sizeof(u128));
}

static void bind_text_bytes(Context *context, Call *call)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, type->id == TYPE_STRING || (type->id == TYPE_FIXED_STRING && type->length == 36),
                "a String or a FixedString(36)");
    call_set_argument(context, call, 0, EXPR_CALL_OF(context, "toUUIDOrZero", call->arguments[0]));
    bind_bytes(context, call);
}

static const Vector *run_text(const Batch *batch)
{
    Vector *uuids = vector_new(batch->arena, type_of(TYPE_UUID), batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        ((u128 *)uuids->data)[row] = uuid_of_bytes(batch->call, vector_str(batch->arguments[0], row).data);
    return vector_cast(batch->context, batch->arena, uuids, batch->call->result, CAST_SQL);
}

static void bind_text(Context *context, Call *call)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, type->id == TYPE_FIXED_STRING && type->length == 16, "a FixedString(16)");
    take_variant(context, call);
    call->result = type_of(TYPE_STRING);
}

static const Vector *run_time(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        u64 first = ((const u128 *)batch->arguments[0]->data)[row];
        ((u64 *)result->data)[row] = (first >> 12 & 15) == 7 ? first >> 16 : 0;
    }
    return result;
}

static void bind_time(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_UUID, "a UUID");
    const Expr *arguments[] = { expr_integer(context, type_of(TYPE_UINT8), 0),
                                expr_integer(context, type_of(TYPE_UINT8), 3), call->arguments[call->count - 1] };
    call->result = expr_call(context, STR("toDateTime64"), arguments, call->count + 1)->type;
    call->count = 1;
}

#define SAMPLE "01234567-89ab-7def-8123-456789abcdef"

// clang-format off
const Function uuid_functions[] = {
    { "generateUUIDv4", 0, 1, bind_generate, .data = &version_4, .takes_nulls = true, .varies = true,
      .drops_low_cardinality = true,
      .doc = "A random UUID.", .example = { "substring(toString(generateUUIDv4()), 15, 1)", "4" } },
    { "generateUUIDv7", 0, 1, bind_generate, .data = &version_7, .takes_nulls = true, .varies = true,
      .drops_low_cardinality = true,
      .doc = "A UUID that starts with the time.", .example = { "substring(toString(generateUUIDv7()), 15, 1)", "7" } },
    { "dateTimeToUUIDv7", 1, 1, bind_generate, .data = &version_7_at, .varies = true, .drops_low_cardinality = true,
      .doc = "A random UUID that starts with a given time.",
      .example = { "substring(toString(dateTimeToUUIDv7(toDateTime(1000))), 1, 15)", "0000000f-4240-7" } },
    { "generateSnowflakeID", 0, 2, bind_snowflake, run_snowflake, .takes_nulls = true, .varies = true,
      .drops_low_cardinality = true,
      .doc = "A rising id: the time, a machine's number, which may be the second argument, and a counter.",
      .example = { "bitAnd(bitShiftRight(generateSnowflakeID(0, 7), 12), 1023)", "7" } },
    { "UUIDToNum", 1, 2, bind_bytes, run_bytes,
      .doc = "A UUID's 16 bytes; variant 2 is Microsoft's order.",
      .example = { "hex(UUIDToNum(toUUID('" SAMPLE "'), 2))", "67452301AB89EF7D8123456789ABCDEF" } },
    { "UUIDStringToNum", 1, 2, bind_text_bytes, run_bytes,
      .doc = "UUIDToNum of text. Bad text gives zeros.",
      .example = { "hex(UUIDStringToNum('" SAMPLE "'))", "0123456789AB7DEF8123456789ABCDEF" } },
    { "UUIDNumToString", 1, 2, bind_text, run_text,
      .doc = "The text of the UUID with these 16 bytes.",
      .example = { "UUIDNumToString(UUIDStringToNum('" SAMPLE "', 2), 2)", SAMPLE } },
    { "UUIDv7ToDateTime", 1, 2, bind_time, run_time,
      .doc = "The time in a UUID of version 7.",
      .example = { "UUIDv7ToDateTime(toUUID('" SAMPLE "'), 'UTC')", "2009-08-23 03:58:16.491" } },
    { 0 },
};
// clang-format on
