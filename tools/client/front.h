/* What `stoa client` and `stoa local` have in common: all but who runs the statements. */
#pragma once

#include "actors/local/errand.h"
#include "runtime/base/buffer.h"
#include "tools/options.h"

typedef enum { PROGRESS_IF_WATCHED, PROGRESS_ON, PROGRESS_OFF } ProgressChoice;

typedef struct {
    Arena *arena;

    /* From the options. */
    LIST(Str) scripts;
    Str format; /* empty unless given */
    Session session;
    SettingChanges settings; /* the changes that made the session's. These and the parameters end in zero bytes */
    QueryParameters parameters;
    Str query_id;
    const char *history_file;
    const char *pager;
    const char *prompt;
    ProgressChoice progress;
    bool names_database;
    bool prints_time;
    bool echoes;
    bool ignores_errors;
    bool wants_shell; /* even after scripts */
    bool lacks_completion;

    /* For the command to fill in. It fails with the statement's error. */
    void (*run)(void *runner, Errand *errand);
    void *runner;

    bool is_in_shell;
    bool input_is_free; /* standard input may serve as an INSERT's data */
    u64 changes;        /* counts the statements that may have changed what names there are */
} Front;

/* options.c */
Front *front_create(Arena *arena);
/* As options_next(), but it also knows -qSQL. An argument that is no option has an empty name, and is its value. */
bool front_next_option(Options *options);
/* Takes the current option, as a setting if it is nothing else. */
void front_take_option(Front *front, Options *options);
/* A file's contents, or with "-" those of standard input. */
Str front_read_file(Arena *arena, const char *path);

/* script.c */
/* Runs the scripts, the shell or the statements on standard input, as the options say. */
void front_main(Front *front, const char *greeting);
bool front_will_prompt(const Front *front);
/* As script_next(), where \G also ends a statement. */
bool front_next_statement(Str *script, Str *statement, bool *is_complete, bool *is_vertical);
/* Up to the first statement that fails, unless errors are ignored. */
void front_run_script(Front *front, Str script);
void front_print_error(const Error *error);

/* statement.c */
/* `arena` ends with the statement. */
void front_run_statement(Front *front, Arena *arena, Str statement, bool is_vertical);
/* The result of a query of the shell's own, in TabSeparatedRaw. */
Str front_ask(Front *front, Arena *arena, const char *sql);

/* shell.c */
void front_shell(Front *front);
