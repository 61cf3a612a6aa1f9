/* Values survive the trip through text in every style, and the fast paths agree with the C library. */
#include <arpa/inet.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/base/hash.h"
#include "runtime/column/compare.h"
#include "runtime/column/wide.h"
#include "sql/formats/value/identifiers.h"
#include "sql/formats/value/time_text.h"

#include <cmocka.h>

static const Settings settings = {
    .format_tsv_null_representation = "\\N",
    .date_time_output_format = "simple",
    .session_timezone = "UTC",
    .bool_true_representation = "true",
    .bool_false_representation = "false",
    .input_format_json_named_tuples_as_objects = true,
    .output_format_json_quote_denormals = true,
    .output_format_json_named_tuples_as_objects = true,
};

static u64 draws;

static u64 draw(u64 limit)
{
    return hash_u64(draws++) % limit;
}

static const Type *draw_scalar_type(Arena *arena)
{
    static const EnumMember members[] = { { STR("it's"), -3 }, { STR(""), 0 }, { STR("7"), 100 } };
    u32 precision = 1 + draw(76);
    const Type *special[] = { type_decimal(arena, precision, draw(precision + 1)),
                              type_datetime64(arena, draw(10), NULL), type_fixed_string(arena, 3),
                              type_enum(arena, 1, members, COUNT_OF(members)) };
    TypeId id = draw(TYPE_IPV6 + 1);
    return draw(4) && id != TYPE_NOTHING ? type_of(id) : special[draw(COUNT_OF(special))];
}

static const Type *draw_type(Arena *arena, u32 depth)
{
    static const Str names[] = { STR("a\"b"), STR("c") };
    if (depth == 2 || draw(2))
        return type_with_flags(arena, draw_scalar_type(arena), depth && !draw(3), false);
    const Type *children[] = { draw_type(arena, depth + 1), draw_type(arena, depth + 1) };
    const Type *nested[] = { type_array(arena, children[0]), type_tuple(arena, children, draw(2) ? names : NULL, 2),
                             type_map(arena, type_of(draw(2) ? TYPE_STRING : TYPE_INT16), children[0]) };
    return nested[draw(COUNT_OF(nested))];
}

static u256 draw_number(const Type *type)
{
    u256 number = { { draw(UINT64_MAX), draw(UINT64_MAX), draw(UINT64_MAX), draw(UINT64_MAX) } };
    number = wide_shift_right(number, 255 - draw(8 * type->width), true);
    if (type->id == TYPE_DECIMAL)
        wide_divide(number, wide_power_of_ten(type->precision), true, &number);
    if (type->id == TYPE_DATETIME64)
        number.words[0] = (i64)number.words[0] % (i64)(9000000000 * powers_of_ten[type->scale]);
    if (type->id == TYPE_DATE32)
        number.words[0] = FIRST_DATE32 + draw(LAST_DATE32 - FIRST_DATE32 + 1);
    if (type->id == TYPE_BOOL || type->id == TYPE_ENUM)
        number.words[0] = type->id == TYPE_BOOL ? draw(2) : (u64)type->members[draw(type->length)].value;
    if (type_is_float(type) && isnan(type->width == 4 ? *(f32 *)&number : *(f64 *)&number))
        number.words[0] = 0;
    return number;
}

static void add_value(Builder *out)
{
    static const char bytes[] = "abN/'\"\\\t\n\r,]\0\x01\xe2\x80\xa8";
    const Type *type = out->type;
    if (type->nullable && !draw(3)) {
        builder_add_default(out);
    } else if (layout_is_fixed(type->layout)) {
        u256 number = draw_number(type);
        memcpy(builder_add(out), &number, type->width);
    } else if (type->layout == LAYOUT_STRING) {
        char text[40];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = bytes[draw(draw(2) ? 2 : sizeof bytes)];
        builder_add_str(out, (Str){ text, type->length ? type->length : draw(sizeof text) });
    } else if (type->layout == LAYOUT_ARRAY) {
        for (u64 count = draw(4); count; count--)
            add_value(out->children);
        builder_end_array(out);
    } else {
        builder_add(out);
        for (u32 i = 0; i < type->child_count; i++)
            add_value(&out->children[i]);
    }
}

static void every_type_reads_back_what_it_wrote(void **state)
{
    static const TextStyle styles[] = { TEXT_PLAIN, TEXT_ESCAPED, TEXT_QUOTED, TEXT_JSON };
    const u32 rows = 30;
    Arena *arena = arena_create();
    for (u64 seed = 0; seed < 4000; seed++, arena_reset(arena)) {
        draws = seed << 32;
        const Type *type = draw_type(arena, 0);
        TextStyle style = styles[seed % COUNT_OF(styles)];
        Builder written = builder_start(arena, type, 0);
        for (u32 row = 0; row < rows; row++)
            add_value(&written);
        const Vector *values = builder_finish(&written);
        const Str *texts = text_write_all(arena, text_writer(arena, &settings, type, style), values);
        Builder read = builder_start(arena, type, 0);
        u32 count = text_read_many(text_reader(arena, &settings, type, style, 0), texts, rows, &read);
        const Vector *again = builder_finish(&read);
        for (u32 row = 0; row < rows; row++) {
            if (row == count || !value_identical(values, row, again, row))
                fail_msg("seed %lu: %.*s as %s", seed, STR_ARG(texts[row]), type_name(arena, type));
        }
    }
    arena_destroy(arena);
}

