/* The interactive shell. */
#include <ctype.h>
#include <stdlib.h>

#include "actors/job.h"
#include "sql/syntax/secrets.h"
#include "storage/catalog/catalog.h"
#include "tools/client/completion.h"
#include "tools/client/line_editor.h"
#include "tools/client/screen.h"
#include "tools/client/shortcuts.h"

typedef struct {
    Front *front;
    Arena *arena; /* for one entry */
    Buffer entry;
    Buffer last_script;
    Vocabulary *vocabulary;
    bool is_over;
} Shell;

static void remember(Shell *shell)
{
    Str text = buffer_finish(&shell->entry);
    while (text.size && isspace((u8)text.data[text.size - 1]))
        text.size--;
    text = str_copy(shell->arena, text);
    if (text.size && text.data[0] != ' ' && !secrets_are_in(text))
        line_editor_remember(text.data);
}

static bool is_unfinished(Str text)
{
    bool is_complete = true;
    bool is_vertical;
    for (Str statement; is_complete && front_next_statement(&text, &statement, &is_complete, &is_vertical);)
        continue;
    return !is_complete;
}

static const char *prompt_of(const Shell *shell)
{
    const Front *front = shell->front;
    Arena *arena = shell->arena;
    if (shell->entry.size)
        return "   -> ";
    if (front->prompt)
        return str_format(arena, "%s ", front->prompt).data;
    if (strcmp(front->session.database, DEFAULT_DATABASE) == 0)
        return "stoa> ";
    Str database = screen_filter(&(Screen){ { arena }, { arena } }, str_of(front->session.database), true);
    return str_format(arena, "stoa:%s> ", database.data).data;
}

/* Reads lines until every statement in them has ended. Ctrl-C starts again. False if the user leaves. */
static bool read_entry(Shell *shell)
{
    Buffer *entry = &shell->entry;
    for (;;) {
        Str line;
        LineOutcome outcome = line_editor_read(prompt_of(shell), &line);
        if (outcome != LINE_READ) {
            fputc('\n', stderr);
            entry->size = 0;
            if (outcome == LINE_END_OF_INPUT)
                return false;
            continue;
        }
        bool is_shortcut = !entry->size && shortcut_is_meant(line);
        buffer_add_str(entry, line);
        if (is_shortcut || !is_unfinished(buffer_finish(entry)))
            return true;
    }
}

static void run_entry(void *argument)
{
    Shell *shell = argument;
    Str script = buffer_finish(&shell->entry);
    ShortcutOutcome outcome = shortcut_take(shell->arena, script, &script);
    shell->is_over = outcome == SHORTCUT_LEAVES;
    if (outcome == SHORTCUT_LEAVES || outcome == SHORTCUT_DONE || strspn(script.data, " \t\n") == script.size)
        return;
    if (outcome != SHORTCUT_REPEATS) {
        remember(shell);
        shell->last_script.size = 0;
        buffer_add_str(&shell->last_script, script);
    }
    front_run_script(shell->front, buffer_finish(&shell->last_script));
}

static Completions complete(void *data, Arena *arena, Str line, size_t cursor)
{
    Shell *shell = data;
    Str text = str_format(arena, "%.*s%.*s", STR_ARG(buffer_finish(&shell->entry)), STR_ARG(line));
    return vocabulary_complete(shell->vocabulary, arena, text, shell->entry.size + cursor);
}

static const char *history_file(const Front *front)
{
    const char *home = getenv("HOME");
    if (front->history_file || !home)
        return front->history_file;
    return str_format(front->arena, "%s/.stoa_history", home).data;
}

void front_shell(Front *front)
{
    Shell shell = { front, arena_child(front->arena), .last_script.arena = front->arena,
                    .vocabulary = vocabulary_create(front) };
    line_editor_open(front->arena, history_file(front), front->lacks_completion ? NULL : complete, &shell);
    front->is_in_shell = true;
    for (; !shell.is_over; arena_reset(shell.arena)) {
        shell.entry = (Buffer){ shell.arena };
        Error error;
        if (!read_entry(&shell))
            return;
        if (guard(run_entry, &shell, &error))
            continue;
        if (error.code == QUERY_WAS_CANCELLED)
            fprintf(stderr, "\nQuery was cancelled.\n");
        else
            front_print_error(&error);
        fputc('\n', stderr);
    }
}
