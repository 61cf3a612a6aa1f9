#include "tools/client/external.h"

#include "actors/job.h"
#include "sql/syntax/lexer.h"

/* The columns are named _1, _2 and so on. */
static Str structure_of_types(Arena *arena, Str types)
{
    Buffer structure = { arena };
    buffer_add_text(&structure, "_1 ");
    u32 count = 1;
    size_t open = 0;
    for (Token token = lex(types, 0); token.kind != TOKEN_END; token = lex(types, token_end(types, token))) {
        open = open + token_is(token, "(") - token_is(token, ")");
        buffer_printf(&structure, "%.*s ", STR_ARG(token.text));
        if (!open && token_is(token, ","))
            buffer_printf(&structure, "_%u ", ++count);
    }
    return buffer_finish(&structure);
}

ExternalFile external_take(Arena *arena, Options *options)
{
    ExternalFile file = { .name = STR("_data"), .format = STR(DEFAULT_FORMAT) };
    for (Options next = *options; front_next_option(&next); *options = next) {
        if (option_is(&next, "--file"))
            file.path = str_of(option_text(&next));
        else if (option_is(&next, "--name"))
            file.name = str_of(option_text(&next));
        else if (option_is(&next, "--format"))
            file.format = str_of(option_text(&next));
        else if (option_is(&next, "--structure"))
            file.structure = str_of(option_text(&next));
        else if (option_is(&next, "--types"))
            file.structure = structure_of_types(arena, str_of(option_text(&next)));
        else
            break;
    }
    if (!file.path.size || !file.structure.size)
        fail(BAD_ARGUMENTS, "--external needs --file after it, and --structure or --types");
    if (str_is(file.path, "-"))
        file.path = STR("/dev/stdin");
    return file;
}

void external_load(Front *front, const ExternalFile *file)
{
    Arena *arena = arena_child(front->arena);
    Buffer create = { arena }, insert = { arena };
    buffer_add_text(&create, "CREATE TEMPORARY TABLE ");
    buffer_add_quoted(&create, file->name, '`');
    buffer_printf(&create, " (%.*s)", STR_ARG(file->structure));
    buffer_add_text(&insert, "INSERT INTO ");
    buffer_add_quoted(&insert, file->name, '`');
    buffer_add_text(&insert, " FROM INFILE ");
    buffer_add_quoted(&insert, file->path, '\'');
    buffer_add_text(&insert, " FORMAT ");
    buffer_add_quoted(&insert, file->format, '`');
    Front quiet = *front;
    quiet.prints_time = false;
    front_run_statement(&quiet, arena, buffer_finish(&create), false);
    front_run_statement(&quiet, arena, buffer_finish(&insert), false);
    arena_destroy(arena);
}
