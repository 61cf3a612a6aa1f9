#include "sql/functions/numeric/variant.h"

#include "sql/analysis/analyze.h"
#include "sql/exec/mask.h"
#include "sql/formats/value_text.h"
#include "sql/functions/numeric/operands.h"

/* 0 if the Variant has no such alternative. */
static u32 tag_of(Arena *arena, const Type *variant, const Type *type)
{
    for (u32 tag = 1; tag < variant->child_count; tag++) {
        if (type_equal(type_plain(arena, variant->children[tag]), type_plain(arena, type)))
            return tag;
    }
    return 0;
}

static const u8 *tags_of(Arena *arena, const Vector *flat)
{
    return vector_flatten(arena, flat->children[0])->data;
}

static const u8 *rows_with_tag(Arena *arena, const u8 *tags, u32 tag, u32 rows)
{
    u8 *mask = ARENA_ARRAY(arena, u8, rows);
    for (u32 row = 0; row < rows; row++)
        mask[row] = tags[row] == tag;
    return mask;
}

/* With defaults in every alternative. */
static Vector *new_variants(const Conversion *conversion, const u8 *tags)
{
    Vector *out = vector_new(conversion->arena, conversion->to, conversion->rows);
    out->children[0] = vector_over(conversion->arena, out->type->children[0], tags, NULL, out->rows);
    for (u32 tag = 1; tag < out->type->child_count; tag++)
        out->children[tag] = vector_defaults(conversion->arena, out->type->children[tag], out->rows);
    return out;
}

static const Vector *convert_to_alternative(Conversion *conversion)
{
    const Vector *in = conversion->in;
    u32 tag = tag_of(conversion->arena, conversion->to, conversion->from);
    u8 *tags = ARENA_ARRAY(conversion->arena, u8, in->rows);
    for (u32 row = 0; row < in->rows; row++)
        tags[row] = in->nulls && in->nulls[row] ? 0 : tag;
    Vector *out = new_variants(conversion, tags);
    out->children[tag] = vector_cast(conversion->context, conversion->arena, in, out->type->children[tag], CAST_INSERT);
    return out;
}

static const Vector *convert_to_more_alternatives(Conversion *conversion)
{
    const Vector *in = conversion->in;
    u8 *tags = ARENA_ARRAY(conversion->arena, u8, in->rows);
    Vector *out = new_variants(conversion, tags);
    u8 new_tags[UINT8_MAX + 1] = { 0 };
    for (u32 old = 1; old < conversion->from->child_count; old++) {
        u32 tag = new_tags[old] = tag_of(conversion->arena, out->type, conversion->from->children[old]);
        out->children[tag] = vector_retype(conversion->arena, in->children[old], out->type->children[tag]);
    }
    const u8 *old_tags = tags_of(conversion->arena, in);
    for (u32 row = 0; row < in->rows; row++)
        tags[row] = new_tags[old_tags[row]];
    return out;
}

static const Vector *convert_by_parsing(Conversion *conversion)
{
    const TextReader *reader =
        text_reader(conversion->arena, conversion->context->settings, conversion->to, TEXT_PLAIN, 0);
    Builder out = builder_start(conversion->arena, conversion->to, conversion->rows);
    for (u32 row = 0; row < conversion->rows; row++) {
        if (!vector_is_null(conversion->in, row) && text_read(reader, vector_str(conversion->in, row), &out) == TEXT_OK)
            continue;
        conversion_reject(conversion, row, INCORRECT_DATA, "none of its types takes that text");
        builder_add_default(&out);
    }
    return builder_finish(&out);
}

