#include "tools/client/shortcuts.h"

#include <ctype.h>
#include <stdio.h>

#include "sql/syntax/lexer.h"
#include "tools/client/front.h"

#define LEAVING "exit quit logout q :q \\q"
#define HELPING "help ? \\? \\h"

static const char help[] = "A statement runs when ; ends it, or \\G, which shows a column on each line.\n"
                           "\n"
                           "  \\l            list databases\n"
                           "  \\d [TABLE]    list tables, or describe one\n"
                           "  \\c DATABASE   use a database\n"
                           "  \\i FILE       run a file's statements\n"
                           "  .             run the last statements again\n"
                           "  clear         clear the screen\n"
                           "  \\q, exit      leave, as does Ctrl-D\n"
                           "\n"
                           "  Tab           complete a keyword or a name\n"
                           "  Ctrl-R        search the history\n"
                           "  Ctrl-C        cancel the query, or drop what is typed\n"
                           "\n";

static Str trimmed(Str text)
{
    while (text.size && isspace((u8)text.data[0]))
        text = str_slice(text, 1, text.size - 1);
    while (text.size && (isspace((u8)text.data[text.size - 1]) || text.data[text.size - 1] == ';'))
        text.size--;
    return text;
}

bool shortcut_is_meant(Str line)
{
    line = trimmed(line);
    return str_starts_with(line, STR("\\")) || word_is_any(line, LEAVING " " HELPING " clear . /");
}

static Str script_of(Arena *arena, Str command, Str argument)
{
    if (str_is(command, "\\l") && !argument.size)
        return STR("SHOW DATABASES");
    if (str_is(command, "\\d") && argument.size)
        return str_format(arena, "DESCRIBE %.*s", STR_ARG(argument));
    if (word_is_any(command, "\\d \\dt") && !argument.size)
        return STR("SHOW TABLES");
    if (word_is_any(command, "\\c \\u") && argument.size)
        return str_format(arena, "USE %.*s", STR_ARG(argument));
    if (word_is_any(command, "\\i \\.") && argument.size)
        return front_read_file(arena, str_copy(arena, argument).data);
    fail(SYNTAX_ERROR, "There is no such command as %.*s%s; \\? lists them", STR_ARG(command),
         argument.size ? " with an argument" : " alone");
}

ShortcutOutcome shortcut_take(Arena *arena, Str line, Str *script)
{
    if (!shortcut_is_meant(line))
        return SHORTCUT_NONE;
    line = trimmed(line);
    if (word_is_any(line, LEAVING))
        return SHORTCUT_LEAVES;
    if (word_is_any(line, ". /"))
        return SHORTCUT_REPEATS;
    if (word_is_any(line, HELPING " clear")) {
        fputs(word_is_any(line, HELPING) ? help : "\033[H\033[2J", stderr);
        return SHORTCUT_DONE;
    }
    Str command = str_take_until(&line, ' ');
    *script = script_of(arena, command, trimmed(line));
    return SHORTCUT_RUNS_SCRIPT;
}
