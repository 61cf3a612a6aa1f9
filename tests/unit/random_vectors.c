#include "tests/unit/random_vectors.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

#include "runtime/base/hash.h"
#include "runtime/column/compare.h"

static u64 current_seed;
static u64 draws;

void random_seed(u64 seed)
{
    current_seed = seed;
    draws = seed << 32;
}

static u64 random_word(void)
{
    return hash_u64(++draws);
}

u64 random_below(u64 limit)
{
    return random_word() % limit;
}

static const Type *random_scalar(Arena *arena)
{
    u32 choice = random_below(22);
    const Type *type = choice == 21 ? type_fixed_string(arena, 1 + random_below(70))
                                    : type_of(choice < TYPE_STRING ? choice
                                              : choice < 19        ? TYPE_STRING
                                                                   : TYPE_FLOAT64);
    return random_below(4) ? type : type_nullable(arena, type);
}

const Type *random_type(Arena *arena)
{
    u32 choice = random_below(12);
    if (choice == 0)
        return type_array(arena, random_type(arena));
    if (choice == 1)
        return type_with_flags(arena,
                               type_tuple(arena, (const Type *[]){ random_type(arena), random_scalar(arena) }, NULL, 2),
                               !random_below(3), false);
    return random_scalar(arena);
}

/* Noise of a random size, under a random stack of the patterns that encodings look for. */
static u64 *random_numbers(Arena *arena, u32 count)
{
    u64 *values = ARENA_ARRAY(arena, u64, count);
    u64 mask = UINT64_MAX >> (random_below(2) ? random_below(64) : 52 + random_below(12));
    for (u32 i = 0; i < count; i++)
        values[i] = random_word() & mask;
    for (u32 layers = random_below(4); layers; layers--) {
        u32 pattern = random_below(7);
        u64 rarity = 1 + random_below(random_below(2) ? 6 : 3000);
        u64 other = random_below(2) ? random_word() : -random_below(100);
        for (u32 i = 0; i < count; i++) {
            u64 before = values[i ? i - 1 : 0];
            bool rare = random_below(rarity) == 0;
            u64 choices[] = { rare ? values[i] : before, rare ? values[i] : other, before + values[i],
                              values[i] * rarity,        values[i] + other,        hash_u64(values[i]),
                              rare ? other : values[i] };
            values[i] = choices[pattern];
        }
    }
    return values;
}

static void fill_floats(Vector *vector, const u64 *numbers)
{
    static const f64 odd[] = { -0.0, INFINITY, -INFINITY, 1e300, 5e-324, M_PI, NAN };
    f64 power = pow(10, (f64)random_below(7));
    u32 odd_kinds = COUNT_OF(odd) - random_below(2);
    u64 rarity = 2 + random_below(random_below(2) ? 50 : 100000);
    for (u32 i = 0; i < vector->rows; i++) {
        f64 value = random_below(rarity) ? (f64)(i64)numbers[i] / power : odd[random_below(odd_kinds)];
        if (vector->type->width == 8)
            ((f64 *)vector->data)[i] = value;
        else
            ((f32 *)vector->data)[i] = (f32)value;
    }
}

/* Equal numbers give equal strings: of words, of noise, or of the greatest byte. */
static void fill_strings(Arena *arena, Vector *vector, const u64 *numbers)
{
    static const char words[] = "http://www.example.org/index.html?page=\0\xff\xfe the quick brown fox ";
    u32 longest = vector->rows < 20 && random_below(4) == 0 ? 100000 : 1 + random_below(random_below(2) ? 12 : 150);
    u32 style = random_below(8);
    for (u32 i = 0; i < vector->rows; i++) {
        u64 state = hash_u64(numbers[i]);
        size_t size = vector->type->length ? vector->type->length : state % longest;
        char *text = arena_alloc(arena, size + 8);
        for (size_t at = 0; at < size; at += 3 + state % 6) {
            state = hash_u64(state);
            bool noise = style == 0 || (style == 2 && state % 50 == 0);
            store_u64(text + at, noise ? state : style == 1 ? UINT64_MAX : load_u64(words + state % 11 * 5));
        }
        ((Str *)vector->data)[i] = (Str){ text, size };
    }
}

