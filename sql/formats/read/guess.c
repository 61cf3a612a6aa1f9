#include "sql/formats/read/guess.h"

#include "sql/formats/read/likeness.h"
#include "sql/formats/read/seen.h"
#include "sql/formats/value/digits.h"
#include "sql/formats/value/number.h"
#include "sql/formats/value/quoting.h"
#include "sql/formats/value/time_text.h"

/* Deeper values are text. So is an object inside a row whose keys never stop changing. */
#define DEEPEST_NESTING 64
#define MOST_NESTED_KEYS 1000
/* So many dates in a row that differ from the one before show that a tile has no runs of them. */
#define MOST_MISSES 4

bool text_means_null(Str text)
{
    return !text.size || (text.size <= 4 && str_is_one_of(text, "na n/a #n/a null"));
}

/* A leading zero makes a code, not a number. */
INLINE u32 class_integer(Str digits, bool negative)
{
    u64 value;
    if (!digits_read(digits.data, digits.size, &value) || (digits.data[0] == '0' && digits.size > 1))
        return 0;
    u32 seen = SEEN_INTEGER | (negative ? SEEN_NEGATIVE : 0);
    if (LIKELY(value <= (u64)1 << 53))
        return seen;
    return seen | SEEN_INEXACT | (value > (u64)INT64_MAX + negative ? SEEN_UNSIGNED : 0);
}

/* A number written with a point and no groups. 0 if it is none. */
static u32 class_number(Str text, bool is_literal)
{
    const char *end = str_end(text);
    bool negative = text.data[0] == '-';
    const char *start = text.data + (negative || text.data[0] == '+');
    const char *at = bytes_skip_digits(start, end);
    if (at == end)
        return class_integer(str_between(start, end), negative);
    if (at - start > 1 && *start == '0')
        return 0;
    bool has_point = *at == '.';
    const char *after = has_point ? bytes_skip_digits(at + 1, end) : at;
    bool may_be_grouped = has_point && after - at == 4 && at > start && at - start <= 3 && *start != '0';
    u32 seen = SEEN_FLOAT | (may_be_grouped ? SEEN_EITHER_POINT : has_point ? SEEN_DECIMAL_POINT : 0);
    if (after == end)
        return after - start > 1 ? seen : 0;
    /* 12e345 is more likely a code. */
    bool is_code =
        !is_literal && !has_point && at > start && byte_is_digit(end[-1]) && after + 1 < end && byte_is_digit(after[1]);
    f64 value;
    return !is_code && number_parse_float(type_of(TYPE_FLOAT64), 0, text, &value) == TEXT_OK
               ? seen | (is_literal || !byte_is_digit(end[-1]) ? 0 : SEEN_EXPONENT)
               : 0;
}

static u32 class_local_number(Str text)
{
    char room[NUMBER_ROOM];
    Str digits = text;
    u32 with_point = number_remove_groups(&digits, TEXT_GROUPING_COMMA, room) ? class_number(digits, false) : 0;
    digits = text;
    u32 with_comma = number_remove_groups(&digits, TEXT_DECIMAL_COMMA, room) ? class_number(digits, false) : 0;
    if (with_point && with_comma)
        return SEEN_FLOAT | SEEN_COMMA;
    if (with_comma)
        return (with_comma & ~SEEN_DECIMAL_POINT) | SEEN_FLOAT | SEEN_COMMA | SEEN_DECIMAL_COMMA;
    return with_point ? with_point | SEEN_COMMA | SEEN_DECIMAL_POINT : 0;
}

