#include "sql/syntax/secrets.h"

#include <ctype.h>
#include <strings.h>

#include "sql/formats/format.h"
#include "sql/syntax/lexer.h"

/* CREATE OR REPLACE USER */
#define LATEST_PLACE_OF_USER 4
#define DEEPEST_CALL 8
#define QUOTED_HIDDEN "'" HIDDEN_TEXT "'"
/* Stoa refuses these, but the statement is still logged. */
#define FOREIGN_CALLS                                                                                              \
    "mysql mongodb redis odbc jdbc gcs oss cosn iceberg icebergS3 icebergAzure icebergCluster icebergS3Cluster "   \
    "icebergAzureCluster deltaLake deltaLakeS3 deltaLakeAzure deltaLakeCluster hudi hudiCluster azureBlobStorage " \
    "azureBlobStorageCluster S3Queue AzureQueue MaterializedPostgreSQL DataLakeCatalog"
#define KEYED_CALLS "encrypt decrypt tryDecrypt aes_encrypt_mysql aes_decrypt_mysql HMAC"
#define CALLS_WITH_SECRETS \
    "url urlCluster s3 s3Cluster postgresql remote remoteSecure Kafka " KEYED_CALLS " " FOREIGN_CALLS

/* Copies a text from left to right, and leaves out what it is told to hide. */
typedef struct {
    Str text;
    char *out;
    size_t room;
    size_t size; /* that it would have, given the room */
    size_t copied;
    bool is_printed;
    bool has_hidden;
    bool is_about_database; /* whose engine has its secrets in other places than a table's of that name */
} Copier;

static void append(Copier *copier, Str text)
{
    if (copier->size < copier->room && text.size)
        memcpy(copier->out + copier->size, text.data, MIN(text.size, copier->room - copier->size));
    copier->size += text.size;
}

static void copy_until(Copier *copier, size_t end)
{
    if (end > copier->copied)
        append(copier, str_slice(copier->text, copier->copied, end - copier->copied));
    copier->copied = end;
}

static void hide(Copier *copier, Str secret, const char *replacement)
{
    copy_until(copier, secret.data - copier->text.data);
    append(copier, str_of(replacement));
    copier->copied += secret.size;
    copier->has_hidden = true;
}

static bool contains_any(Str text, const char *words)
{
    for (Str rest = str_of(words); rest.size;) {
        Str word = str_take_until(&rest, ' ');
        for (size_t i = 0; i + word.size <= text.size; i++)
            if (strncasecmp(text.data + i, word.data, word.size) == 0)
                return true;
    }
    return false;
}

bool secrets_name_one(Str key)
{
    return contains_any(key, "password secret token credential header key_pem api_key apikey");
}

bool secrets_may_be_s3_key(Str argument)
{
    return !word_is_any(argument, "NOSIGN auto") && !format_named(argument);
}

static void hide_in_url(Copier *copier, Str url)
{
    const char *end = url.data + url.size;
    const char *scheme_end = memmem(url.data, url.size, "://", 3);
    Str rest = scheme_end ? (Str){ scheme_end + 3, end - scheme_end - 3 } : url;
    Str authority = str_take_until(&rest, '/');
    const char *at = memrchr(authority.data, '@', authority.size);
    if (at) {
        const char *colon = memchr(authority.data, ':', at - authority.data);
        const char *start = colon ? colon + 1 : authority.data;
        hide(copier, (Str){ start, at - start }, HIDDEN_TEXT);
    }
    rest = at ? (Str){ at, end - at } : url;
    str_take_until(&rest, '?');
    while (rest.size) {
        Str value = str_take_until(&rest, '&');
        Str name = str_take_until(&value, '=');
        if (value.size && (secrets_name_one(name) || contains_any(name, "sig key")))
            hide(copier, value, HIDDEN_TEXT);
    }
}

static Str unquoted(Token token)
{
    bool is_quoted = token.kind == TOKEN_STRING || token.kind == TOKEN_QUOTED_NAME;
    return is_quoted ? str_slice(token.text, 1, token.text.size - 2) : token.text;
}

static Token next_token(Str text, Token token)
{
    return lex(text, token_end(text, token));
}

typedef struct {
    Str text;
    Token first;
    Token ending; /* the comma or bracket after it */
} Argument;

static Argument read_argument(Str text, Token before)
{
    Argument argument = { .first = next_token(text, before) };
    argument.text = str_slice(argument.first.text, 0, 0);
    Token token = argument.first;
    for (u32 depth = 0; token.kind != TOKEN_END && (depth || !token_is_any(token, ", )"));
         token = next_token(text, token)) {
        depth += token_is_any(token, "( [ {");
        depth -= depth && token_is_any(token, ") ] }");
        argument.text.size = token.text.data + token.text.size - argument.text.data;
    }
    argument.ending = token;
    return argument;
}

static bool may_be_s3_key(Argument argument)
{
    return argument.text.size != argument.first.text.size || secrets_may_be_s3_key(unquoted(argument.first));
}

