/* Facts about a value's type, its size, its block and the server. */
#include <limits.h>
#include <stdatomic.h>
#include <unistd.h>

#include "runtime/base/version.h"
#include "sql/analysis/analyze.h"
#include "sql/functions/numeric/operands.h"

static void bind_host_name(Context *context, Call *call)
{
    char name[HOST_NAME_MAX + 1];
    if (gethostname(name, sizeof name) != 0)
        fail_errno(UNKNOWN_EXCEPTION, "Cannot get the host's name");
    call->replacement = expr_string(context, str_of(name));
}

static void bind_number(Context *context, Call *call)
{
    call->replacement = expr_integer(context, type_of(TYPE_UINT32), *(const u32 *)call->data);
}

static void bind_true(Context *context, Call *call)
{
    call->replacement = expr_byte(context, 1);
}

static void bind_is_constant(Context *context, Call *call)
{
    call->replacement = expr_byte(context, call_constant(call, 0) != NULL);
}

static void bind_is_nullable(Context *context, Call *call)
{
    call->replacement = expr_byte(context, call->types[0]->nullable);
}

/* For Date32, ClickHouse answers 1900-01-01 here, though a column's default is 1970-01-01. */
static const Expr *stated_default(Context *context, const Type *type)
{
    if (type->id == TYPE_DATE32 && !type->nullable)
        return expr_cast(context, expr_string(context, STR("1900-01-01")), type, CAST_SQL);
    return expr_default(context, type);
}

static void bind_default_of_argument(Context *context, Call *call)
{
    call->replacement = stated_default(context, call->written[0]->type);
}

static void bind_default_of_name(Context *context, Call *call)
{
    call_expect(context, call, 0, call_constant(call, 0), "a constant string");
    call->replacement = stated_default(context, type_parse(context->shared, call_constant_str(context, call, 0)));
}

static void add_sizes(Arena *arena, u64 *sizes, const Vector *vector, const Type *type);

static void add_element_sizes(Arena *arena, u64 *sizes, const Vector *flat, const Type *element)
{
    u32 count = flat->children[0]->rows;
    u64 *ends = ARENA_ZEROED(arena, u64, (size_t)count + 1);
    add_sizes(arena, ends + 1, flat->children[0], element);
    for (u32 i = 0; i < count; i++)
        ends[i + 1] += ends[i];
    for (u32 row = 0; row < flat->rows; row++) {
        Span span = vector_span(flat, row);
        sizes[row] += span.size ? ends[span.start + span.size] - ends[span.start] : 0;
    }
}

/* As ClickHouse holds them: a string or an array has an offset of 8 bytes, and a NULL flag takes one. */
static void add_sizes(Arena *arena, u64 *sizes, const Vector *vector, const Type *type)
{
    const Vector *flat = vector_flatten(arena, vector);
    bool is_text = type->layout == LAYOUT_STRING;
    u64 fixed = type->id == TYPE_FIXED_STRING || type->id == TYPE_NOTHING || type->layout == LAYOUT_TUPLE ? 0
                : layout_is_fixed(type->layout)                                                           ? type->width
                                                                                                          : sizeof(u64);
    for (u32 row = 0; row < flat->rows; row++)
        sizes[row] += type->nullable + fixed + (is_text ? vector_str(flat, row).size : 0);
    if (type->layout == LAYOUT_ARRAY)
        add_element_sizes(arena, sizes, flat, type->children[0]);
    for (u32 i = 0; type->layout == LAYOUT_TUPLE && i < type->child_count; i++)
        add_sizes(arena, sizes, flat->children[i], type->children[i]);
}

static const Vector *run_byte_size(const Batch *batch)
{
    u64 *sizes = ARENA_ZEROED(batch->arena, u64, batch->rows);
    for (u32 i = 0; i < batch->call->count; i++)
        add_sizes(batch->arena, sizes, batch->arguments[i], batch->call->types[i]);
    return vector_over(batch->arena, batch->call->result, sizes, NULL, batch->rows);
}

static void bind_count(Context *context, Call *call)
{
    call->result = type_of(TYPE_UINT64);
}

/* The count lies in the region, so all executors share it. */
static void bind_running_count(Context *context, Call *call)
{
    bind_count(context, call);
    call->data = ARENA_ZEROED(context->shared, u64, 1);
}

static const Vector *in_every_row(const Batch *batch, u64 value)
{
    return vector_repeat(batch->arena, vector_of_integer(batch->arena, batch->call->result, value), 0, batch->rows);
}

