#include "runtime/column/bit_planes.h"

#include "runtime/base/error.h"

#define LOW_BIT_OF_EACH_BYTE 0x0101010101010101
/* A product with this has the low bit of byte i as bit i of its highest byte. */
#define GATHERER 0x0102040810204080

static u8 gather_bits(u64 bytes, u32 bit)
{
    return (bytes >> bit & LOW_BIT_OF_EACH_BYTE) * GATHERER >> 56;
}

/* The byte of a little-endian element that has the plane's bit. */
static size_t byte_of_plane(size_t width, u32 plane)
{
    return width - 1 - plane / 8;
}

/* Eight elements and eight planes at a time: the same byte of each element makes a square of bits. */
void bit_planes_write(Arena *scratch, u8 *out, const Type *qbit, const Vector *vector, u32 first, u32 count)
{
    const Vector *flat = vector_flatten(scratch, vector);
    const u8 *elements = vector_flatten(scratch, flat->children[0])->data;
    size_t width = qbit->children[0]->width;
    size_t row_bytes = bit_plane_bytes(qbit);
    size_t plane_bytes = row_bytes * flat->rows;
    for (u32 row = 0; row < flat->rows; row++) {
        Span span = vector_span(flat, row);
        ENSURE(span.size == qbit->length);
        for (size_t start = 0; start < span.size; start += 8) {
            const u8 *group = elements + (span.start + start) * width;
            u8 *place = out + (row + 1) * row_bytes - 1 - start / 8;
            for (u32 plane = first; plane < first + count;) {
                u64 square = 0;
                for (size_t i = 0; i < MIN(8, span.size - start); i++)
                    square |= (u64)group[i * width + byte_of_plane(width, plane)] << 8 * i;
                for (u32 end = MIN(first + count, (plane | 7) + 1); plane < end; plane++)
                    place[(plane - first) * plane_bytes] = gather_bits(square, 7 - plane % 8);
            }
        }
    }
}

const Vector *bit_planes_read(Arena *arena, const Type *qbit, const u8 *planes, u32 rows)
{
    size_t width = qbit->children[0]->width;
    size_t row_bytes = bit_plane_bytes(qbit);
    size_t plane_bytes = row_bytes * rows;
    u8 *elements = arena_zeroed(arena, (size_t)rows * qbit->length, width);
    Vector *result = vector_new(arena, qbit, rows);
    result->children[0] = vector_over(arena, qbit->children[0], elements, NULL, rows * qbit->length);
    for (u32 row = 0; row < rows; row++) {
        Span span = { row * qbit->length, qbit->length };
        ((Span *)result->data)[row] = span;
        for (size_t start = 0; start < span.size; start += 8) {
            u8 *group = elements + (span.start + start) * width;
            const u8 *place = planes + (row + 1) * row_bytes - 1 - start / 8;
            for (u32 plane = 0; plane < bit_plane_count(qbit); plane += 8) {
                u64 square = 0;
                for (size_t i = 0; i < 8; i++)
                    square = square << 8 | place[(plane + i) * plane_bytes];
                for (size_t i = 0; i < MIN(8, span.size - start); i++)
                    group[i * width + byte_of_plane(width, plane)] = gather_bits(square, i);
            }
        }
    }
    return result;
}