/* `second` tells the forms of a call apart. */
static bool is_secret_place(Str callee, u32 place, Argument argument, Argument second)
{
    if (word_is_any(callee, KEYED_CALLS))
        return true;
    if (word_is_any(callee, "s3 s3Cluster"))
        return (place == 2 || (place == 3 && may_be_s3_key(argument))) && may_be_s3_key(second);
    if (word_is_any(callee, "remote remoteSecure") && place == 3)
        return contains_any(second.text, ". (");
    return place == 4 && word_is_any(callee, "postgresql remote remoteSecure");
}

static Token hide_in_call(Copier *copier, Token name, u32 depth);

static bool starts_call(Str text, Token token, const char *names)
{
    return (token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED_NAME) && word_is_any(unquoted(token), names) &&
           token_is(next_token(text, token), "(");
}

static void hide_in_argument(Copier *copier, Argument argument, u32 depth)
{
    Str text = str_slice(copier->text, 0, argument.text.data + argument.text.size - copier->text.data);
    for (Token token = argument.first; token.kind != TOKEN_END; token = next_token(text, token)) {
        if (token.kind == TOKEN_UNCLOSED)
            hide(copier, token.text, QUOTED_HIDDEN);
        else if (token.kind == TOKEN_STRING)
            hide_in_url(copier, unquoted(token));
        else if (starts_call(text, token, CALLS_WITH_SECRETS " headers"))
            token = hide_in_call(copier, token, depth + 1);
        if (token_end(text, token) >= text.size)
            break;
    }
}

/* Returns the call's last token. */
static Token hide_in_call(Copier *copier, Token name, u32 depth)
{
    Str text = copier->text;
    Str callee = unquoted(name);
    Argument argument = { .ending = next_token(text, name) };
    Argument second = { 0 };
    u32 place = 0;
    if (word_is_any(callee, "s3Cluster"))
        argument = read_argument(text, argument.ending);
    if (argument.text.size && !token_is(argument.ending, ","))
        return argument.ending;
    do {
        argument = read_argument(text, argument.ending);
        if (!argument.text.size)
            continue;
        Token sign = next_token(text, argument.first);
        bool is_keyed = token_is_any(sign, "= ==") && !word_is_any(callee, KEYED_CALLS);
        bool is_positional = !is_keyed && !starts_call(text, argument.first, "headers");
        second = is_positional && place == 1 ? argument : second;
        bool is_secret = is_keyed ? word_is_any(callee, "headers") || secrets_name_one(argument.first.text)
                                  : is_positional && place > 1 && is_secret_place(callee, place, argument, second);
        is_secret |= starts_call(text, argument.first, "equals") || depth >= DEEPEST_CALL ||
                     word_is_any(callee, FOREIGN_CALLS) || copier->is_about_database;
        place += is_positional;
        if (is_keyed)
            argument = read_argument(text, sign);
        if (is_secret && argument.text.size)
            hide(copier, argument.text, QUOTED_HIDDEN);
        else if (argument.text.size)
            hide_in_argument(copier, argument, depth);
    } while (token_is(argument.ending, ","));
    return argument.ending;
}

typedef struct {
    Token last; /* not counting an equals sign */
    u32 place;
    bool is_definition;
    bool is_about_user;
    bool is_about_collection;
    bool is_in_settings;
    bool is_in_source;  /* of a dictionary */
    bool starts_source; /* its kind comes next, and the options in its brackets are no arguments */
    bool follows_equals;
} Search;

/* Its quotes are escaped, so the arguments of its calls cannot be told apart. */
static bool may_be_sql_with_secret(Str text)
{
    for (size_t at = 0, end; at < text.size; at = end + 1) {
        for (end = at; end < text.size && (isalnum((u8)text.data[end]) || text.data[end] == '_');)
            end++;
        /* The letter of an escape, such as a line break's, may stand before the name. */
        size_t start = MIN(at + (at && text.data[at - 1] == '\\'), end);
        if (!word_is_any(str_slice(text, start, end - start), CALLS_WITH_SECRETS))
            continue;
        const char *bracket = memchr(text.data + end, '(', text.size - end);
        return bracket && contains_any(str_slice(text, end, text.size - end), "' $");
    }
    return false;
}

static bool is_secret(const Copier *copier, const Search *search, Token token)
{
    bool is_quoted = token.kind == TOKEN_STRING || token.kind == TOKEN_UNCLOSED;
    if (search->is_about_user)
        return is_quoted || token.kind == TOKEN_QUOTED_NAME || token_is(search->last, "BY");
    if (search->is_about_collection)
        return is_quoted || search->follows_equals;
    bool is_option = search->is_in_source && (token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED_NAME);
    if (!is_quoted && !is_option && token.kind != TOKEN_NUMBER)
        return false;
    if (is_quoted && search->is_in_source && token_is_any(search->last, "QUERY WHERE INVALIDATE_QUERY"))
        return may_be_sql_with_secret(str_slice(token.text, 1, token.text.size - 1 - (token.kind == TOKEN_STRING)));
    Str key = unquoted(search->last);
    if (search->follows_equals && str_starts_with(key, STR("kafka_")) && secrets_name_one(key))
        return true;
    /* Not secrets_name_one(), which would take insert_deduplication_token and the like. */
    if (is_quoted && search->follows_equals && search->is_in_settings &&
        contains_any(key, "password secret credential account_key connection_string nats_token"))
        return true;
    if (is_quoted && search->is_in_source && !search->follows_equals &&
        token_is_any(search->last, "VALUE CONNECTION_STRING"))
        return true;
    return token_is(search->last, "PASSWORD") && (copier->is_printed ? search->is_in_source : search->is_definition);
}