static const Vector *run_block_size(const Batch *batch)
{
    return in_every_row(batch, batch->rows);
}

static const Vector *run_block_number(const Batch *batch)
{
    return in_every_row(batch, atomic_fetch_add((_Atomic u64 *)batch->call->data, 1));
}

static const Vector *run_row_number(const Batch *batch)
{
    u64 first = batch->call->data ? atomic_fetch_add((_Atomic u64 *)batch->call->data, batch->rows) : 0;
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        ((u64 *)result->data)[row] = first + row;
    return result;
}

static const char *name_of_code(i64 code)
{
    switch (code) {
    case ERROR_NONE:
        return "OK";
#define X(name, number) \
    case name:          \
        return #name;
#include "runtime/base/error_codes.def"
#undef X
    default:
        return "";
    }
}

static const Vector *run_error_name(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        ((Str *)result->data)[row] = str_copy(batch->arena, str_of(name_of_code((i64)batch_word(batch, 0, row))));
    return result;
}

static void bind_error_name(Context *context, Call *call)
{
    call_take_i64(context, call, 0);
    call->result = type_with_flags(context->shared, type_of(TYPE_STRING), false, true);
}

// clang-format off
const Function inspection_functions[] = {
    { "hostName", 0, 0, bind_host_name, .aliases = "hostname displayName FQDN fullHostName", .describes_query = true,
      .doc = "The name of the server's machine.", .example = { "toTypeName(hostName())", "String" } },
    { "revision", 0, 0, bind_number, .data = &(const u32){ COMPATIBLE_REVISION }, .any_case = true,
      .describes_query = true,
      .doc = "The revision of ClickHouse that the server behaves as.", .example = { "revision() > 54000", "1" } },
    { "shardNum", 0, 0, bind_number, .data = &(const u32){ 0 }, .describes_query = true,
      .doc = "The number of the shard that a row comes from, or 0.", .example = { "shardNum()", "0" } },
    { "shardCount", 0, 0, bind_number, .data = &(const u32){ 0 }, .describes_query = true,
      .doc = "How many shards the table has, or 0.", .example = { "shardCount()", "0" } },
    { "indexHint", 0, ANY_COUNT, bind_true, .takes_nulls = true,
      .doc = "1. It filters no rows.", .example = { "indexHint(0)", "1" } },
    { "isConstant", 1, 1, bind_is_constant, .takes_nulls = true,
      .doc = "Whether an expression is known before any row is read.", .example = { "isConstant(1 + 1)", "1" } },
    { "isNullable", 1, 1, bind_is_nullable, .takes_nulls = true,
      .doc = "Whether a value's type is Nullable.", .example = { "isNullable(1)", "0" } },
    { "defaultValueOfArgumentType", 1, 1, bind_default_of_argument, .takes_nulls = true,
      .doc = "The default of a value's type.", .example = { "defaultValueOfArgumentType([1])", "[]" } },
    { "defaultValueOfTypeName", 1, 1, bind_default_of_name,
      .doc = "The default of a named type.", .example = { "defaultValueOfTypeName('Date')", "1970-01-01" } },
    { "byteSize", 0, ANY_COUNT, bind_count, run_byte_size, .takes_nulls = true, .drops_low_cardinality = true,
      .doc = "The bytes that its arguments take uncompressed.", .example = { "byteSize(1, 'ab')", "11" } },
    { "blockSize", 0, 0, bind_count, run_block_size, .varies = true, .reads_other_rows = true,
      .doc = "The rows in the block at hand.", .example = { "blockSize()", "1" } },
    { "blockNumber", 0, 0, bind_running_count, run_block_number, .varies = true, .reads_other_rows = true,
      .doc = "The blocks seen before this one.", .example = { "blockNumber()", "0" } },
    { "rowNumberInBlock", 0, 0, bind_count, run_row_number, .varies = true, .reads_other_rows = true,
      .doc = "The row's place in its block, from 0.", .example = { "rowNumberInBlock()", "0" } },
    { "rowNumberInAllBlocks", 0, 0, bind_running_count, run_row_number, .varies = true, .reads_other_rows = true,
      .doc = "The rows seen before this one.", .example = { "rowNumberInAllBlocks()", "0" } },
    { "errorCodeToName", 1, 1, bind_error_name, run_error_name,
      .doc = "The name of an error code that the server uses, or else an empty string.",
      .example = { "errorCodeToName(62)", "SYNTAX_ERROR" } },
    { 0 },
};
// clang-format on
