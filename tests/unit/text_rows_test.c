/* However a text is cut into pieces and tiles, its rows come out as they went in. */
#include <setjmp.h>
#include <stdarg.h>

#include "runtime/base/hash.h"
#include "sql/formats/read/syntax.h"
#include "sql/formats/value/quoting.h"

#include <cmocka.h>

#define ROWS 40
#define WIDTH 3

typedef struct {
    const Syntax *syntax;
    TextStyle style;
    const char *before[WIDTH];
    const char *after[2];
} Form;

static const Form forms[] = {
    { &csv_syntax, TEXT_CSV, { "", ",", ", " }, { "\n", "\r\n\r\n" } },
    { &tab_separated_syntax, TEXT_ESCAPED, { "", "\t", "\t" }, { "\n", "\r\n" } },
    { &json_object_syntax, TEXT_JSON, { "{\"a\":", ",\"x\":[{},\"}\"],\n\"b\" : ", ",\"c\":" }, { "}\n", " }, " } },
    { &json_array_syntax, TEXT_JSON, { "[", ", ", ",\n" }, { "]\n", "]" } },
    { &values_syntax, TEXT_QUOTED, { "(", ",", " , " }, { "),", ") /* it's ) */ -- (\n" } },
};

static const Field keys[WIDTH] = { { 0, STR("a") }, { 1, STR("b") }, { 2, STR("c") } };
static const Settings settings = {
    .format_csv_null_representation = "\\N",
    .format_tsv_null_representation = "\\N",
    .format_csv_allow_double_quotes = true,
    .input_format_csv_trim_whitespaces = true,
    .input_format_csv_empty_as_default = true,
    .input_format_skip_unknown_fields = true,
};

static u64 draws;

static u64 draw(u64 limit)
{
    return hash_u64(draws++) % limit;
}

static Str add_value(Buffer *out, TextStyle style)
{
    /* CSV may have quotes within a field that does not start with one. */
    bool is_bare = style == TEXT_CSV && draw(2);
    const char *bytes = is_bare ? "x\"" : "x\"'\\,\t\n\r{}()[]";
    Buffer value = { out->arena };
    buffer_add_text(&value, is_bare ? "x" : "");
    for (u64 size = draw(draw(4) ? 6 : 150); size; size--)
        buffer_add_byte(&value, bytes[draw(2) ? 0 : draw(strlen(bytes))]);
    quoting_write(out, buffer_finish(&value), is_bare ? TEXT_PLAIN : style, false);
    return buffer_finish(&value);
}

/* Returns how many values there were. */
static u32 check_piece(Arena *arena, const Form *form, const Dialect *dialect, Str text, const Str *expected, u64 seed)
{
    Tile *tile = tile_create(arena, &settings, dialect, text, WIDTH, 1 + draw(8));
    tile->keys = keys;
    u32 count = 0;
    for (; tile_next(tile, form->syntax); count += tile->rows * WIDTH) {
        if (tile->problem_at)
            fail_msg("seed %lu: %s", seed, tile->problem.message);
        for (u32 i = 0; i < tile->rows * WIDTH; i++) {
            Str unwrapped[8];
            cells_unwrap(tile, i % WIDTH, type_of(TYPE_STRING), unwrapped);
            Str fast = unwrapped[i / WIDTH];
            Str slow = tile->cells[i];
            cell_decode(tile, i % WIDTH, NULL, &slow);
            if (!str_equal(slow, expected[count + i]) || (fast.data && !str_equal(fast, slow)))
                fail_msg("seed %lu: %.*s", seed, STR_ARG(tile->cells[i]));
        }
    }
    return count;
}

static void pieces_of_any_size_give_the_same_rows(void **state)
{
    Arena *arena = arena_create();
    for (u64 seed = 0; seed < 3000; seed++, arena_reset(arena)) {
        draws = seed << 32;
        const Form *form = &forms[seed % COUNT_OF(forms)];
        Dialect dialect = { form->style, NULL, form->before[1][0], '\n',
                            .is_in_array = form->style == TEXT_JSON && draw(2) };
        Str values[ROWS * WIDTH];
        Buffer out = { arena };
        for (u32 i = 0; i < ROWS * WIDTH; i++) {
            buffer_add_text(&out, form->before[i % WIDTH]);
            values[i] = add_value(&out, form->style);
            buffer_add_text(&out, i % WIDTH == WIDTH - 1 ? form->after[draw(2)] : "");
        }
        buffer_add_text(&out, dialect.is_in_array ? "]\n" : "");

        u32 count = 0;
        for (size_t start = 0, end = 0; end < out.size;) {
            end += draw(200);
            end = MIN(end, out.size);
            Str text = str_copy(arena, (Str){ out.data + start, end - start });
            size_t size;
            if (form->syntax->cut(&dialect, text, end == out.size, &size)) {
                count += check_piece(arena, form, &dialect, str_slice(text, 0, size), values + count, seed);
                start += size;
            }
        }
        if (count != ROWS * WIDTH)
            fail_msg("seed %lu: %u values", seed, count);
    }
    arena_destroy(arena);
}

static void any_bytes_are_split_to_their_end(void **state)
{
    static const char bytes[] = "ab1-/*:\"'\\,\t\n\r{}()[] ;";
    Arena *arena = arena_create();
    for (u64 seed = 0; seed < 50000; seed++, arena_reset(arena)) {
        draws = seed << 32;
        const Form *form = &forms[seed % COUNT_OF(forms)];
        Buffer out = { arena };
        for (u64 count = draw(40); count; count--) {
            buffer_add_text(&out, draw(4) ? "" : form->before[draw(WIDTH)]);
            buffer_add_byte(&out, bytes[draw(sizeof bytes)]);
        }
        Str text = buffer_finish(&out);
        Tile *tile = tile_create(arena, &settings, &(Dialect){ form->style, NULL, ',', '\n' }, text, WIDTH, 2);
        tile->keys = keys;
        for (const char *before = tile->at; tile_next(tile, form->syntax); before = tile->at) {
            if (tile->at <= before || tile->at > tile->end)
                fail_msg("seed %lu: %s", seed, text.data);
            for (u32 i = 0; i < tile->rows * WIDTH; i++)
                cell_decode(tile, i % WIDTH, NULL, &tile->cells[i]);
        }
        assert_ptr_equal(tile->at, tile->end);
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_of_any_size_give_the_same_rows),
        cmocka_unit_test(any_bytes_are_split_to_their_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
