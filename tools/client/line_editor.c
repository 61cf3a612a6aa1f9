/* libedit is loaded here and not linked, since it brings three more libraries that every command would start with. */
#include "tools/client/line_editor.h"

#include <dlfcn.h>
#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/error.h"
#include "sql/formats/write/utf8.h"
#include "tools/client/screen.h"

#define HISTORY_ENTRIES 10000
#define MOST_LISTED_WORDS 120

#define LIBEDIT_FUNCTIONS(X) \
    X(el_init) X(el_set) X(el_source) X(el_gets) X(el_line) X(el_insertstr) X(el_deletestr) X(history_init) X(history)

static struct {
#define X(name) __typeof__(name) *(name);
    LIBEDIT_FUNCTIONS(X)
#undef X
} libedit;

static EditLine *editor;
static History *entries;
static const char *history_path;
static const char *current_prompt;
static Completer *completer;
static void *completer_data;

static void *find(void *library, const char *name)
{
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        fail(CANNOT_OPEN_FILE, "The interactive shell needs libedit: %s", dlerror());
    return function;
}

static void load(void)
{
    /* Debian numbers the library differently from its makers. */
    void *library = dlopen("libedit.so.2", RTLD_NOW);
    if (!library)
        library = dlopen("libedit.so.0", RTLD_NOW);
#define X(name) libedit.name = find(library, #name);
    LIBEDIT_FUNCTIONS(X)
#undef X
}

static const char *give_prompt(EditLine *unused)
{
    return current_prompt;
}

typedef struct {
    Arena *arena;
    Str line;
    size_t cursor;
    Completions found;
} Completing;

static void find_words(void *argument)
{
    Completing *completing = argument;
    completing->found = completer(completer_data, completing->arena, completing->line, completing->cursor);
}

/* In whole characters. */
static size_t common_start(Completions found)
{
    Str first = found.words.items[0];
    size_t size = first.size;
    FOR_EACH (word, found.words) {
        while (size && (!str_starts_with(*word, str_slice(first, 0, size)) || (first.data[size] & 0xc0) == 0x80))
            size--;
    }
    return size;
}

static void list_words(Completions found)
{
    u32 shown = MIN(found.words.count, MOST_LISTED_WORDS);
    size_t widest = 0;
    for (u32 i = 0; i < shown; i++)
        widest = MAX(widest, utf8_width(found.words.items[i], 0));
    size_t columns = MAX(1, (screen_width() - 1) / (widest + 2));
    for (u32 i = 0; i < shown; i++) {
        Str word = found.words.items[i];
        fprintf(stderr, "%s%s%*s", i % columns ? "" : "\n", word.data, (int)(widest + 2 - utf8_width(word, 0)), "");
    }
    if (shown < found.words.count)
        fprintf(stderr, "\n... and %u more", found.words.count - shown);
    fputc('\n', stderr);
}

static unsigned char apply(const Completing *completing)
{
    Completions found = completing->found;
    if (!found.words.count)
        return CC_ERROR;
    Str typed = str_slice(completing->line, completing->cursor - found.typed_size, found.typed_size);
    Str common = str_slice(found.words.items[0], 0, common_start(found));
    if (found.words.count > 1 && (common.size <= typed.size || common.data[0] == '`')) {
        list_words(found);
        return CC_REDISPLAY;
    }
    int characters = 0;
    for (size_t i = 0; i < typed.size; i++)
        characters += (typed.data[i] & 0xc0) != 0x80;
    ((char *)common.data)[common.size] = 0;
    libedit.el_deletestr(editor, characters);
    libedit.el_insertstr(editor, common.data);
    return CC_REFRESH;
}

/* A tab that indents, or that several keys follow at once as in a paste, stands for itself. */
static unsigned char press_tab(EditLine *unused, int key)
{
    const LineInfo *info = libedit.el_line(editor);
    Completing completing = { .line = { info->buffer, info->lastchar - info->buffer }, info->cursor - info->buffer };
    int waiting = 0;
    ioctl(STDIN_FILENO, FIONREAD, &waiting);
    if (!completer || waiting > 1 || strspn(info->buffer, " \t") >= completing.cursor) {
        libedit.el_insertstr(editor, "\t");
        return CC_REFRESH;
    }
    completing.arena = arena_create();
    Error ignored;
    guard(find_words, &completing, &ignored);
    unsigned char outcome = apply(&completing);
    arena_destroy(completing.arena);
    return outcome;
}

/* It only has to end the wait for a key. */
static void note_interrupt(int signal_number)
{
}

/* el_end() would lose the name of the function that was added, so the editor is left for the exit to free. */
static void restore_terminal(void *unused)
{
    libedit.el_set(editor, EL_PREP_TERM, 0);
}

void line_editor_open(Arena *arena, const char *history_file, Completer *complete, void *data)
{
    history_path = history_file;
    completer = complete;
    completer_data = data;
    sigaction(SIGINT, &(struct sigaction){ .sa_handler = note_interrupt }, NULL);
    load();
    /* In the C locale libedit drops every character beyond ASCII. */
    if (!setlocale(LC_CTYPE, "") || MB_CUR_MAX == 1)
        setlocale(LC_CTYPE, "C.UTF-8");
    editor = libedit.el_init("stoa", stdin, stderr, stderr);
    entries = libedit.history_init();
    if (!editor || !entries)
        fail(MEMORY_LIMIT_EXCEEDED, "Cannot start the line editor");
    arena_defer(arena, restore_terminal, NULL);

    HistEvent event;
    libedit.history(entries, &event, H_SETSIZE, HISTORY_ENTRIES);
    libedit.history(entries, &event, H_SETUNIQUE, 1);
    if (history_path)
        libedit.history(entries, &event, H_LOAD, history_path);
    libedit.el_set(editor, EL_EDITOR, "emacs");
    libedit.el_set(editor, EL_SIGNAL, 1);
    libedit.el_set(editor, EL_PROMPT, give_prompt);
    libedit.el_set(editor, EL_HIST, libedit.history, entries);
    libedit.el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    libedit.el_set(editor, EL_ADDFN, "stoa-complete", "Complete a word", press_tab);
    libedit.el_set(editor, EL_BIND, "^I", "stoa-complete", NULL);
    libedit.el_source(editor, NULL);
}

LineOutcome line_editor_read(const char *prompt, Str *line)
{
    current_prompt = prompt;
    /* libedit shows the prompt before it takes the terminal, and a key pressed in between would be misread. */
    libedit.el_set(editor, EL_PREP_TERM, 1);
    int count;
    const char *text = libedit.el_gets(editor, &count);
    if (!text)
        return count < 0 && errno == EINTR ? LINE_INTERRUPTED : LINE_END_OF_INPUT;
    *line = str_of(text);
    return LINE_READ;
}

void line_editor_remember(const char *entry)
{
    HistEvent event;
    /* Another shell may have added to the file. A device, such as /dev/null, must not get the mode that libedit sets.
     */
    struct stat status;
    bool exists = history_path && stat(history_path, &status) == 0;
    bool is_kept = exists ? S_ISREG(status.st_mode) && access(history_path, W_OK) == 0 : history_path != NULL;
    if (exists && is_kept) {
        libedit.history(entries, &event, H_CLEAR);
        libedit.history(entries, &event, H_LOAD, history_path);
    }
    libedit.history(entries, &event, H_ENTER, entry);
    if (is_kept)
        libedit.history(entries, &event, H_SAVE, history_path);
}
