#include "actors/local/local.h"

#include <unistd.h>

#include "actors/budget.h"
#include "actors/job.h"
#include "sql/formats/detect.h"
#include "sql/syntax/lexer.h"
#include "tools/client/files.h"
#include "tools/client/front.h"
#include "tools/commands.h"

static void take_option(Front *front, LocalOptions *local, bool *copies, Options *options)
{
    InputTable *input = &local->input;
    if (option_is(options, "--path"))
        local->data_folder = option_text(options);
    else if (option_is(options, "--max-memory"))
        local->memory_limit = option_size(options);
    else if (option_is_any(options, "--table -N"))
        input->name = str_of(option_text(options));
    else if (option_is_any(options, "--file -F"))
        input->path = str_of(option_text(options));
    else if (option_is_any(options, "--structure -S"))
        input->structure = str_of(option_text(options));
    else if (option_is(options, "--input-format"))
        input->format = str_of(option_text(options));
    else if (option_is(options, "--copy"))
        *copies = true;
    else if (!option_is(options, "--no-system-tables"))
        front_take_option(front, options);
}

/* A guess from the words, which errs towards yes. */
static bool may_read_twice(const Front *front, Str name)
{
    Arena *arena = arena_child(front->arena);
    u32 readings = 0;
    FOR_EACH (script, front->scripts) {
        for (Token token = lex(*script, 0); token.kind != TOKEN_END && readings < 2;
             token = lex(*script, token_end(*script, token))) {
            bool is_name = token.kind == TOKEN_WORD
                               ? str_equal(token.text, name)
                               : token.kind == TOKEN_QUOTED_NAME && str_equal(token_value(arena, token), name);
            readings += is_name || token_is_any(token, "WITH Identifier");
        }
    }
    arena_destroy(arena);
    return readings > 1;
}

static bool is_input_format(Str name)
{
    for (const Format *const *format = format_list(); *format; format++) {
        if (word_is_any(name, (*format)->name) || word_is_any(name, (*format)->aliases))
            return (*format)->read;
    }
    return false;
}

static void settle_input(const Front *front, InputTable *input)
{
    if (!input->path.size || str_is(input->path, "-") || str_is(input->path, "/dev/stdin")) {
        if (!front->scripts.count || isatty(STDIN_FILENO)) {
            *input = (InputTable){ 0 };
            return;
        }
        /* A file is read in parallel, and any number of times. */
        input->path = lseek(STDIN_FILENO, 0, SEEK_CUR) == 0 ? path_of_descriptor(front->arena, STDIN_FILENO) : STR("");
        input->may_be_read_twice = !input->path.size && may_read_twice(front, input->name);
    }
    if (is_input_format(front->format))
        input->likely_format = front->format;
}

static void run(void *local, Errand *errand)
{
    local_run(local, errand);
}

void command_local(Arena *arena, Options *options)
{
    Front *front = front_create(arena);
    LocalOptions local = { .input.name = STR("table") };
    bool copies = false;
    while (front_next_option(options))
        take_option(front, &local, &copies, options);
    if (copies) {
        Buffer query = { arena };
        buffer_add_text(&query, "SELECT * FROM ");
        buffer_add_quoted(&query, local.input.name, '`');
        LIST_ADD(arena, &front->scripts, buffer_finish(&query));
    }
    settle_input(front, &local.input);
    const Format *implied =
        copies && !front->format.size ? format_of_path(path_of_descriptor(arena, STDOUT_FILENO)) : NULL;
    if (implied)
        front->format = str_of(implied->name);
    local.session = front->session;
    local.parameters = front->parameters;
    if (!local.memory_limit)
        local.memory_limit = budget_default_limit();
    front->run = run;
    front->runner = local_open(arena, &local);
    front_main(front, local.data_folder ? str_format(arena, "Stoa, with the data in %s.", local.data_folder).data
                                        : "Stoa, with no server. Tables end with this shell.");
}
