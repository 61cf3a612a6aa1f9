/* Finds where each statement of a script ends, from its tokens alone. */
#include "sql/syntax/client_file.h"
#include "sql/syntax/lexer.h"
#include "sql/syntax/parser.h"

static Token next_token(Str text, Token token)
{
    return lex(text, token_end(text, token));
}

/* The last token before an INSERT's data, which is VALUES or a format's name. Any other statement gives TOKEN_END. */
static Token find_data(Str text, Token token)
{
    const Token none = { TOKEN_END };
    if (!token_is(token, "INSERT"))
        return none;
    size_t open = 0;
    bool selects = false;
    bool calls_input = false;
    for (Token before = token; token.kind != TOKEN_END; before = token, token = next_token(text, token)) {
        calls_input |= token_is(before, "input") && token_is(token, "(");
        open = open + token_is(token, "(") - token_is(token, ")");
        if (open || token_is_any(before, "INTO TABLE FUNCTION ."))
            continue;
        if (token_is(token, ";"))
            break;
        selects |= token_is_any(token, "SELECT WITH");
        if (token_is(token, "VALUES") && !selects)
            return token;
        if (token_is(token, "FORMAT") && (!selects || calls_input) && next_token(text, token).kind != TOKEN_SYMBOL)
            return next_token(text, token);
    }
    return none;
}

/* Where the name of an INSERT's data format ends, or 0 if its data, if any, is made of SQL's tokens. */
static size_t find_raw_data(Str text, Token token)
{
    Token format = find_data(text, token);
    if (format.kind == TOKEN_END || token_is(format, "Values") || token_is(next_token(text, format), ";"))
        return 0;
    return token_end(text, format);
}

size_t script_data_start(Str statement)
{
    Token last = find_data(statement, lex(statement, 0));
    return last.kind == TOKEN_END ? 0 : token_end(statement, last);
}

/* The start of the first empty line after `position`, or the text's size. */
static size_t find_empty_line(Str text, size_t position)
{
    for (; position < text.size; position++) {
        Str rest = str_slice(text, position, text.size - position);
        if (str_starts_with(rest, STR("\n\n")) || str_starts_with(rest, STR("\n\r\n")))
            return position + 1;
    }
    return text.size;
}

bool script_next(Str *script, Str *statement, bool *complete)
{
    Str text = script->data ? *script : STR("");
    Token token = lex(text, 0);
    while (token_is(token, ";"))
        token = next_token(text, token);
    if (token.kind == TOKEN_END)
        return false;

    size_t start = token_start(text, token);
    size_t end = find_raw_data(text, token);
    if (end) {
        end = find_empty_line(text, end);
    } else {
        while (token.kind != TOKEN_END && !token_is(token, ";"))
            token = next_token(text, token);
        end = token_start(text, token);
    }
    *complete = end < text.size;
    *statement = str_slice(text, start, end - start);
    end += *complete;
    *script = str_slice(text, end, text.size - end);
    return true;
}
