#include <setjmp.h>
#include <stdarg.h>

#include "runtime/base/buffer.h"
#include "runtime/base/city_hash.h"
#include "runtime/base/error.h"
#include "runtime/base/take.h"
#include "sql/formats/compression.h"
#include "tests/unit/random_vectors.h"

#include <cmocka.h>

#define SEED 20240607

typedef struct {
    ByteReader reader;
    Arena *arena;
    Compression compression;
    Str packed;
    Buffer plain;
} Trip;

/* Sizes of every order, up to `most`. */
static size_t random_size(size_t most)
{
    return 1 + random_below(1 + (most >> random_below(bit_width(most))));
}

static Str random_text(Arena *arena, size_t size)
{
    char *text = arena_alloc(arena, size + 1);
    u64 alphabet = random_size(255);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(i > 100 && i % 64 > 20 ? text[i - 100] : (char)random_below(alphabet));
    return (Str){ text, size };
}

static Str compress_in_pieces(Arena *arena, Compression compression, Str text)
{
    bool is_for_http = compression < COMPRESSION_XZ && random_below(2);
    Compressor *compressor =
        (is_for_http ? compressor_create_for_http : compressor_create)(arena, compression, random_below(5));
    Buffer out = { arena };
    for (size_t most = text.size; text.size;) {
        Packed pieces = compressor_pack(arena, compressor, str_take(&text, random_below(4) ? random_size(most) : most));
        FOR_EACH (piece, pieces)
            buffer_add_str(&out, compressor_add(arena, arena, compressor, *piece));
    }
    buffer_add_str(&out, compressor_end(arena, compressor));
    return buffer_finish(&out);
}

static size_t read_some(ByteReader *reader, char *into, size_t capacity)
{
    size_t size = random_size(capacity);
    return str_take_into(&((Trip *)reader)->packed, into, MIN(size, capacity));
}

static void decompress(void *argument)
{
    Trip *trip = argument;
    ByteReader *reader = byte_reader_decompress(trip->arena, &trip->reader, trip->compression, "the test's data");
    for (size_t size = 1; size; trip->plain.size += size) {
        size_t room = random_size(100000);
        size = reader->read(reader, buffer_reserve(&trip->plain, room), room);
    }
}

static void bytes_come_back_however_they_are_cut(void **state)
{
    random_seed(SEED);
    for (u32 round = 0; round < 20 * COMPRESSIONS; round++) {
        Arena *arena = arena_create();
        Compression compression = 1 + round % (COMPRESSIONS - 1);
        Str text = random_text(arena, round < COMPRESSIONS ? 2 * COMPRESSOR_PIECE_BYTES : random_size(20000) - 1);
        Trip trip = { { read_some }, arena, compression, compress_in_pieces(arena, compression, text), { arena } };
        decompress(&trip);
        assert_true(str_equal(buffer_finish(&trip.plain), text));
        arena_destroy(arena);
    }
}

static void a_cut_is_an_error_and_a_flipped_bit_is_no_crash(void **state)
{
    random_seed(SEED);
    for (u32 round = 0; round < 40 * COMPRESSIONS; round++) {
        Arena *arena = arena_create();
        Compression compression = 1 + round % (COMPRESSIONS - 1);
        Str text = random_text(arena, random_size(8000));
        Str packed = compression_pack(arena, compression, text);
        Error error;
        Trip cut = { { read_some }, arena, compression, { packed.data, 1 + random_below(packed.size - 1) }, { arena } };
        assert_false(guard(decompress, &cut, &error));
        assert_int_equal(error.code, CANNOT_READ_ALL_DATA);

        ((u8 *)packed.data)[random_below(packed.size)] ^= 1 << random_below(8);
        Trip flipped = { { read_some }, arena, compression, packed, { arena } };
        bool has_checksum =
            compression != COMPRESSION_LZ4 && compression != COMPRESSION_BROTLI && compression != COMPRESSION_ZSTD;
        if (guard(decompress, &flipped, &error) && has_checksum)
            assert_true(str_equal(buffer_finish(&flipped.plain), text));
        arena_destroy(arena);
    }
}

/* The expected value is from a separate implementation, whose frames ClickHouse accepts. */
static void the_checksum_of_frames_is_right_at_every_length(void **state)
{
    char bytes[700];
    for (u32 i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(i * i + 7);
    u128 all = 0;
    for (size_t size = 9; size < sizeof bytes; size++)
        all ^= city_hash128((Str){ bytes, size });
    assert_int_equal((u64)(all >> 64), 0xded059b1e2835b1e);
    assert_int_equal((u64)all, 0x355e07a0e8abd118);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_come_back_however_they_are_cut),
        cmocka_unit_test(a_cut_is_an_error_and_a_flipped_bit_is_no_crash),
        cmocka_unit_test(the_checksum_of_frames_is_right_at_every_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