static void short_decimals_read_as_strtod_does_and_print_as_written(void **state)
{
    Arena *arena = arena_create();
    for (u64 seed = 0; seed < 100000; seed++, arena_reset(arena)) {
        draws = seed << 32;
        const Type *type = type_of(seed % 2 ? TYPE_FLOAT32 : TYPE_FLOAT64);
        int whole = (int)draw(10);
        int places = (int)draw(7);
        Str text = str_format(arena, "%s%lu.%.*lu%lu", draw(2) ? "-" : "", draw(powers_of_ten[whole]), places,
                              draw(powers_of_ten[places]), 1 + draw(9));
        Builder out = builder_start(arena, type, 1);
        assert_int_equal(text_read(text_reader(arena, &settings, type, TEXT_PLAIN, 0), text, &out), TEXT_OK);
        const Vector *value = builder_finish(&out);
        f64 expected = seed % 2 ? strtof(text.data, NULL) : strtod(text.data, NULL);
        if (vector_f64(value, 0) != expected)
            fail_msg("seed %lu: %s", seed, text.data);
        if (whole + places < (seed % 2 ? 6 : 15) && fabs(expected) > 1e-6)
            assert_string_equal(text_of_value(arena, &settings, value, 0, TEXT_PLAIN).data, text.data);
    }
    arena_destroy(arena);
}

static TextStatus read_integer(Arena *arena, const Type *type, u256 number)
{
    Str text =
        text_of_value(arena, &settings, vector_over(arena, type_of(TYPE_INT256), &number, NULL, 1), 0, TEXT_PLAIN);
    Builder out = builder_start(arena, type, 1);
    TextStatus status = text_read(text_reader(arena, &settings, type, TEXT_PLAIN, 0), text, &out);
    assert_int_equal(out.rows, status == TEXT_OK);
    return status;
}

static void integers_are_read_up_to_their_limits_and_no_further(void **state)
{
    Arena *arena = arena_create();
    u256 one = wide_of_i128(1);
    for (u32 width = 1; width <= 16; width *= 2) {
        for (u32 is_signed = 0; is_signed < 2; is_signed++) {
            const Type *type = type_integer(is_signed, width);
            u256 past = wide_shift_left(one, 8 * width - is_signed);
            assert_int_equal(read_integer(arena, type, wide_subtract(past, one)), TEXT_OK);
            assert_int_equal(read_integer(arena, type, past), TEXT_OUT_OF_RANGE);
            assert_int_equal(read_integer(arena, type, wide_negate(past)), is_signed ? TEXT_OK : TEXT_MALFORMED);
            assert_int_not_equal(read_integer(arena, type, wide_negate(wide_add(past, one))), TEXT_OK);
        }
    }
    arena_destroy(arena);
}

static void damaged_text_adds_one_row_or_none(void **state)
{
    Arena *arena = arena_create();
    for (u64 seed = 0; seed < 30000; seed++, arena_reset(arena)) {
        draws = seed << 32;
        const Type *type = draw_type(arena, 0);
        TextStyle style = seed % 2 ? TEXT_JSON : TEXT_ESCAPED;
        Builder written = builder_start(arena, type, 0);
        add_value(&written);
        const Vector *value = builder_finish(&written);
        Str text = text_of_value(arena, &settings, value, 0, style);
        Str damaged = str_copy(arena, str_slice(text, 0, draw(2) ? text.size : draw(text.size + 1)));
        ((char *)damaged.data)[draw(damaged.size + 1)] = "9-.e:,[}'\"\\u "[draw(14)];

        const TextReader *reader = text_reader(arena, &settings, type, style, 0);
        Builder out = builder_start(arena, type, 0);
        u32 added = text_read(reader, damaged, &out) == TEXT_OK;
        assert_int_equal(out.rows, added);
        assert_int_equal(text_read(reader, text, &out), TEXT_OK);
        if (!value_identical(value, 0, builder_finish(&out), added))
            fail_msg("seed %lu: %s after %.*s", seed, text.data, STR_ARG(damaged));
    }
    arena_destroy(arena);
}

static void addresses_read_as_inet_pton_does(void **state)
{
    static const char *const groups[] = { "0", "1", "25", "255", "aB", "ffff", "256", "01", "12345", "g", "" };
    u32 accepted[2] = { 0 };
    for (u32 round = 0; round < 200000; round++) {
        char text[128 + ARENA_PADDING] = { 0 };
        char *end = text;
        u32 dots = draw(2) ? 0 : 2 + draw(3);
        for (u32 left = dots + draw(2) * draw(9); left; left--) {
            end = stpcpy(end, groups[draw(draw(4) ? 4 : COUNT_OF(groups))]);
            end = stpcpy(end, left <= dots ? "." : draw(6) ? ":" : "::");
        }
        end = stpcpy(end, groups[draw(COUNT_OF(groups))]);
        bool is_ipv6 = strchr(text, ':');
        u64 expected[2] = { 0 };
        bool is_valid = inet_pton(is_ipv6 ? AF_INET6 : AF_INET, text, expected) == 1;
        memset(end, '1', 8);
        Str given = { text, end - text };
        u32 narrow = 0;
        u64 halves[2] = { 0 };
        if ((is_ipv6 ? ipv6_parse(given, halves) : ipv4_parse(given, true, &narrow)) != is_valid)
            fail_msg("%.*s", STR_ARG(given));
        accepted[is_ipv6] += is_valid;
        if (is_valid && is_ipv6)
            assert_true(halves[0] == __builtin_bswap64(expected[1]) && halves[1] == __builtin_bswap64(expected[0]));
        else if (is_valid)
            assert_int_equal(narrow, ntohl(expected[0]));
    }
    assert_true(accepted[0] > 1000 && accepted[1] > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_reads_back_what_it_wrote),
        cmocka_unit_test(short_decimals_read_as_strtod_does_and_print_as_written),
        cmocka_unit_test(integers_are_read_up_to_their_limits_and_no_further),
        cmocka_unit_test(damaged_text_adds_one_row_or_none),
        cmocka_unit_test(addresses_read_as_inet_pton_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