static u32 class_time(const Guesser *guesser, Str text)
{
    static const u32 orders[] = { [SPELLING_DAY_FIRST] = SEEN_DAY_FIRST,
                                  [SPELLING_MONTH_FIRST] = SEEN_MONTH_FIRST,
                                  [SPELLING_EITHER] = SEEN_EITHER_ORDER };
    TimeText time;
    if (!time_text_parse_plain(text, &time) && time_text_parse(text, 0, &time) == TEXT_MALFORMED)
        return 0;
    if (time.spelling != SPELLING_ISO && (!guesser->knows_locales || time.spelling == SPELLING_DIGITS))
        return 0;
    i64 days = floor_divide(time.seconds, SECONDS_PER_DAY);
    if (days < FIRST_DATE32 || days > LAST_DATE32)
        return 0;
    i64 utc = time.seconds - time.offset;
    return SEEN_DATE | orders[time.spelling] | (time.has_time ? SEEN_TIME : 0) |
           (time.has_fraction ? SEEN_FRACTION : 0) | (days < 0 || days > UINT16_MAX ? SEEN_PAST_DATE : 0) |
           (utc < 0 || utc > UINT32_MAX ? SEEN_PAST_DATETIME : 0) |
           (utc > INT64_MAX / 1000000000 - SECONDS_PER_DAY ? SEEN_PAST_NANOSECONDS : 0);
}

static u32 class_string(const Guesser *guesser, Str text)
{
    u32 seen = text.size && byte_is_digit(text.data[0]) ? class_time(guesser, text) : 0;
    return seen ? seen : SEEN_TEXT;
}

static Guess *child(const Guesser *guesser, Guess **slot)
{
    if (!*slot)
        *slot = ARENA_NEW(guesser->arena, Guess);
    return *slot;
}

Guess *guess_field(const Guesser *guesser, Guess *guess, u32 position)
{
    if (position == guess->fields.count)
        LIST_ADD(guesser->arena, &guess->fields, ARENA_NEW(guesser->arena, Guess));
    return guess->fields.items[position];
}

static u32 find_key(const Guesser *guesser, Guess *object, Str name)
{
    for (u32 i = 0; i < object->fields.count; i++) {
        if (str_equal(object->fields.items[i]->name, name))
            return i;
    }
    if (object->fields.count == MOST_INFERRED_COLUMNS)
        fail(CANNOT_EXTRACT_TABLE_STRUCTURE, "The data has more than %d keys. Give its structure",
             MOST_INFERRED_COLUMNS);
    guess_field(guesser, object, object->fields.count)->name = str_copy(guesser->arena, name);
    return object->fields.count - 1;
}

Guess *guess_key(const Guesser *guesser, Guess *object, Str name, u32 *hint)
{
    if (*hint >= object->fields.count || !str_equal(object->fields.items[*hint]->name, name))
        *hint = find_key(guesser, object, name);
    return object->fields.items[*hint];
}

typedef struct {
    const Guesser *guesser;
    TextStyle style;
    const char *at;
    const char *end;
    u32 depth;
    bool is_in_field; /* of CSV or the like, which converts nothing to text as JSON and Values do */
} Literal;

static bool take_literal(Literal *literal, Guess *guess);

static bool take(Literal *literal, char byte)
{
    return quoting_take(&literal->at, literal->end, byte);
}

static bool take_member(Literal *literal, Guess *object, u32 **expected)
{
    const Guesser *guesser = literal->guesser;
    if (!object->fields.count ||
        !quoting_take_expected_key(&literal->at, literal->end, object->fields.items[**expected]->name)) {
        Str key;
        if (!quoting_take_key(guesser->scratch, &literal->at, literal->end, &key))
            return false;
        **expected = find_key(guesser, object, key);
    }
    Guess *field = object->fields.items[**expected];
    *expected = &field->successor;
    return take_literal(literal, field);
}

/* A bit for the kind of JSON value that comes next, or none for what can stand among others. */
static u32 next_kind(const Literal *literal)
{
    const char *at = bytes_skip_spaces(literal->at, literal->end);
    if (at == literal->end || *at == 'n' || *at == 't' || *at == 'f')
        return 0;
    return *at == '"' ? SEEN_TEXT : *at == '[' ? SEEN_ARRAY : *at == '{' ? SEEN_OBJECT : SEEN_INTEGER;
}