/* Each alternative is converted for its own rows alone. NULL becomes the default. */
static const Vector *convert_from_alternatives(Conversion *conversion)
{
    Arena *arena = conversion->arena;
    const Vector *in = conversion->in;
    const u8 *tags = tags_of(arena, in);
    const Vector *pieces[UINT8_MAX] = { vector_defaults(arena, conversion->to, 1) };
    u32 count = 1;
    u32 next = 1;
    u32 *picks = ARENA_ZEROED(arena, u32, in->rows);
    for (u32 tag = 1; tag < conversion->from->child_count; tag++) {
        Selection own = mask_select(arena, rows_with_tag(arena, tags, tag, in->rows), in->rows);
        if (!own.count)
            continue;
        const Vector *values = vector_flatten(arena, vector_gather(arena, in->children[tag], own.rows, own.count));
        const u8 *rejected = NULL;
        pieces[count++] =
            convert_vector(conversion->context, arena, values, conversion->to, conversion->rules, &rejected);
        for (u32 i = 0; i < own.count; i++) {
            u32 row = own.rows ? own.rows[i] : i;
            picks[row] = next++;
            if (rejected && rejected[i])
                conversion_reject(conversion, row, CANNOT_CONVERT_TYPE, "its value does not fit");
        }
    }
    /* A NULL is rejected too where the rejected rows become the NULLs, or where no value may be made up. */
    for (u32 row = 0; conversion->rules.on_reject == REJECT_TO_NULL && row < in->rows; row++) {
        if (!tags[row])
            conversion_reject(conversion, row, CANNOT_CONVERT_TYPE, "it is NULL");
    }
    return vector_gather(arena, vector_concat(arena, conversion->to, pieces, count), picks, in->rows);
}

Route route_with_variant(Context *context, const Type *from, const Type *to)
{
    if (to->id != TYPE_VARIANT)
        return (Route){ convert_from_alternatives, .can_fail = true };
    bool suits = from->id == TYPE_VARIANT || tag_of(context->arena, to, from);
    if (!suits && type_is_string(from))
        return (Route){ convert_by_parsing, .can_fail = true };
    for (u32 tag = 1; from->id == TYPE_VARIANT && tag < from->child_count; tag++)
        suits = suits && tag_of(context->arena, to, from->children[tag]);
    if (!suits)
        fail(CANNOT_CONVERT_TYPE, "Cannot convert %s to %s, which lacks that type", type_name(context->arena, from),
             type_name(context->arena, to));
    return (Route){ from->id == TYPE_VARIANT ? convert_to_more_alternatives : convert_to_alternative };
}

static const Vector *run_parse(const Batch *batch)
{
    const Call *call = batch->call;
    return convert_by_parsing(&(Conversion){ batch->context, batch->arena, .in = batch->arguments[0], call->types[0],
                                             call->result, batch->rows });
}

/* The second argument is there only for its type. */
static void bind_parse(Context *context, Call *call)
{
    call->result = call->written[1]->type;
    call->count = 1;
    call->can_fail = true;
}

const Expr *expr_parse_variant(Context *context, const Expr *text, const Type *type)
{
    static const Function parse = { "parseVariant", 2, 2, bind_parse, run_parse, .takes_nulls = true };
    return expr_bind(context, &parse, (const Expr *[]){ text, expr_default(context, type) }, 2);
}

/* The child that the call's data numbers, with NULLs where the result may have them and another is in use. */
static const Vector *run_child(const Batch *batch)
{
    Arena *arena = batch->arena;
    u32 tag = *(const u32 *)batch->call->data;
    const Vector *in = batch->arguments[0];
    if (!batch->call->result->nullable)
        return in->children[tag];
    const u8 *others = mask_not(arena, rows_with_tag(arena, tags_of(arena, in), tag, in->rows), in->rows);
    return vector_over(arena, batch->call->result, vector_flatten(arena, in->children[tag])->data, others, in->rows);
}

static void bind_child(Context *context, Call *call)
{
    u32 tag = call_constant_integer(context, call, 1);
    const Type *type = call->types[0]->children[tag];
    call->result = tag ? type_of_optional_part(context->shared, type) : type;
    call->data = arena_copy(context->shared, &tag, sizeof tag);
    call->count = 1;
}