static void note_token(Search *search, Token token)
{
    search->place = token_is(search->last, ";") ? 1 : search->place + 1;
    if (search->place == 1)
        search->is_definition = token_is_any(token, "CREATE ALTER REPLACE ATTACH");
    if (token_is_any(token, "SETTINGS SETTING SELECT WHERE ;"))
        search->is_in_settings = token_is_any(token, "SETTINGS SETTING") && !token_is(search->last, ".");
    search->is_about_user |= token_is(search->last, "IDENTIFIED") && token_is_any(token, "BY WITH");
    search->is_about_user |= search->is_definition && search->place <= LATEST_PLACE_OF_USER &&
                             token_is(token, "USER") && token_is_any(search->last, "CREATE ALTER REPLACE");
    search->is_about_collection |=
        search->is_definition && token_is(search->last, "NAMED") && token_is(token, "COLLECTION");
    search->starts_source = token_is(search->last, "SOURCE") && token_is(token, "(");
    search->is_in_source |= search->starts_source;
    search->follows_equals = token_is(token, "=");
    if (!search->follows_equals)
        search->last = token;
}

/* Whether what stands before this bracket may be one of CALLS_WITH_SECRETS, perhaps quoted or before a comment. */
static bool may_open_call(Str text, size_t bracket)
{
    size_t end = bracket;
    while (end && (text.data[end - 1] == ' ' || text.data[end - 1] == '\t'))
        end--;
    size_t start = end;
    while (start && (isalnum((u8)text.data[start - 1]) || text.data[start - 1] == '_'))
        start--;
    if (start < end)
        return word_is_any(str_slice(text, start, end - start), CALLS_WITH_SECRETS);
    return end && (!isgraph((u8)text.data[end - 1]) || strchr("`\"/", text.data[end - 1]));
}

/* Spares most statements the lexer. A script that was sent whole may hold a password further on. */
static bool is_plain_query(Str text)
{
    if (!token_is_any(lex(text, 0), "SELECT INSERT WITH") || memchr(text.data, ';', text.size - 1))
        return false;
    for (const char *at = text.data; (at = memchr(at, '(', text.data + text.size - at)); at++)
        if (may_open_call(text, at - text.data))
            return false;
    return true;
}

static void copy_statement(Copier *copier)
{
    Str text = copier->text;
    Search search = { .last.text = STR("") };
    bool is_plain = !text.size || is_plain_query(text);
    for (Token token = is_plain ? (Token){ 0 } : lex(text, 0); token.kind != TOKEN_END;) {
        if (is_secret(copier, &search, token))
            hide(copier, token.text, QUOTED_HIDDEN);
        else if (!search.starts_source && starts_call(text, token, CALLS_WITH_SECRETS))
            token = hide_in_call(copier, token, 0);
        else if (search.is_in_source && token.kind == TOKEN_STRING && token_is_any(search.last, "URL URI"))
            hide_in_url(copier, unquoted(token));
        if (token.kind == TOKEN_END)
            break;
        note_token(&search, token);
        if (search.place <= 2)
            copier->is_about_database = search.is_definition && token_is(token, "DATABASE");
        token = next_token(text, token);
    }
    copy_until(copier, text.size);
}

static void copy_url(Copier *copier)
{
    if (copier->text.size)
        hide_in_url(copier, copier->text);
    copy_until(copier, copier->text.size);
}

static Str finish(Copier *copier)
{
    size_t size = MIN(copier->size, copier->room);
    copier->out[size] = 0;
    return (Str){ copier->out, size };
}

bool secrets_are_in(Str text)
{
    Copier copier = { text };
    copy_statement(&copier);
    return copier.has_hidden;
}

Str secrets_hide(char *out, size_t capacity, Str text)
{
    Copier copier = { str_slice(text, 0, MIN(text.size, capacity - 1)), out, capacity - 1 };
    copy_statement(&copier);
    return finish(&copier);
}

static Str measure_and_copy(Arena *arena, Str text, void copy(Copier *copier))
{
    Copier measure = { text, .is_printed = true };
    copy(&measure);
    Copier copier = { text, arena_alloc(arena, measure.size + 1), measure.size, .is_printed = true };
    copy(&copier);
    return finish(&copier);
}

Str secrets_mask(Arena *arena, Str sql)
{
    return measure_and_copy(arena, sql, copy_statement);
}

Str secrets_mask_url(Arena *arena, Str url)
{
    return measure_and_copy(arena, url, copy_url);
}
