#include "sql/engines/kafka/bookmark.h"

#include "runtime/base/buffer.h"
#include "runtime/base/cursor.h"

Str bookmark_stream(Arena *arena, const KafkaOptions *options)
{
    Buffer stream = { arena };
    buffer_add_sized(&stream, options->brokers);
    buffer_add_str(&stream, options->group);
    return buffer_finish(&stream);
}

/* Where the partition is, or would be. */
static u32 position_of(KafkaPlaces places, const KafkaPlace *wanted)
{
    u32 low = 0;
    for (u32 high = places.count; low < high;) {
        u32 middle = (low + high) / 2;
        int order = str_compare(places.items[middle].topic, wanted->topic);
        if (order < 0 || (!order && places.items[middle].partition < wanted->partition))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static KafkaPlace *find(KafkaPlaces places, const KafkaPlace *wanted)
{
    u32 position = position_of(places, wanted);
    return position < places.count && kafka_same_partition(&places.items[position], wanted) ? &places.items[position]
                                                                                            : NULL;
}

static i64 offset_in(KafkaPlaces places, const KafkaPlace *wanted)
{
    const KafkaPlace *place = find(places, wanted);
    return place ? place->offset : NO_OFFSET;
}

static void put(Arena *arena, KafkaPlaces *places, const KafkaPlace *place)
{
    u32 position = position_of(*places, place);
    if (!find(*places, place)) {
        LIST_ADD(arena, places, *place);
        memmove(places->items + position + 1, places->items + position, (places->count - 1 - position) * sizeof *place);
    }
    places->items[position] = *place;
}

static void add_stored(Arena *arena, KafkaPlaces *places, Str stored, Str stream)
{
    Cursor cursor = cursor_over(stored, CORRUPTED_DATA, "The record of a Kafka table's offsets");
    if (!stored.size || !str_equal(cursor_sized(&cursor), stream))
        return;
    while (cursor_left(&cursor)) {
        KafkaPlace place = { cursor_sized(&cursor) };
        place.partition = (i32)cursor_varint(&cursor);
        place.offset = (i64)cursor_varint(&cursor);
        if (place.offset > offset_in(*places, &place))
            put(arena, places, &place);
    }
}

Bookmarks bookmarks_read(Arena *arena, CatalogReader *catalog, u64 table, Str stream)
{
    Bookmarks bookmarks = { table, stream };
    CatalogBookmarks all = catalog_list_bookmarks(catalog, arena);
    FOR_EACH (stored, all) {
        bool is_own = stored->table == table;
        if (is_own && stored->is_damaged)
            fail(CORRUPTED_DATA, "The catalog's record of the table's offsets is damaged. Create the table again, to "
                                 "go on from the group's");
        if (is_own)
            bookmarks.version = stored->version;
        if (!stored->is_damaged)
            add_stored(arena, is_own ? &bookmarks.own : &bookmarks.others, stored->place, stream);
    }
    return bookmarks;
}

i64 bookmarks_furthest(const Bookmarks *bookmarks, const KafkaPlace *partition)
{
    return MAX(offset_in(bookmarks->own, partition), offset_in(bookmarks->others, partition));
}

void bookmarks_set(Arena *arena, Bookmarks *bookmarks, const KafkaPlace *place)
{
    put(arena, &bookmarks->own, place);
}

void bookmarks_save(const Bookmarks *bookmarks, Change *change)
{
    Buffer stored = { change->arena };
    buffer_add_sized(&stored, bookmarks->stream);
    FOR_EACH (place, bookmarks->own) {
        buffer_add_sized(&stored, place->topic);
        buffer_add_varint(&stored, place->partition);
        buffer_add_varint(&stored, place->offset);
    }
    change_add(change, (Operation){ CHANGE_MOVE_BOOKMARK, .table = bookmarks->table, .number = bookmarks->version,
                                    .definition = buffer_finish(&stored) });
}
