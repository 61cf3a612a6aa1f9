/* From what a column's values were like, to its type. */
#include <stdlib.h>

#include "sql/formats/read/guess.h"
#include "sql/formats/read/seen.h"

void guess_share_decimal_comma(Guess *row)
{
    u32 seen = 0;
    FOR_EACH (column, row->fields)
        seen |= (*column)->seen & SEEN_TEXT ? 0 : (*column)->seen;
    FOR_EACH (column, row->fields) {
        if ((seen & SEEN_DECIMAL_COMMA) && !(seen & SEEN_DECIMAL_POINT) && ((*column)->seen & SEEN_EITHER_POINT))
            (*column)->seen |= SEEN_DECIMAL_COMMA;
    }
}

static bool saw_one(u32 seen, u32 a, u32 b)
{
    return !(seen & a) != !(seen & b);
}

bool guess_is_unsettled(const Guess *guess)
{
    u32 seen = guess->seen;
    return ((seen & SEEN_COMMA) && !saw_one(seen, SEEN_DECIMAL_POINT, SEEN_DECIMAL_COMMA)) ||
           ((seen & (SEEN_EITHER_ORDER | SEEN_DAY_FIRST)) && !saw_one(seen, SEEN_DAY_FIRST, SEEN_MONTH_FIRST));
}

u32 guess_flags(const Guess *guess)
{
    u32 seen = guess->seen;
    if (guess_is_unsettled(guess))
        return 0;
    u32 marks = seen & SEEN_DECIMAL_COMMA ? TEXT_DECIMAL_COMMA : seen & SEEN_COMMA ? TEXT_GROUPING_COMMA : 0;
    return marks | (seen & SEEN_DAY_FIRST ? TEXT_BEST_EFFORT : seen & SEEN_MONTH_FIRST ? TEXT_MONTH_FIRST : 0);
}

static TypeId number_id(u32 seen)
{
    if (seen & SEEN_FLOAT)
        return seen & SEEN_INEXACT ? TYPE_STRING : TYPE_FLOAT64;
    if (seen & SEEN_UNSIGNED)
        return seen & SEEN_NEGATIVE ? TYPE_STRING : TYPE_UINT64;
    return TYPE_INT64;
}

static TypeId time_id(u32 seen)
{
    if (seen & SEEN_TIME)
        return seen & (SEEN_FRACTION | SEEN_PAST_DATETIME) ? TYPE_DATETIME64 : TYPE_DATETIME;
    return seen & SEEN_PAST_DATE ? TYPE_DATE32 : TYPE_DATE;
}

static TypeId guess_id(const Guess *guess)
{
    u32 kinds = guess->seen & SEEN_KINDS;
    if (guess_is_unsettled(guess))
        return TYPE_STRING;
    if ((kinds & SEEN_NUMBER) && !(kinds & ~(SEEN_NUMBER | SEEN_JSON_BOOL)))
        return number_id(guess->seen);
    switch (kinds) {
    case SEEN_BOOL:
    case SEEN_JSON_BOOL:
        return TYPE_BOOL;
    case SEEN_DATE:
        return time_id(guess->seen);
    case SEEN_ARRAY:
        return TYPE_ARRAY;
    case SEEN_MAP:
        return guess->key ? TYPE_MAP : TYPE_STRING;
    case SEEN_TUPLE:
    case SEEN_OBJECT:
        return guess->fields.count ? TYPE_TUPLE : TYPE_STRING;
    default:
        return TYPE_STRING;
    }
}

bool guess_is_typed(const Guess *guess)
{
    return guess_id(guess) != TYPE_STRING || (guess_is_unsettled(guess) && !(guess->seen & SEEN_TEXT));
}

static int compare_names(const void *a, const void *b)
{
    return str_compare((*(Guess *const *)a)->name, (*(Guess *const *)b)->name);
}

void guess_sort(Guess **guesses, u32 count)
{
    qsort(guesses, count, sizeof *guesses, compare_names);
}

