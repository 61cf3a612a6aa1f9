#include "sql/formats/arrow/flat.h"

/* A table's list of places starts with its own size and the table's. */
#define PLACES_HEADER (2 * sizeof(u16))

static const char *within(Str bytes, size_t at, size_t size)
{
    arrow_expect(at <= bytes.size && size <= bytes.size - at, "a header points past its own end");
    return bytes.data + at;
}

static size_t follow(Str bytes, size_t link)
{
    return link + load_u32(within(bytes, link, sizeof(u32)));
}

static FlatTable table_at(Str bytes, size_t at)
{
    size_t places = at - (i32)load_u32(within(bytes, at, sizeof(i32)));
    size_t size = load_u16(within(bytes, places, sizeof(u16)));
    return (FlatTable){ bytes, at, { within(bytes, places, size), size } };
}

/* 0 if it is absent. */
static size_t place_of(FlatTable table, u32 field)
{
    size_t entry = PLACES_HEADER + field * sizeof(u16);
    size_t offset = entry + sizeof(u16) <= table.places.size ? load_u16(table.places.data + entry) : 0;
    return offset ? table.at + offset : 0;
}

FlatTable flat_root(Str bytes)
{
    return table_at(bytes, follow(bytes, 0));
}

i64 flat_integer(FlatTable table, u32 field, u32 width, i64 if_absent)
{
    size_t place = place_of(table, field);
    if (!place)
        return if_absent;
    const char *at = within(table.bytes, place, width);
    if (width <= sizeof(u16))
        return width == sizeof(u8) ? (u8)*at : (i16)load_u16(at);
    return width == sizeof(u32) ? (i32)load_u32(at) : (i64)load_u64(at);
}

FlatTable flat_table(FlatTable table, u32 field)
{
    size_t place = place_of(table, field);
    return place ? table_at(table.bytes, follow(table.bytes, place)) : (FlatTable){ table.bytes };
}

FlatList flat_list(FlatTable table, u32 field, size_t item_size)
{
    size_t place = place_of(table, field);
    if (!place)
        return (FlatList){ table.bytes, "" };
    size_t at = follow(table.bytes, place);
    u32 count = load_u32(within(table.bytes, at, sizeof count));
    return (FlatList){ table.bytes, within(table.bytes, at + sizeof count, count * item_size), count };
}

Str flat_string(FlatTable table, u32 field)
{
    FlatList list = flat_list(table, field, 1);
    return (Str){ list.items, list.count };
}

FlatTable flat_item(FlatList list, u32 index)
{
    return table_at(list.bytes, follow(list.bytes, list.items - list.bytes.data + index * sizeof(u32)));
}

static void add_zeros(Buffer *out, size_t count)
{
    memset(buffer_reserve(out, count), 0, count);
    out->size += count;
}

void flat_pad(Buffer *out)
{
    add_zeros(out, -out->size % sizeof(u64));
}

size_t flat_put_root(Buffer *out)
{
    add_zeros(out, sizeof(u64));
    return 0;
}

/* Tables and lists start with four bytes, after which their values are aligned. */
static size_t start_object(Buffer *out, size_t link, u32 first_word)
{
    add_zeros(out, (sizeof(u32) - out->size) % sizeof(u64));
    size_t at = out->size;
    memcpy(out->data + link, &(u32){ at - link }, sizeof(u32));
    buffer_add(out, &first_word, sizeof first_word);
    return at;
}

/* Each field gets eight bytes, of which a reader takes as many as its type has. */
size_t flat_put_table(Buffer *out, size_t link, const i64 *values, u32 count)
{
    size_t places = out->size;
    u16 sizes[] = { PLACES_HEADER + count * sizeof(u16), flat_link_of(0, count) };
    buffer_add(out, sizes, sizeof sizes);
    for (u32 i = 0; i < count; i++)
        buffer_add(out, &(u16){ values[i] == FLAT_ABSENT ? 0 : flat_link_of(0, i) }, sizeof(u16));
    size_t table = start_object(out, link, 0);
    memcpy(out->data + table, &(u32){ table - places }, sizeof(u32));
    buffer_add(out, values, count * sizeof *values);
    return table;
}

size_t flat_put_list(Buffer *out, size_t link, const void *items, u32 count, size_t item_size)
{
    size_t first = start_object(out, link, count) + sizeof(u32);
    if (items)
        buffer_add(out, items, count * item_size);
    else
        add_zeros(out, count * item_size);
    flat_pad(out);
    return first;
}

void flat_put_string(Buffer *out, size_t link, Str text)
{
    start_object(out, link, text.size);
    buffer_add_str(out, text);
    buffer_add_byte(out, 0);
    flat_pad(out);
}
