/* Each row has a kind. The payloads of one kind are numbers, if they have a number's size, or else strings. */
#include "runtime/column/document.h"
#include "storage/encoding/open_types.h"

/* Kind 0 is NULL. If there are more types than kinds, the last kind has whole values and no code. */
#define MOST_KINDS 64

static Layout layout_of_payloads(Str code, const Str *payloads, u32 count)
{
    size_t size = payloads[0].size;
    u8 family = code.size ? code.data[0] : CODE_STRING;
    bool is_fixed = family != CODE_STRING && size && size <= sizeof(u64) && !(size & (size - 1));
    for (u32 i = 1; is_fixed && i < count; i++)
        is_fixed = payloads[i].size == size;
    if (!is_fixed)
        return LAYOUT_STRING;
    if ((family == CODE_FLOAT64 || family == CODE_FLOAT32) && size >= sizeof(f32))
        return size == sizeof(f64) ? LAYOUT_F64 : LAYOUT_F32;
    return type_integer(true, size)->layout;
}

static void encode_kind(const Encoder *encoder, Str code, const Str *payloads, u32 count)
{
    const Type *type = type_of_layout(layout_of_payloads(code, payloads, count));
    Vector *values = vector_over(encoder->scratch, type, payloads, NULL, count);
    if (type->layout != LAYOUT_STRING) {
        values = vector_new(encoder->scratch, type, count);
        for (size_t i = 0; i < count; i++)
            memcpy((u8 *)values->data + i * type->width, payloads[i].data, type->width);
    }
    buffer_add_sized(encoder->head, code);
    buffer_add_byte(encoder->head, type->layout);
    nested_encode(encoder, values);
}

void dynamics_encode(const Encoder *encoder, const Vector *flat)
{
    Arena *arena = encoder->scratch;
    const Str *values = flat->data;
    StringGroups groups = dynamics_group(arena, values, flat->rows);
    u8 *kinds = ARENA_ZEROED(arena, u8, flat->rows);
    Str codes[MOST_KINDS + 1];
    u32 last = 0;
    FOR_EACH (group, groups) {
        if (!group->key.size)
            continue;
        last = MIN(last + 1, MOST_KINDS);
        codes[last] = last < MOST_KINDS ? group->key : STR("");
        for (u32 i = 0; i < group->count; i++)
            kinds[group->members[i]] = last;
    }
    buffer_add_byte(encoder->head, (char)last);
    nested_encode(encoder, vector_over(arena, type_of(TYPE_UINT8), kinds, NULL, flat->rows));
    Str *payloads = ARENA_ARRAY(arena, Str, flat->rows);
    for (u32 kind = 1; kind <= last; kind++) {
        u32 count = 0;
        for (u32 row = 0; row < flat->rows; row++) {
            if (kinds[row] == kind)
                payloads[count++] = codes[kind].size ? dynamic_open(values[row]).payload : values[row];
        }
        encode_kind(encoder, codes[kind], payloads, count);
    }
}

INLINE void fill_fixed(Str *values, char *to, Str prefix, const u8 *numbers, size_t count, size_t width)
{
    for (size_t i = 0; i < count; i++, to += prefix.size + width) {
        if (prefix.size == 2)
            memcpy(to, prefix.data, 2);
        else
            memcpy(to, prefix.data, prefix.size);
        memcpy(to + prefix.size, numbers + i * width, width);
        values[i] = (Str){ to, prefix.size + width };
    }
}

/* Keeps the form. */
static const Vector *with_code(Arena *arena, const Type *type, Str code, const Vector *payloads)
{
    if (payloads->form == VECTOR_CONSTANT)
        return vector_repeat(arena, with_code(arena, type, code, payloads->entries), 0, payloads->rows);
    if (payloads->form == VECTOR_DICTIONARY)
        return vector_with_entries(arena, payloads, with_code(arena, type, code, payloads->entries));
    Buffer start = { arena };
    if (code.size)
        buffer_add_sized(&start, code);
    Str prefix = buffer_finish(&start);
    u32 count = payloads->rows;
    Vector *out = vector_new(arena, type, count);
    Str *values = out->data;
    size_t width = payloads->type->width;
    if (payloads->type->layout != LAYOUT_STRING) {
        char *to = arena_array(arena, count, prefix.size + width);
        if (width == sizeof(u64))
            fill_fixed(values, to, prefix, payloads->data, count, sizeof(u64));
        else
            fill_fixed(values, to, prefix, payloads->data, count, width);
        return out;
    }
    const Str *strings = payloads->data;
    size_t total = 0;
    for (u32 i = 0; i < count; i++)
        total += prefix.size + strings[i].size;
    char *to = arena_alloc(arena, total);
    for (u32 i = 0; i < count; to += values[i++].size) {
        values[i] = (Str){ to, prefix.size + strings[i].size };
        memcpy(to, prefix.data, prefix.size);
        if (strings[i].size)
            memcpy(to + prefix.size, strings[i].data, strings[i].size);
    }
    return out;
}

typedef struct {
    Str code;
    const Type *type;
    Nested payloads;
    u32 count;
    LIST(u32) wanted; /* among its own values */
    const Str *decoded;
} Kind;

static const Vector *decode_kind(Arena *arena, const Type *type, const Kind *kind, u32 count, Rows rows)
{
    return with_code(arena, type, kind->code, nested_decode(arena, kind->payloads, kind->type, count, rows));
}

const Vector *dynamics_decode(Arena *arena, Cursor *head, const Pages *pages, const Type *type, u32 count, Rows rows)
{
    u32 last = cursor_u8(head);
    Nested stored_kinds = nested_open(head, pages);
    Kind *kinds = ARENA_ZEROED(arena, Kind, last + 1);
    for (Kind *kind = kinds + 1; kind <= kinds + last; kind++) {
        kind->code = cursor_sized(head);
        Layout layout = cursor_u8(head);
        cursor_expect(head, layout < NATIVE_LAYOUTS || layout == LAYOUT_STRING, "a layout is unknown");
        kind->type = type_of_layout(layout);
        kind->payloads = nested_open(head, pages);
    }
    if (!last || !rows.count)
        return vector_defaults(arena, type, rows.count);
    const Vector *numbers = nested_decode(arena, stored_kinds, type_of(TYPE_UINT8), count, rows_all(count));
    if (last == 1 && (numbers->form == VECTOR_CONSTANT || count == 1))
        return decode_kind(arena, type, &kinds[1], count, rows);

    const u8 *kind_of = vector_flatten(arena, numbers)->data;
    for (u32 row = 0, next = 0; row < count; row++) {
        cursor_expect(head, kind_of[row] <= last, "a kind is unknown");
        Kind *kind = &kinds[kind_of[row]];
        if (next < rows.count && rows_at(rows, next) == row) {
            LIST_ADD(arena, &kind->wanted, kind->count);
            next++;
        }
        kind->count++;
    }
    for (Kind *kind = kinds + 1; kind <= kinds + last; kind++) {
        Rows wanted = rows_listed(kind->wanted.items, kind->wanted.count);
        if (wanted.count)
            kind->decoded = vector_flatten(arena, decode_kind(arena, type, kind, kind->count, wanted))->data;
    }
    Vector *out = vector_new(arena, type, rows.count);
    for (u32 i = 0; i < rows.count; i++) {
        Kind *kind = &kinds[kind_of[rows_at(rows, i)]];
        ((Str *)out->data)[i] = kind->decoded ? *kind->decoded++ : (Str){ (const char *)kind_of, 0 };
    }
    return out;
}