static const Expr *expr_child(Context *context, const Expr *variant, u32 tag)
{
    static const Function child = { "variantChild", 2, 2, bind_child, run_child };
    return expr_bind(context, &child, (const Expr *[]){ variant, expr_byte(context, tag) }, 2);
}

const Expr *expr_variant_tag(Context *context, const Expr *variant)
{
    return expr_child(context, variant, 0);
}

typedef struct {
    Context *context;
    const Call *call;
    const Expr **arguments;
    const Expr *result;
} Attempt;

static void attempt_call(void *data)
{
    Attempt *attempt = data;
    attempt->result = expr_bind(attempt->context, attempt->call->function, attempt->arguments, attempt->call->count);
}

const Expr *call_on_alternatives(Context *context, const Call *call, u32 index)
{
    const Expr *variant = call->arguments[index];
    Attempt attempt = { context, call, arena_copy(context->arena, call->arguments, call->count * sizeof(Expr *)) };
    Exprs branches = { 0 };
    Error error;
    for (u32 tag = 1; tag < variant->type->child_count; tag++) {
        attempt.arguments[index] = expr_child(context, variant, tag);
        if (guard(attempt_call, &attempt, &error)) {
            const Expr *tags = expr_variant_tag(context, variant);
            LIST_ADD(context->arena, &branches, EXPR_CALL_OF(context, "equals", tags, expr_byte(context, tag)));
            LIST_ADD(context->arena, &branches, attempt.result);
        } else if (error.code == MEMORY_LIMIT_EXCEEDED) {
            fail_with(&error);
        }
    }
    if (!branches.count)
        fail_with(&error);
    LIST_ADD(context->arena, &branches, expr_default(context, type_nullable(context->shared, type_of(TYPE_NOTHING))));
    return expr_call(context, STR("multiIf"), branches.items, branches.count);
}

static void bind_variant_element(Context *context, Call *call)
{
    const Type *variant = call->types[0];
    call_expect(context, call, 0, variant->id == TYPE_VARIANT, "a Variant");
    const Type *wanted = type_parse(context->arena, call_constant_str(context, call, 1));
    u32 tag = tag_of(context->arena, variant, wanted);
    call_expect(context, call, 1, tag || call->count > 2, "one of the Variant's types");
    call->replacement = tag ? expr_child(context, call->arguments[0], tag) : call->arguments[2];
}

static const Vector *run_variant_type(const Batch *batch)
{
    const u8 *tags = tags_of(batch->arena, batch->arguments[0]);
    i16 *values = ARENA_ARRAY(batch->arena, i16, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        values[row] = (i16)(tags[row] - 1);
    return batch_result_of(batch, values, LAYOUT_I16);
}

static void bind_variant_type(Context *context, Call *call)
{
    const Type *variant = call->types[0];
    call_expect(context, call, 0, variant->id == TYPE_VARIANT, "a Variant");
    EnumMember members[UINT8_MAX] = { { STR("None"), -1 } };
    for (u32 tag = 1; tag < variant->child_count; tag++)
        members[tag] = (EnumMember){ str_of(type_name(context->arena, variant->children[tag])), (i16)(tag - 1) };
    call->result = type_enum(context->shared, variant->child_count <= INT8_MAX ? 1 : 2, members, variant->child_count);
}

// clang-format off
const Function variant_functions[] = {
    { "variantType", 1, 1, bind_variant_type, run_variant_type,
      .doc = "The name of the type that a Variant holds, or None.",
      .example = { "variantType(if(1, 2, 'a'))", "UInt8" } },
    { "variantElement", 2, 3, bind_variant_element, .takes_nulls = true,
      .doc = "A Variant's value if it has the named type, else NULL. A third argument stands in for a type it lacks.",
      .example = { "variantElement(if(1, 2, 'a'), 'String')", "\\N" } },
    { 0 },
};
// clang-format on
