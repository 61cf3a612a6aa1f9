#include "storage/encoding/nested.h"

#include "storage/encoding/checksum.h"

#define LONGEST_HEAD_IN_PLACE 48

void nested_encode(const Encoder *outer, const Vector *vector)
{
    Arena *arena = arena_child(outer->scratch);
    Buffer head = { arena }, pages = { arena };
    segment_encode(arena_child(arena), &head, &pages, vector, outer->codec);
    Str bytes = buffer_finish(&head);
    buffer_add_varint(outer->head, outer->pages->size);
    buffer_add_varint(outer->head, pages.size);
    buffer_add_varint(outer->head, bytes.size);
    buffer_add(outer->pages, pages.data, pages.size);
    if (bytes.size > LONGEST_HEAD_IN_PLACE)
        buffer_add(outer->head, &(u64){ checksum_of(bytes) }, sizeof(u64));
    buffer_add_str(bytes.size > LONGEST_HEAD_IN_PLACE ? outer->pages : outer->head, bytes);
    arena_destroy(arena);
}

Nested nested_open(Cursor *head, const Pages *pages)
{
    Nested nested = { pages, cursor_varint(head) };
    nested.pages_size = cursor_varint(head);
    nested.head.size = cursor_varint(head);
    if (nested.head.size > LONGEST_HEAD_IN_PLACE)
        nested.checksum = cursor_u64(head);
    else
        nested.head.data = cursor_take(head, nested.head.size);
    u128 end = (u128)nested.offset + nested.pages_size + (nested.head.data ? 0 : nested.head.size);
    cursor_expect(head, end <= pages->size, "a vector lies outside its pages");
    return nested;
}

static void read_pages(void *source, IoRead *reads, u32 count)
{
    const Nested *nested = source;
    for (u32 i = 0; i < count; i++)
        reads[i].offset += nested->offset;
    nested->outer->read(nested->outer->source, reads, count);
}

const Vector *nested_decode(Arena *arena, Nested nested, const Type *type, u32 count, Rows rows)
{
    if (!nested.head.data) {
        char *head = arena_alloc(arena, nested.head.size);
        read_pages(&nested, &(IoRead){ head, nested.head.size, nested.pages_size }, 1);
        nested.head.data = head;
        checksum_verify(nested.head, nested.checksum);
    }
    return segment_decode(arena, &(Segment){ type, count, nested.head, { read_pages, &nested, nested.pages_size } },
                          rows);
}
