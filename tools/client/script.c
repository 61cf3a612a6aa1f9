#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "actors/job.h"
#include "actors/local/streams.h"
#include "sql/syntax/client_file.h"
#include "sql/syntax/lexer.h"
#include "sql/syntax/parser.h"
#include "tools/client/front.h"
#include "tools/client/interrupts.h"
#include "tools/client/screen.h"

typedef struct {
    Front *front;
    Arena *arena;
    Str statement;
    bool is_vertical;
} Step;

bool front_next_statement(Str *script, Str *statement, bool *is_complete, bool *is_vertical)
{
    const char *end = script->data + script->size;
    if (!script_next(script, statement, is_complete))
        return false;
    *is_vertical = false;
    if (!memchr(statement->data, '\\', statement->size) || script_data_start(*statement))
        return true;
    for (Token token = lex(*statement, 0); token.kind != TOKEN_END;
         token = lex(*statement, token_end(*statement, token))) {
        Str rest = { token.text.data, end - token.text.data };
        if (token.kind != TOKEN_SYMBOL || !(str_starts_with(rest, STR("\\G")) || str_starts_with(rest, STR("\\g"))))
            continue;
        statement->size = token_start(*statement, token);
        *script = str_slice(rest, 2, rest.size - 2);
        *is_vertical = rest.data[1] == 'G';
        *is_complete = true;
        break;
    }
    return true;
}

void front_print_error(const Error *error)
{
    Arena *arena = arena_create();
    screen_print(stderr, error_for_client(arena, error));
    arena_destroy(arena);
}

static void take_step(void *argument)
{
    const Step *step = argument;
    front_run_statement(step->front, step->arena, step->statement, step->is_vertical);
}

/* A reader that has seen enough, such as head, ends the command without a word. */
static void end_if_unread(void)
{
    struct pollfd output = { STDOUT_FILENO };
    if (poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP)) {
        signal(SIGPIPE, SIG_DFL);
        raise(SIGPIPE);
    }
}

void front_run_script(Front *front, Str script)
{
    bool is_complete;
    for (Step step = { front }; front_next_statement(&script, &step.statement, &is_complete, &step.is_vertical);) {
        step.arena = arena_child(front->arena);
        if (front->echoes)
            screen_print(stdout, str_format(step.arena, "%.*s\n", STR_ARG(step.statement)));
        interrupts_catch();
        Error error;
        bool succeeded = guard(take_step, &step, &error);
        arena_destroy(step.arena);
        bool was_interrupted = interrupts_release(front->is_in_shell);
        if (succeeded && was_interrupted)
            return;
        if (succeeded)
            continue;
        if (error.code == QUERY_WAS_CANCELLED)
            end_if_unread();
        if (was_interrupted || !front->ignores_errors)
            fail_with(&error);
        front_print_error(&error);
    }
}

bool front_will_prompt(const Front *front)
{
    return (!front->scripts.count || front->wants_shell) && isatty(STDIN_FILENO);
}

void front_main(Front *front, const char *greeting)
{
    stream_widen(STDIN_FILENO);
    stream_widen(STDOUT_FILENO);
    bool prompts = front_will_prompt(front);
    front->input_is_free = front->scripts.count && !isatty(STDIN_FILENO);
    if (!front->scripts.count && !prompts)
        LIST_ADD(front->arena, &front->scripts, front_read_file(front->arena, "-"));
    FOR_EACH (script, front->scripts)
        front_run_script(front, *script);
    if (!prompts)
        return;
    fprintf(stderr, "%s\nEnd a statement with a semicolon. \\? shows help, and Ctrl-D leaves.\n\n", greeting);
    front_shell(front);
}