static void fill_arrays(Arena *arena, Vector *vector, const u64 *numbers)
{
    u32 elements = random_below(vector->rows + 5);
    vector->children[0] = random_vector(arena, vector->type->children[0], elements);
    for (u32 i = 0; i < vector->rows; i++) {
        u32 start = random_below(elements + 1);
        ((Span *)vector->data)[i] = (Span){ start, MIN(numbers[i] % 4, elements - start) };
    }
}

static const Vector *random_flat(Arena *arena, const Type *type, u32 rows)
{
    Vector *vector = vector_new(arena, type, rows);
    if (type->layout == LAYOUT_TUPLE) {
        for (u32 i = 0; i < type->child_count; i++)
            vector->children[i] = random_vector(arena, type->children[i], rows);
    } else if (type->layout == LAYOUT_ARRAY) {
        fill_arrays(arena, vector, random_numbers(arena, rows));
    } else if (type->layout == LAYOUT_STRING) {
        fill_strings(arena, vector, random_numbers(arena, rows));
    } else if (type_is_float(type) && random_below(4)) {
        fill_floats(vector, random_numbers(arena, rows));
    } else {
        for (size_t at = 0; at < type->width; at += 8) {
            const u64 *numbers = random_numbers(arena, rows);
            for (size_t i = 0; i < rows; i++)
                memcpy((u8 *)vector->data + i * type->width + at, &numbers[i], MIN(type->width, 8));
        }
    }
    if (type->nullable && random_below(4)) {
        const u64 *numbers = random_numbers(arena, rows);
        vector->nulls = arena_alloc(arena, rows);
        for (u32 i = 0; i < rows; i++)
            vector->nulls[i] = numbers[i] & 1;
    }
    return vector;
}

const Vector *random_vector(Arena *arena, const Type *type, u32 rows)
{
    u32 form = random_below(12);
    if (form > 3)
        return random_flat(arena, type, rows);
    if (form == 0)
        return vector_repeat(arena, random_flat(arena, type, 1), 0, rows);
    u32 entries = 1 + random_below(random_below(2) ? 200 : 2 * rows + 1);
    const u64 *numbers = random_numbers(arena, rows);
    u32 *codes = ARENA_ARRAY(arena, u32, rows);
    for (u32 i = 0; i < rows; i++)
        codes[i] = numbers[i] % entries;
    return vector_dictionary(arena, random_flat(arena, type, entries), codes, rows);
}

const u32 *random_rows(Arena *arena, u32 rows, u32 *count)
{
    u32 *list = ARENA_ARRAY(arena, u32, rows);
    u32 start = random_below(2) ? 0 : random_below(rows + 1);
    u32 end = random_below(2) ? rows : start + random_below(rows - start + 1);
    u32 rarity = 1 + random_below(random_below(3) ? 3 : 2000);
    *count = 0;
    for (u32 row = start; row < end; row++) {
        if (random_below(rarity) == 0)
            list[(*count)++] = row;
    }
    return list;
}

void assert_rows_equal(const Vector *actual, const Vector *expected, const u32 *rows, u32 count)
{
    assert_int_equal(actual->rows, count);
    for (u32 i = 0; i < count; i++) {
        if (!value_identical(actual, i, expected, rows ? rows[i] : i))
            fail_msg("seed %llu: row %u of %u differs", (unsigned long long)current_seed, i, count);
    }
}

void assert_within_bounds(const Vector *vector, const Vector *bounds, bool has_nulls)
{
    bool found_null = false;
    for (u32 row = 0; row < vector->rows; row++) {
        found_null |= vector_is_null(vector, row);
        if (bounds && !vector_is_null(vector, row) &&
            (value_compare(bounds, 0, vector, row, false) > 0 || value_compare(bounds, 1, vector, row, false) < 0))
            fail_msg("seed %llu: row %u is out of bounds", (unsigned long long)current_seed, row);
    }
    assert_int_equal(has_nulls, found_null);
}
