#include "sql/syntax/client_file.h"

#include "runtime/base/error.h"
#include "sql/syntax/lexer.h"

#define HIGHEST_LEVEL 22

typedef struct {
    Arena *arena;
    Str text;
    Token token;
} Scan;

static void step(Scan *scan)
{
    scan->token = lex(scan->text, token_end(scan->text, scan->token));
}

static bool take_word(Scan *scan, const char *word)
{
    if (!token_is(scan->token, word))
        return false;
    step(scan);
    return true;
}

static Str take_string(Scan *scan, const char *what)
{
    Str value = scan->token.kind == TOKEN_STRING ? token_value(scan->arena, scan->token) : STR("");
    if (!value.size || memchr(value.data, 0, value.size))
        fail(SYNTAX_ERROR, "Expected %s in single quotes, at position %zu", what,
             token_start(scan->text, scan->token) + 1);
    step(scan);
    return str_copy(scan->arena, value);
}

static u32 take_level(Scan *scan)
{
    Literal level = scan->token.kind == TOKEN_NUMBER ? token_number(scan->arena, scan->token, false) : (Literal){ 0 };
    if (level.kind != LITERAL_NATURAL || level.natural < 1 || level.natural > HIGHEST_LEVEL)
        fail(BAD_ARGUMENTS, "LEVEL takes a number from 1 to %d", HIGHEST_LEVEL);
    step(scan);
    return level.natural;
}

static void take_output_options(Scan *scan, ClientFile *file)
{
    for (;;) {
        if (take_word(scan, "APPEND"))
            file->appends = true;
        else if (take_word(scan, "TRUNCATE"))
            file->truncates = true;
        else if (!take_word(scan, "AND"))
            break;
        else if (take_word(scan, "STDOUT"))
            file->copies_to_standard_output = true;
        else
            fail(SYNTAX_ERROR, "Expected STDOUT after AND, at position %zu", token_start(scan->text, scan->token) + 1);
    }
    if (file->appends && file->truncates)
        fail(BAD_ARGUMENTS, "INTO OUTFILE takes APPEND or TRUNCATE, not both");
}

/* Leaves the scan after the clause's two words. Returns where they start, or 0 if they are not there. */
static size_t find_clause(Scan *scan, const char *first, const char *second)
{
    size_t data_start = script_data_start(scan->text);
    size_t end = data_start ? data_start : scan->text.size;
    for (size_t open = 0; scan->token.kind != TOKEN_END && token_end(scan->text, scan->token) < end;) {
        Token token = scan->token;
        step(scan);
        open = open + token_is(token, "(") - token_is(token, ")");
        /* A table may be named infile. */
        bool may_be_table =
            token_is(token, "FROM") && lex(scan->text, token_end(scan->text, scan->token)).kind != TOKEN_STRING;
        if (!open && token_is(token, first) && !may_be_table && take_word(scan, second))
            return token_start(scan->text, token);
    }
    return 0;
}

ClientFile client_file_take(Arena *arena, Str *statement)
{
    Scan scan = { arena, *statement, lex(*statement, 0) };
    bool inserts = token_is(scan.token, "INSERT");
    size_t start = inserts ? find_clause(&scan, "FROM", "INFILE") : find_clause(&scan, "INTO", "OUTFILE");
    if (!start)
        return (ClientFile){ CLIENT_FILE_NONE };
    ClientFile file = { inserts ? CLIENT_FILE_IN : CLIENT_FILE_OUT, take_string(&scan, "a path") };
    if (!inserts)
        take_output_options(&scan, &file);
    if (take_word(&scan, "COMPRESSION")) {
        file.compression = take_string(&scan, "the compression's name");
        if (!inserts && take_word(&scan, "LEVEL"))
            file.level = take_level(&scan);
    }
    *statement = str_copy(arena, *statement);
    char *text = (char *)statement->data;
    for (size_t i = start, end = token_start(scan.text, scan.token); i < end; i++)
        text[i] = text[i] == '\n' ? '\n' : ' ';
    while (!inserts && scan.token.kind != TOKEN_END && !take_word(&scan, "FORMAT"))
        step(&scan);
    if (!inserts && scan.token.kind != TOKEN_END)
        file.format = token_value(arena, scan.token);
    return file;
}
