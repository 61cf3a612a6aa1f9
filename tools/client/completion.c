#include "tools/client/completion.h"

#include <ctype.h>
#include <stdlib.h>

#include "runtime/base/clock.h"
#include "sql/syntax/keywords.h"
#include "sql/syntax/lexer.h"
#include "tools/client/interrupts.h"

/* Others may have made tables meanwhile. */
#define FRESH_NS (60 * NS_PER_SECOND)

typedef enum { DATABASES, TABLES, COLUMNS, FUNCTIONS, TYPES, SETTINGS, FORMATS, ENGINES, KINDS } Kind;

/* Each row is a name, then what it belongs to. */
#define WITHIN_REASON " LIMIT 100000"
static const char *const sources[KINDS] = {
    [DATABASES] = "SELECT name FROM system.databases" WITHIN_REASON,
    [TABLES] = "SELECT name, database FROM system.tables" WITHIN_REASON,
    [COLUMNS] = "SELECT name, database, table FROM system.columns" WITHIN_REASON,
    [FUNCTIONS] = "SELECT name FROM system.functions",
    [TYPES] = "SELECT name FROM system.data_type_families WHERE alias_to = ''",
    [SETTINGS] = "SELECT name FROM system.settings",
    [FORMATS] = "SELECT name FROM system.formats",
    [ENGINES] = "SELECT name FROM system.table_engines",
};

static const char table_functions[] =
    "dictionary file format generateRandom generate_series input merge numbers values";

struct Vocabulary {
    Front *front;
    Arena *arena;
    u64 changes;
    u64 stale_at_ns;
    Str rows[KINDS]; /* `data` is NULL until they are asked for */
};

typedef struct {
    Vocabulary *vocabulary;
    Arena *arena;
    Str text;
    Str typed;
    Token before[2]; /* the nearest first */
    Kind wanted;
    Completions found;
} Search;

Vocabulary *vocabulary_create(Front *front)
{
    return ARENA_NEW(front->arena, Vocabulary, front, arena_child(front->arena));
}

static void ask(void *argument)
{
    const Search *search = argument;
    Vocabulary *vocabulary = search->vocabulary;
    vocabulary->rows[search->wanted] = front_ask(vocabulary->front, vocabulary->arena, sources[search->wanted]);
}

/* None if the user may not see them. */
static Str rows_of(Search *search, Kind kind)
{
    Str *rows = &search->vocabulary->rows[kind];
    if (!rows->data) {
        *rows = STR("");
        search->wanted = kind;
        Error ignored;
        interrupts_catch();
        guard(ask, search, &ignored);
        interrupts_release(true);
    }
    return *rows;
}

static bool is_name_byte(char byte)
{
    return isalnum((u8)byte) || byte == '_' || (u8)byte >= 0x80;
}

static void offer(Search *search, Str name)
{
    Str typed = search->typed;
    if (!name.size || name.size < typed.size || !str_equal_ignoring_case(str_slice(name, 0, typed.size), typed))
        return;
    bool is_plain = !isdigit((u8)name.data[0]);
    for (size_t i = 0; i < name.size; i++) {
        if (iscntrl((u8)name.data[i]) || ((u8)name.data[i] == 0xc2 && i + 1 < name.size && (u8)name.data[i + 1] < 0xa0))
            return;
        is_plain &= isalnum((u8)name.data[i]) || name.data[i] == '_';
    }
    Buffer word = { search->arena };
    if (is_plain)
        buffer_add_str(&word, name);
    else
        buffer_add_quoted(&word, name, '`');
    LIST_ADD(search->arena, &search->found.words, buffer_finish(&word));
}

static void offer_words(Search *search, const char *words)
{
    for (Str rest = str_of(words); rest.size;)
        offer(search, str_take_until(&rest, ' '));
}

static void offer_all(Search *search, Kind kind)
{
    for (Str rows = rows_of(search, kind); rows.size;)
        offer(search, str_take_until(&rows, '\n'));
}

static void offer_tables(Search *search, Str database)
{
    for (Str rows = rows_of(search, TABLES); rows.size;) {
        Str row = str_take_until(&rows, '\n');
        Str name = str_take_until(&row, '\t');
        if (str_equal(row, database))
            offer(search, name);
    }
}

static bool mentions(const Search *search, Str name)
{
    const char *end = search->text.data + search->text.size;
    for (const char *at = search->text.data; name.size && (at = memmem(at, end - at, name.data, name.size)); at++) {
        if ((at == search->text.data || !is_name_byte(at[-1])) && !is_name_byte(at[name.size]))
            return true;
    }
    return false;
}

