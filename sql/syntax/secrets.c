#include "sql/syntax/secrets.h"

#include "sql/syntax/lexer.h"

/* CREATE OR REPLACE USER */
#define LATEST_PLACE_OF_USER 4

typedef struct {
    Str text;
    Token last; /* not counting an equals sign */
    size_t position;
    u32 place;
    bool is_definition;
    bool is_about_user;
} Search;

static bool is_secret(const Search *search, Token token)
{
    bool is_quoted = token.kind == TOKEN_STRING || token.kind == TOKEN_UNCLOSED;
    if (search->is_about_user)
        return is_quoted || token.kind == TOKEN_QUOTED_NAME || token_is(search->last, "BY");
    return search->is_definition && token_is(search->last, "PASSWORD") && (is_quoted || token.kind == TOKEN_NUMBER);
}

/* TOKEN_END if there is no more. */
static Token next_secret(Search *search)
{
    for (;;) {
        Token token = lex(search->text, search->position);
        if (token.kind == TOKEN_END)
            return token;
        search->position = token_end(search->text, token);
        bool found = is_secret(search, token);
        search->place = token_is(search->last, ";") ? 1 : search->place + 1;
        if (search->place == 1)
            search->is_definition = token_is_any(token, "CREATE ALTER REPLACE");
        search->is_about_user |= token_is(search->last, "IDENTIFIED") && token_is_any(token, "BY WITH");
        search->is_about_user |= search->is_definition && search->place <= LATEST_PLACE_OF_USER &&
                                 token_is(token, "USER") && token_is_any(search->last, "CREATE ALTER REPLACE");
        if (!token_is(token, "="))
            search->last = token;
        if (found)
            return token;
    }
}

/* Spares most statements the lexer. A script that was sent whole may hold a password further on. */
static bool is_plain_query(Str text)
{
    return !text.size || (token_is_any(lex(text, 0), "SELECT INSERT WITH") && !memchr(text.data, ';', text.size - 1));
}

bool secrets_are_in(Str text)
{
    return !is_plain_query(text) && next_secret(&(Search){ text }).kind != TOKEN_END;
}

static size_t append(char *out, size_t size, size_t room, Str text)
{
    size_t taken = MIN(text.size, room - size);
    if (taken)
        memcpy(out + size, text.data, taken);
    return size + taken;
}

Str secrets_hide(char *out, size_t capacity, Str text)
{
    size_t room = capacity - 1, size = 0, copied = 0;
    text.size = MIN(text.size, room);
    Search search = { text };
    bool is_plain = is_plain_query(text);
    for (Token secret; !is_plain && (secret = next_secret(&search)).kind != TOKEN_END; copied = search.position) {
        size = append(out, size, room, str_slice(text, copied, token_start(text, secret) - copied));
        size = append(out, size, room, STR("'[HIDDEN]'"));
    }
    if (copied < text.size)
        size = append(out, size, room, str_slice(text, copied, text.size - copied));
    out[size] = 0;
    return (Str){ out, size };
}