/* After the bracket that opens a value of this kind. */
static bool take_items(Literal *literal, Guess *guess, u32 kind, char close)
{
    const Guesser *guesser = literal->guesser;
    u32 *expected = &guess->first_field;
    u32 earlier_count = guess->fields.count;
    u32 count = 0, kinds = 0;
    for (bool more = true; !take(literal, close); more = take(literal, ','), count++) {
        if (!more || (kind == SEEN_MAP && !(take_literal(literal, child(guesser, &guess->key)) && take(literal, ':'))))
            return false;
        kinds |= kind == SEEN_ARRAY && literal->style == TEXT_JSON ? next_kind(literal) : 0;
        bool is_whole = kind == SEEN_OBJECT  ? take_member(literal, guess, &expected)
                        : kind == SEEN_TUPLE ? take_literal(literal, guess_field(guesser, guess, count))
                                             : take_literal(literal, child(guesser, &guess->element));
        if (!is_whole || guess->fields.count > MOST_NESTED_KEYS)
            return false;
    }
    guess->seen |= kind | (kinds & (kinds - 1) ? SEEN_MIXTURE : 0);
    if (kind == SEEN_TUPLE && (count < 2 || (earlier_count && count != earlier_count)))
        guess->seen |= SEEN_TEXT;
    return true;
}

static u32 object_kind(const Settings *settings)
{
    if (settings->input_format_json_try_infer_named_tuples_from_objects)
        return SEEN_OBJECT;
    return settings->input_format_json_read_objects_as_strings ? SEEN_TEXT : SEEN_MAP;
}

static bool take_literal(Literal *literal, Guess *guess)
{
    bool is_json = literal->style == TEXT_JSON;
    const char *start = literal->at = bytes_skip_spaces(literal->at, literal->end);
    if (start == literal->end)
        return false;
    if (literal->is_in_field && *start != '\'' &&
        !str_is_one_of(str_between(start, quoting_skip_word(start, literal->end)), "null"))
        guess->seen |= SEEN_UNQUOTED;
    u32 kind = *start == '['   ? SEEN_ARRAY
               : *start == '(' ? SEEN_TUPLE
               : *start != '{' ? 0
               : is_json       ? object_kind(literal->guesser->settings)
                               : SEEN_MAP;
    if (kind == SEEN_TEXT || (kind && literal->depth == DEEPEST_NESTING))
        guess->seen |= SEEN_TEXT;
    if (kind && !(guess->seen & SEEN_TEXT)) {
        literal->at++;
        literal->depth++;
        bool is_whole = take_items(literal, guess, kind, kind == SEEN_TUPLE ? ')' : kind == SEEN_ARRAY ? ']' : '}');
        literal->depth--;
        if (guess->fields.count <= MOST_NESTED_KEYS)
            return is_whole;
        guess->seen |= SEEN_TEXT;
    }
    literal->at = quoting_skip_value(start, literal->end, literal->style);
    if (!literal->at || kind)
        return literal->at;
    Str word = str_between(start, literal->at);
    if (*start == (is_json ? '"' : '\'')) {
        Str text = str_slice(word, 1, word.size - 2);
        bool may_be_number =
            is_json && text.size && literal->guesser->settings->input_format_json_try_infer_numbers_from_strings;
        u32 seen = may_be_number ? class_number(text, true) : 0;
        guess->seen |= seen || (guess->seen & SEEN_TEXT) ? seen : class_string(literal->guesser, text);
        return true;
    }
    u32 seen = class_integer(word, false);
    if (!seen)
        seen = class_number(word, true);
    if (!seen && str_is_one_of(word, "null"))
        seen = SEEN_NULL;
    if (!seen && str_is_one_of(word, "true false"))
        seen = SEEN_JSON_BOOL;
    guess->seen |= seen ? seen : SEEN_TEXT;
    return is_json || seen;
}

static void guess_literal(const Guesser *guesser, Guess *guess, Str text, TextStyle cell_style)
{
    bool is_in_field = !style_is_literal(cell_style);
    Literal literal = { guesser,    is_in_field ? TEXT_QUOTED : cell_style, text.data, str_end(text), .depth = 1,
                        is_in_field };
    if (!take_literal(&literal, guess) || literal.at != literal.end)
        guess->seen |= SEEN_TEXT;
}

