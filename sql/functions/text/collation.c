#include "sql/functions/text/collation.h"

#include "sql/functions/arguments.h"
#include "sql/functions/string_loops.h"
#include "sql/functions/text/icu.h"

#define REPLACEMENT_CHARACTER 0xfffd

typedef struct Collator Collator;

/* A status above 0 is a failure. */
static struct {
    i32 (*ucol_countAvailable)(void);
    const char *(*ucol_getAvailable)(i32 index);
    Collator *(*ucol_open)(const char *locale, int *status);
    void (*ucol_close)(void *collator);
    i32 (*ucol_getSortKey)(const Collator *collator, const u16 *text, i32 size, char *key, i32 capacity);
    u16 *(*u_strFromUTF8WithSub)(u16 *out, i32 capacity, i32 *size, const char *text, i32 text_size, i32 substitute,
                                 i32 *substitutions, int *status);
} icu;

static void load_icu(void)
{
    static const char *const names[] = { "ucol_countAvailable", "ucol_getAvailable",    "ucol_open", "ucol_close",
                                         "ucol_getSortKey",     "u_strFromUTF8WithSub", NULL };
    icu_load("COLLATE", names, &icu);
}

static void *open_collator(Context *context, Arena *arena, const Call *call)
{
    load_icu();
    int status = 0;
    Collator *collator = icu.ucol_open(call->data, &status);
    if (status > 0)
        fail(UNSUPPORTED_COLLATION_LOCALE, "ICU cannot open the locale '%s'", (const char *)call->data);
    arena_defer(arena, icu.ucol_close, collator);
    return collator;
}

INLINE Str write_key(const Batch *batch, u32 row, Buffer *out)
{
    Str text = vector_str(batch->arguments[0], row);
    if (text.size > INT32_MAX / 64)
        fail(TOO_LARGE_STRING_SIZE, "A string of %zu bytes is too long to collate", text.size);
    u16 room[256];
    u16 *units = text.size < COUNT_OF(room) ? room : ARENA_ARRAY(batch->arena, u16, text.size + 1);
    i32 count = 0;
    int status = 0;
    icu.u_strFromUTF8WithSub(units, (i32)text.size + 1, &count, text.data, (i32)text.size, REPLACEMENT_CHARACTER, NULL,
                             &status);
    for (i32 capacity = 4 * count + 16;;) {
        buffer_reserve(out, capacity);
        i32 size = icu.ucol_getSortKey(batch->state, units, count, out->data + out->size, capacity);
        if (size <= capacity) {
            out->size += size;
            return WRITTEN;
        }
        capacity = size;
    }
}

static const Vector *run_key(const Batch *batch)
{
    return build_strings(batch, write_key);
}

static void bind_key(Context *context, Call *call)
{
    call->data = call_constant_str(context, call, 1).data;
    call->count = 1;
    call->result = type_of(TYPE_STRING);
    call->open = open_collator;
    call->costly = true;
}

static bool holds_strings(const Type *type)
{
    bool holds = type->id == TYPE_STRING;
    for (u32 i = 0; (type->id == TYPE_ARRAY || type->id == TYPE_TUPLE) && i < type->child_count; i++)
        holds = holds || holds_strings(type->children[i]);
    return holds;
}

static const Expr *key_of(Context *context, const Expr *value, const Expr *locale)
{
    static const Function collation_key = { "collationKey", 2, 2, bind_key, run_key };
    const Type *type = value->type;
    if (!holds_strings(type))
        return value;
    if (type->id == TYPE_STRING)
        return expr_bind(context, &collation_key, (const Expr *[]){ value, locale }, 2);
    if (type->id == TYPE_ARRAY) {
        Field element = { .type = type->children[0] };
        const Expr *body = key_of(context, expr_column(context, element.id, element.type), locale);
        return expr_bind_lambda(context, function_find(STR("arrayMap")), (Fields){ &element, 1 }, body, &value, 1);
    }
    const Expr **fields = ARENA_ARRAY(context->arena, const Expr *, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        fields[i] = key_of(context, expr_field(context, value, i), locale);
    return expr_null_where(context, value, expr_call(context, STR("tuple"), fields, type->child_count));
}

/* ICU takes any name, and falls back on its root order. The options in en-u-kn-true follow the language. */
static void check_locale(Str locale)
{
    Str rest = locale, language = str_take_until(&rest, '-');
    for (i32 i = 0; i < icu.ucol_countAvailable(); i++)
        if (str_equal_ignoring_case(language, str_of(icu.ucol_getAvailable(i))))
            return;
    fail(UNSUPPORTED_COLLATION_LOCALE, "There is no collation for the locale '%.*s'", STR_ARG(locale));
}

const Expr *expr_collation_key(Context *context, const Expr *value, Str locale)
{
    load_icu();
    check_locale(locale);
    if (!holds_strings(value->type))
        fail(BAD_COLLATION, "COLLATE takes a String, or an array or tuple that holds one, not %s",
             type_name(context->arena, value->type));
    return key_of(context, value, expr_string(context, locale));
}