/* Those of the tables that the text names. Before it has any, those of the current database. */
static void offer_columns(Search *search, Str current)
{
    bool names_tables = strcasestr(search->text.data, "from") != NULL;
    for (Str rows = rows_of(search, COLUMNS); rows.size;) {
        Str row = str_take_until(&rows, '\n');
        Str name = str_take_until(&row, '\t');
        Str database = str_take_until(&row, '\t');
        if (str_equal(database, current) ? !names_tables || mentions(search, row)
                                         : mentions(search, database) && mentions(search, row))
            offer(search, name);
    }
}

static bool ends_operand(Token token)
{
    if (token.kind == TOKEN_SYMBOL)
        return token_is_any(token, ") ]");
    return token.kind != TOKEN_WORD || !token_is_any(token, keywords);
}

static void offer_for_place(Search *search)
{
    Token before = search->before[0];
    Str current = str_of(search->vocabulary->front->session.database);
    if (token_is(before, ".")) {
        offer_tables(search, token_value(search->arena, search->before[1]));
        if (!search->found.words.count)
            offer_columns(search, current);
    } else if (before.kind == TOKEN_END || token_is(before, ";")) {
        offer_words(search, keywords);
    } else if (token_is_any(before, "FROM JOIN INTO TABLE DESCRIBE UPDATE \\d") &&
               !token_is(search->before[1], "ARRAY")) {
        offer_tables(search, current);
        offer_all(search, DATABASES);
        if (!search->found.words.count) {
            offer_words(search, table_functions);
            offer_words(search, "INFILE OUTFILE FUNCTION IF");
            offer_columns(search, current);
        }
    } else if (token_is_any(before, "USE DATABASE \\c \\u")) {
        offer_all(search, DATABASES);
    } else if (token_is(before, "FORMAT")) {
        offer_all(search, FORMATS);
    } else if (token_is_any(before, "SET SETTINGS")) {
        offer_all(search, SETTINGS);
        offer_columns(search, current);
    } else if (token_is(before, "ENGINE") || token_is(search->before[1], "ENGINE")) {
        offer_all(search, ENGINES);
    } else if (ends_operand(before) || (token_is(before, "*") && token_is(search->before[1], "SELECT"))) {
        offer_words(search, keywords);
        if (!search->found.words.count || strcasestr(search->text.data, "table"))
            offer_all(search, TYPES);
    } else {
        offer_columns(search, current);
        if (search->typed.size) {
            offer_words(search, keywords);
            offer_all(search, FUNCTIONS);
            offer_all(search, TYPES);
        }
    }
}

static int compare_words(const void *a, const void *b)
{
    return str_compare(*(const Str *)a, *(const Str *)b);
}

/* If some have the case that was typed, the rest are dropped. */
static void settle(Search *search)
{
    Completions *found = &search->found;
    Str *words = found->words.items;
    if (!found->words.count)
        return;
    qsort(words, found->words.count, sizeof(Str), compare_words);
    bool has_exact = false;
    FOR_EACH (word, found->words)
        has_exact |= str_starts_with(*word, search->typed);
    u32 kept = 0;
    FOR_EACH (word, found->words) {
        bool is_wanted = !has_exact || word->data[0] == '`' || str_starts_with(*word, search->typed);
        if (is_wanted && (!kept || !str_equal(words[kept - 1], *word)))
            words[kept++] = *word;
    }
    found->words.count = kept;
}

Completions vocabulary_complete(Vocabulary *vocabulary, Arena *arena, Str text, size_t cursor)
{
    if (vocabulary->changes != vocabulary->front->changes || clock_now_ns() >= vocabulary->stale_at_ns) {
        arena_reset(vocabulary->arena);
        *vocabulary =
            (Vocabulary){ vocabulary->front, vocabulary->arena, vocabulary->front->changes, clock_now_ns() + FRESH_NS };
    }
    size_t start = cursor;
    while (start && is_name_byte(text.data[start - 1]))
        start--;
    Search search = { vocabulary, arena, text, str_slice(text, start, cursor - start),
                      .found.typed_size = cursor - start };
    Str lead = str_slice(text, 0, start);
    for (Token token = lex(lead, 0); token.kind != TOKEN_END; token = lex(lead, token_end(lead, token))) {
        if (token.kind == TOKEN_UNCLOSED)
            return search.found;
        if (token_is(search.before[0], "\\"))
            token = (Token){ TOKEN_SYMBOL, { search.before[0].text.data, token.text.size + 1 } };
        search.before[1] = search.before[0];
        search.before[0] = token;
    }
    offer_for_place(&search);
    settle(&search);
    return search.found;
}