static u32 class_field(const Guesser *guesser, Str text, bool is_quoted)
{
    bool may_be_number =
        !is_quoted || guesser->ignores_quotes || guesser->settings->input_format_csv_try_infer_numbers_from_strings;
    bool is_time = text.size > 8 && text.data[4] == '-' && text.data[7] == '-';
    u32 seen = may_be_number && text.size && !is_time ? class_number(text, false) : 0;
    if (!seen && text.size && byte_is_digit(text.data[0]))
        seen = class_time(guesser, text);
    if (!seen && guesser->knows_locales && text.size && (may_be_number || bytes_contain(text, ',')))
        seen = class_local_number(text);
    if (seen)
        return seen;
    if (text_means_null(text))
        return SEEN_NULL_WORD;
    return may_be_number && str_is_one_of(text, "true false") ? SEEN_BOOL : SEEN_TEXT;
}

static bool is_all_text(const Settings *settings, TextStyle style)
{
    if (style == TEXT_CSV)
        return !settings->input_format_csv_use_best_effort_in_schema_inference;
    return !style_is_literal(style) && !settings->input_format_tsv_use_best_effort_in_schema_inference;
}

void guess_cell(const Guesser *guesser, Guess *guess, const Tile *tile, u32 column, Str cell)
{
    TextStyle style = tile_style(tile, column);
    if (style_is_literal(style)) {
        if (cell.data)
            guess_literal(guesser, guess, cell, style);
        return;
    }
    /* As for an array, so that TabSeparated's escapes stay. */
    static const Type array = { .layout = LAYOUT_ARRAY };
    CellKind kind = cell_decode(tile, column, &array, &cell);
    if (kind == CELL_MISSING || kind == CELL_NULL) {
        guess->seen |= cell.data ? SEEN_NULL : 0;
        return;
    }
    guess->seen |= is_all_text(guesser->settings, style) ? SEEN_TEXT : 0;
    cell = bytes_trim(cell);
    if (cell.size && (cell.data[0] == '(' || (cell.data[0] | 0x20) == '{'))
        guess_literal(guesser, guess, cell, style);
    else
        guess->seen |= class_field(guesser, cell, kind == CELL_QUOTED);
}

void guess_column(const Guesser *guesser, Guess *guess, const Tile *tile, u32 column)
{
    bool needs_nulls = guesser->settings->schema_inference_make_columns_nullable == NULLABLE_IF_SEEN;
    CellRun run = { tile->cells + column, tile->width, tile->rows };
    u32 misses = 0;
    while (run.count && (needs_nulls || !(guess->seen & SEEN_TEXT))) {
        Str known = *run.first;
        guess_cell(guesser, guess, tile, column, known);
        cell_run_skip(&run, 1);
        u32 seen = guess->seen;
        u32 alike = 0;
        if (seen & SEEN_NUMBER)
            alike = count_plain_numbers(run, (seen & SEEN_NEGATIVE) || (seen & SEEN_FLOAT),
                                        (seen & SEEN_FLOAT) && (seen & SEEN_DECIMAL_POINT));
        else if ((seen & SEEN_DATE) && misses < MOST_MISSES)
            alike = count_times_of_day(run, known);
        misses = alike ? 0 : misses + 1;
        cell_run_skip(&run, alike);
    }
}

void guess_merge(const Guesser *guesser, Guess *into, const Guess *other)
{
    if ((into->seen & other->seen & SEEN_TUPLE) && into->fields.count != other->fields.count)
        into->seen |= SEEN_TEXT;
    into->seen |= other->seen;
    for (u32 i = 0; i < other->fields.count; i++) {
        const Guess *field = other->fields.items[i];
        u32 position = field->name.data ? find_key(guesser, into, field->name) : i;
        guess_merge(guesser, guess_field(guesser, into, position), field);
    }
    if (other->key)
        guess_merge(guesser, child(guesser, &into->key), other->key);
    if (other->element)
        guess_merge(guesser, child(guesser, &into->element), other->element);
}
