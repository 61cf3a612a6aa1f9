/* Converting between character sets, through ICU and by way of UTF-16. */
#include "sql/functions/text/icu.h"
#include "sql/functions/text/signature.h"

typedef struct Charset Charset;

/* A status above 0 is a failure. The conversions return the size that they need, even if they lack the room. */
static struct {
    Charset *(*ucnv_open)(const char *name, int *status);
    void (*ucnv_close)(void *charset);
    i32 (*ucnv_toUChars)(Charset *charset, void *units, i32 capacity, const char *text, i32 size, int *status);
    i32 (*ucnv_fromUChars)(Charset *charset, char *text, i32 capacity, const void *units, i32 count, int *status);
} icu;

typedef struct {
    Charset *from;
    Charset *to;
    Buffer units;
} Conversion;

static Charset *open_charset(Context *context, Arena *arena, const Call *call, u32 index)
{
    Str name = str_copy(arena, vector_str(call_constant(call, index), 0));
    int status = 0;
    /* To ICU, a name with a slash is a file. */
    Charset *charset = name.size && !strchr(name.data, '/') ? icu.ucnv_open(name.data, &status) : NULL;
    if (!charset)
        fail(CANNOT_CREATE_CHARSET_CONVERTER, "There is no character set named '%s'", name.data);
    arena_defer(arena, icu.ucnv_close, charset);
    return charset;
}

static void *open_conversion(Context *context, Arena *arena, const Call *call)
{
    static const char *const names[] = { "ucnv_open", "ucnv_close", "ucnv_toUChars", "ucnv_fromUChars", NULL };
    icu_load(call->function->name, names, &icu);
    Charset *from = open_charset(context, arena, call, 1);
    return ARENA_NEW(arena, Conversion, from, open_charset(context, arena, call, 2), { arena });
}

static Str converted(const Batch *batch, u32 row, Buffer *out)
{
    Conversion *conversion = batch->state;
    Str text = argument_str(batch, 0, row);
    if (!text.size)
        return text;
    if (text.size > INT32_MAX / 64)
        fail(TOO_LARGE_STRING_SIZE, "A string of %zu bytes is too long to convert", text.size);
    i32 count = (i32)text.size;
    i32 room;
    int status;
    do {
        room = count;
        status = 0;
        void *units = buffer_reserve(&conversion->units, room * sizeof(u16));
        count = icu.ucnv_toUChars(conversion->from, units, room, text.data, (i32)text.size, &status);
    } while (count > room);
    for (i32 size = 4 * count + 4; status <= 0; status = 0) {
        room = size;
        size = icu.ucnv_fromUChars(conversion->to, buffer_reserve(out, room), room, conversion->units.data, count,
                                   &status);
        if (size > room)
            continue;
        if (status > 0)
            break;
        out->size += size;
        return WRITTEN;
    }
    fail(CANNOT_CONVERT_CHARSET, "Cannot convert a string to another character set: ICU's error %d", status);
}
STRING_KERNEL(converted)

static void bind_conversion(Context *context, Call *call)
{
    bind_text(context, call);
    call->open = open_conversion;
}

// clang-format off
const Function charset_functions[] = {
    { "convertCharset", 3, 3, bind_conversion, run_converted, SIGNATURE("sc", TYPE_STRING, CAN_FAIL),
      .doc = "A string of one character set in another. What that lacks becomes its substitute.",
      .example = { "hex(convertCharset('é', 'utf-8', 'latin1'))", "E9" } },
    { 0 },
};
// clang-format on
