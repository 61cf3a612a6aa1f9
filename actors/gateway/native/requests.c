#include "actors/gateway/native/requests.h"

#include "sql/engines/words.h"
#include "sql/formats/binary/partial.h"
#include "sql/formats/binary/revisions.h"
#include "sql/formats/value/quoting.h"

#define MOST_SETTINGS 4096
#define STAGE_COMPLETE 2
#define MOST_ASKED_TABLES 100
#define TRACE_AND_SPAN_BYTES 24

/* How the first query of a distributed one reached its server. */
enum { CAME_BY_TCP = 1, CAME_BY_HTTP };
enum { SETTING_IS_IMPORTANT = 1, SETTING_IS_CUSTOM = 2 };

/* Once the bytes have run out, every field is zero or empty. */
typedef struct {
    Cursor *cursor;
    bool is_short;
} Taker;

static u64 take_number(Taker *taker)
{
    u64 number = 0;
    taker->is_short = taker->is_short || !partial_varint(taker->cursor, &number);
    return number;
}

static void skip_numbers(Taker *taker, u32 count)
{
    while (count--)
        take_number(taker);
}

static void skip_bytes(Taker *taker, size_t size)
{
    taker->is_short = taker->is_short || !partial_skip(taker->cursor, size);
}

static u8 take_byte(Taker *taker)
{
    skip_bytes(taker, 1);
    return taker->is_short ? 0 : taker->cursor->at[-1];
}

static Str take_text(Taker *taker, size_t longest)
{
    Str text = STR("");
    taker->is_short = taker->is_short || !partial_sized(taker->cursor, longest, &text);
    return text;
}

static Str take_word(Taker *taker)
{
    return take_text(taker, LONGEST_WORD);
}

static void skip_words(Taker *taker, u32 count)
{
    while (count--)
        take_word(taker);
}

bool hello_take(Cursor *cursor, ClientHello *hello)
{
    Taker taker = { cursor };
    skip_words(&taker, 1);   /* the program, */
    skip_numbers(&taker, 2); /* and its version */
    u64 revision = take_number(&taker);
    if (!taker.is_short && revision < OLDEST_REVISION)
        fail(NOT_IMPLEMENTED, "The client speaks revision %lu, and the oldest is %d", revision, OLDEST_REVISION);
    hello->revision = MIN(revision, SERVED_REVISION);
    hello->database = take_word(&taker);
    hello->user = take_word(&taker);
    hello->password = take_word(&taker);
    return !taker.is_short;
}

bool table_names_take(Arena *arena, Cursor *cursor, AskedNames *names)
{
    Taker taker = { cursor };
    u64 count = take_number(&taker);
    if (count > MOST_ASKED_TABLES)
        fail(TOO_LARGE_ARRAY_SIZE, "The client asks after %lu tables, and the most is %d", count, MOST_ASKED_TABLES);
    for (u64 i = 0; i < 2 * count; i++)
        LIST_ADD(arena, names, take_word(&taker));
    return !taker.is_short;
}

/* Returns the program's name. */
static Str take_client_info(Taker *taker, u32 revision)
{
    if (revision < SINCE_CLIENT_INFO || !take_byte(taker))
        return STR("");
    skip_words(taker, 3); /* the first query's user, id and address */
    skip_bytes(taker, revision >= SINCE_START_TIME ? sizeof(i64) : 0);
    u8 interface = take_byte(taker);
    Str name = STR("");
    if (interface == CAME_BY_TCP) {
        skip_words(taker, 2); /* the user and host of the client's system */
        name = take_word(taker);
        skip_numbers(taker, 3); /* its version and revision */
    } else if (interface == CAME_BY_HTTP) {
        skip_bytes(taker, 1); /* the method */
        name = take_word(taker);
        skip_words(taker, (revision >= SINCE_FORWARDED_FOR) + (revision >= SINCE_REFERER));
    }
    skip_words(taker, revision >= SINCE_QUOTA_KEY);
    skip_numbers(taker, (revision >= SINCE_DEPTH) + (revision >= SINCE_VERSION_PATCH && interface == CAME_BY_TCP));
    if (revision >= SINCE_TRACING && take_byte(taker)) {
        skip_bytes(taker, TRACE_AND_SPAN_BYTES);
        skip_words(taker, 1);
        skip_bytes(taker, 1);
    }
    skip_numbers(taker, revision >= SINCE_PARALLEL_REPLICAS ? 3 : 0);
    return name;
}

/* An old client sends the rest as numbers, and does not say which is which. */
static bool was_sent_as_text(Str name)
{
    return str_ends_with(name, STR("_mode")) || str_starts_with(name, STR("format_")) ||
           word_is_among(name, "count_distinct_implementation date_time_input_format input_format_allow_errors_ratio "
                               "join_algorithm join_default_strictness load_balancing max_streams_to_max_threads_ratio "
                               "max_streams_multiplier_for_merge_tables memory_tracker_fault_probability "
                               "network_compression_method send_logs_level totals_auto_threshold");
}

static Str without_quotes(Arena *arena, const SentSetting *setting)
{
    Str value = setting->value;
    if (value.size < 2 || value.data[0] != '\'' || value.data[value.size - 1] != '\'')
        return value;
    value = str_copy(arena, str_slice(value, 1, value.size - 2));
    if (!quoting_unescape(arena, &value, '\''))
        fail(CANNOT_PARSE_ESCAPE_SEQUENCE, "The value of `%.*s` has a broken escape", STR_ARG(setting->name));
    return value;
}

static SentSettings take_settings(Arena *arena, Taker *taker, u32 revision, size_t longest)
{
    SentSettings settings = { 0 };
    for (Str name; (name = take_word(taker)).size;) {
        if (settings.count == MOST_SETTINGS)
            fail(BAD_ARGUMENTS, "A query takes at most %d settings, and as many parameters", MOST_SETTINGS);
        u64 flags = revision >= SINCE_SETTINGS_AS_TEXT ? take_number(taker) : SETTING_IS_IMPORTANT;
        bool is_text = revision >= SINCE_SETTINGS_AS_TEXT || was_sent_as_text(name);
        Str value = is_text ? take_text(taker, longest) : str_format(arena, "%lu", take_number(taker));
        LIST_ADD(arena, &settings,
                 (SentSetting){ name, value, flags & SETTING_IS_IMPORTANT, flags & SETTING_IS_CUSTOM });
    }
    return settings;
}

static void unquote_custom(Arena *arena, SentSettings settings)
{
    FOR_EACH (setting, settings) {
        if (setting->is_custom)
            setting->value = without_quotes(arena, setting);
    }
}

bool query_take(Arena *arena, Cursor *cursor, u32 revision, size_t longest, ClientQuery *query)
{
    Taker taker = { cursor };
    query->id = take_word(&taker);
    query->client_name = take_client_info(&taker, revision);
    query->settings = take_settings(arena, &taker, revision, longest);
    skip_words(&taker, revision >= SINCE_SECRET);
    query->wants_whole_result = take_number(&taker) == STAGE_COMPLETE;
    query->compresses = take_number(&taker);
    query->text = take_text(&taker, longest);
    if (revision >= SINCE_PARAMETERS)
        query->parameters = take_settings(arena, &taker, revision, longest);
    if (taker.is_short)
        return false;
    unquote_custom(arena, query->settings);
    unquote_custom(arena, query->parameters);
    return true;
}