/* What the settings leave of the type. */
static TypeId allowed_id(const Settings *settings, const Guess *guess)
{
    TypeId id = guess_id(guess);
    if ((id == TYPE_INT64 || id == TYPE_UINT64) && !settings->input_format_try_infer_integers)
        return TYPE_FLOAT64;
    if ((guess->seen & SEEN_EXPONENT) && !settings->input_format_try_infer_exponent_floats)
        return TYPE_STRING;
    if ((id == TYPE_DATE || id == TYPE_DATE32) && !settings->input_format_try_infer_dates)
        id = time_id(guess->seen | SEEN_TIME);
    if (id != TYPE_DATETIME && id != TYPE_DATETIME64)
        return id;
    if (!settings->input_format_try_infer_datetimes)
        return TYPE_STRING;
    return settings->input_format_try_infer_datetimes_only_datetime64 ? TYPE_DATETIME64 : id;
}

static bool has_unreadable_part(const Settings *settings, const Guess *guess);

static bool is_unreadable(const Settings *settings, const Guess *part)
{
    return part && (part->seen & SEEN_UNQUOTED) &&
           (allowed_id(settings, part) == TYPE_STRING || has_unreadable_part(settings, part));
}

/* As with [1] above ['a']: the elements could only be strings, and not all have quotes. */
static bool has_unreadable_part(const Settings *settings, const Guess *guess)
{
    FOR_EACH (field, guess->fields) {
        if (is_unreadable(settings, *field))
            return true;
    }
    return is_unreadable(settings, guess->key) || is_unreadable(settings, guess->element);
}

/* An object's keys come in order of their names, as in ClickHouse. */
static const Type *tuple_of(Arena *arena, const Settings *settings, const Guess *guess)
{
    u32 count = guess->fields.count;
    Guess **fields = arena_copy(arena, guess->fields.items, count * sizeof *fields);
    bool is_named = guess->seen & SEEN_OBJECT;
    if (is_named)
        guess_sort(fields, count);
    const Type **types = ARENA_ARRAY(arena, const Type *, count);
    Str *names = ARENA_ARRAY(arena, Str, count);
    for (u32 i = 0; i < count; i++) {
        types[i] = guess_type(arena, settings, fields[i]);
        names[i] = fields[i]->name;
    }
    return type_tuple(arena, types, is_named ? names : NULL, count);
}

static const Type *type_without_nulls(Arena *arena, const Settings *settings, const Guess *guess)
{
    TypeId id = has_unreadable_part(settings, guess) ? TYPE_STRING : allowed_id(settings, guess);
    if (id == TYPE_ARRAY && (guess->seen & SEEN_MIXTURE) &&
        settings->input_format_json_infer_array_of_dynamic_from_array_of_different_types)
        return type_array(arena, type_dynamic(arena, DEFAULT_DYNAMIC_TYPES));
    if (id == TYPE_ARRAY)
        return type_array(arena, guess_type(arena, settings, guess->element));
    if (id == TYPE_MAP)
        return type_map(arena, type_without_nulls(arena, settings, guess->key),
                        guess_type(arena, settings, guess->element));
    if (id == TYPE_TUPLE)
        return tuple_of(arena, settings, guess);
    return id == TYPE_DATETIME64 ? type_datetime64(arena, guess->seen & SEEN_PAST_NANOSECONDS ? 6 : 9, NULL)
                                 : type_of(id);
}

const Type *guess_type(Arena *arena, const Settings *settings, const Guess *guess)
{
    static const Guess nothing;
    guess = guess ? guess : &nothing;
    const Type *type = type_without_nulls(arena, settings, guess);
    u64 rule = settings->schema_inference_make_columns_nullable;
    bool nullable = rule == NULLABLE_IF_SEEN ? guess->seen & SEEN_NULL : rule;
    nullable |= type->id != TYPE_STRING && (guess->seen & SEEN_NULL_WORD);
    bool may_be_nullable = type->id == TYPE_TUPLE ? settings->enable_nullable_tuple_type : type->layout < LAYOUT_ARRAY;
    return nullable && may_be_nullable ? type_nullable(arena, type) : type;
}
