/* Measuring, trimming and joining strings. */
#include "runtime/column/selection.h"
#include "sql/functions/arguments.h"
#include "sql/functions/collections/operators.h"
#include "sql/functions/families.h"
#include "sql/functions/string_loops.h"

KERNEL void copy_sizes(u64 *restrict sizes, const void *values, Layout layout, size_t rows)
{
    for (size_t i = 0; layout == LAYOUT_STRING && i < rows; i++)
        sizes[i] = ((const Str *)values)[i].size;
    for (size_t i = 0; layout == LAYOUT_ARRAY && i < rows; i++)
        sizes[i] = ((const Span *)values)[i].size;
}

static const Vector *run_length(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    copy_sizes(result->data, batch->arguments[0]->data, batch->call->types[0]->layout, batch->rows);
    return result;
}

static void bind_length(Context *context, Call *call)
{
    const Type *type = call->types[0];
    bool has_length = type->layout == LAYOUT_ARRAY || (type->layout == LAYOUT_STRING && !type_is_open(type));
    call_expect(context, call, 0, has_length, "a string, an array or a map");
    call->result = type_of(TYPE_UINT64);
}

/* `data` names the comparison with the empty value. */
static void bind_empty(Context *context, Call *call)
{
    const Type *type = call->types[0];
    const Expr *value = call->arguments[0];
    bool is_identifier = type->id == TYPE_UUID || type->id == TYPE_IPV4 || type->id == TYPE_IPV6;
    call_expect(context, call, 0, type_is_string(type) || type_is_array_or_map(type) || is_identifier,
                "a string, an array or a map");
    if (type->layout == LAYOUT_ARRAY)
        value = EXPR_CALL_OF(context, "length", value);
    const Expr *empty = expr_default(context, type_plain(context->shared, value->type));
    call->replacement = EXPR_CALL_OF(context, call->data, value, empty);
}

/* The strings of all arguments joined row by row, end to end in one new buffer. */
static const Vector *run_concat(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    u32 count = batch->call->count;
    Operand *parts = ARENA_ARRAY(batch->arena, Operand, count);
    size_t total = 0;
    for (u32 i = 0; i < count; i++) {
        parts[i] = operand_of(batch->arguments[i]);
        for (u32 row = 0; row < batch->rows; row++)
            total += OPERAND_AT(Str, parts[i], row).size;
    }
    char *next = arena_alloc(batch->arena, total + COPY_SLACK);
    for (u32 row = 0; row < batch->rows; row++) {
        const char *start = next;
        for (u32 i = 0; i < count; i++) {
            Str part = OPERAND_AT(Str, parts[i], row);
            copy_padded(next, part.data, part.size);
            next += part.size;
        }
        ((Str *)result->data)[row] = (Str){ start, next - start };
    }
    return result;
}

static void bind_concat(Context *context, Call *call)
{
    if (call->count > 1 && bind_collection_sequence(context, call))
        return;
    if (call->count == 1 && call->types[0]->id == TYPE_FIXED_STRING)
        call_set_argument(context, call, 0, EXPR_CALL_OF(context, "toString", call->arguments[0]));
    call->result = type_of(TYPE_STRING);
    for (u32 i = 0; i < call->count; i++) {
        if (!type_is_string(call->types[i]))
            call_cast_argument(context, call, i, call->result);
    }
    call->takes_constants = true;
    call->costly = true;
}

typedef struct {
    bool left;
    bool right;
    bool trimmed[UINT8_MAX + 1];
} Trim;

INLINE Str trim_of(const Batch *batch, u32 row, Str text)
{
    const Trim *trim = batch->call->data;
    while (trim->left && text.size && trim->trimmed[(u8)text.data[0]])
        text = str_slice(text, 1, text.size - 1);
    while (trim->right && text.size && trim->trimmed[(u8)text.data[text.size - 1]])
        text.size--;
    return text;
}

static const Vector *run_trim(const Batch *batch)
{
    return map_to_views(batch, trim_of);
}

static void bind_trim(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_string(call->types[0]), "a string");
    Str bytes = call->count > 1 ? call_constant_str(context, call, 1) : STR(" ");
    Trim *trim = arena_copy(context->shared, call->data, sizeof *trim);
    for (size_t i = 0; i < bytes.size; i++)
        trim->trimmed[(u8)bytes.data[i]] = true;
    call->data = trim;
    call->count = 1;
    call->result = type_of(TYPE_STRING);
}

// clang-format off
const Function string_functions[] = {
    { "length", 1, 1, bind_length, run_length, .aliases = "octet_length cardinality", .any_case = true,
      .doc = "The bytes in a string, or the elements in an array or map.", .example = { "length('héllo')", "6" } },
    { "empty", 1, 1, bind_empty, .data = "equals",
      .doc = "Whether a string, array or map has nothing in it.", .example = { "empty('')", "1" } },
    { "notEmpty", 1, 1, bind_empty, .data = "notEquals",
      .doc = "Whether a string, array or map has something in it.", .example = { "notEmpty([0])", "1" } },
    { "concat", 0, ANY_COUNT, bind_concat, run_concat, .aliases = "concatAssumeInjective", .any_case = true,
      .doc = "Joins the text of its arguments, or joins arrays.", .example = { "concat('row ', 7)", "row 7" } },
    { "trimBoth", 1, 2, bind_trim, run_trim, &(const Trim){ .left = true, .right = true }, "trim",
      .doc = "Removes spaces, or the given bytes, from both ends.", .example = { "trimBoth('--a-', '-')", "a" } },
    { "trimLeft", 1, 2, bind_trim, run_trim, &(const Trim){ .left = true }, "ltrim",
      .doc = "Removes spaces, or the given bytes, from the start.", .example = { "trimLeft('  a')", "a" } },
    { "trimRight", 1, 2, bind_trim, run_trim, &(const Trim){ .right = true }, "rtrim",
      .doc = "Removes spaces, or the given bytes, from the end.", .example = { "trimRight('a  ')", "a" } },
    { 0 },
};
// clang-format on
