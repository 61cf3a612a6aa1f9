#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/job.h"
#include "actors/local/streams.h"
#include "sql/syntax/lexer.h"
#include "tools/client/front.h"

#define READ_SIZE (256 * KIB)

Front *front_create(Arena *arena)
{
    return ARENA_NEW(arena, Front, arena, .session = session_initial());
}

bool front_next_option(Options *options)
{
    const char *argument = *options->rest;
    if (!argument)
        return false;
    bool is_option = argument[0] == '-' && argument[1] && argument[1] != ' ' && strncmp(argument, "-- ", 3) != 0;
    if (is_option && (argument[1] == '-' || !argument[2] || argument[2] == '='))
        return options_next(options);
    options->rest++;
    options->name = (Str){ argument, is_option ? 2 : 0 };
    options->attached_value = argument + options->name.size;
    return true;
}

Str front_read_file(Arena *arena, const char *path)
{
    bool is_standard = strcmp(path, "-") == 0;
    int file = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        fail_errno(errno == ENOENT ? FILE_DOESNT_EXIST : CANNOT_OPEN_FILE, "Cannot open '%s'", path);
    if (!is_standard)
        arena_defer_close(arena, file);
    Buffer text = { arena };
    for (ssize_t size = -1; size;) {
        size = stream_read(file, is_standard ? "standard input" : path, buffer_reserve(&text, READ_SIZE), READ_SIZE);
        text.size += MAX(size, 0);
    }
    Str mark = STR("\xef\xbb\xbf");
    Str whole = buffer_finish(&text);
    return str_starts_with(whole, mark) ? str_slice(whole, mark.size, whole.size - mark.size) : whole;
}

static void take_parameter_or_setting(Front *front, Options *options)
{
    Arena *arena = front->arena;
    if (!str_starts_with(options->name, STR("--")))
        option_refuse(options);
    Str name = str_copy(arena, str_slice(options->name, 2, options->name.size - 2));
    Str prefix = STR("param_");
    if (str_starts_with(name, prefix) || str_starts_with(name, STR("param-"))) {
        LIST_ADD(arena, &front->parameters,
                 (Parameter){ str_of(name.data + prefix.size), str_of(option_text(options)) });
        return;
    }
    for (char *dash = strchr(name.data, '-'); dash; dash = strchr(dash, '-'))
        *dash = '_';
    settings_find(name);
    Str value = str_of(option_text(options));
    settings_set(&front->session.settings, name, value);
    LIST_ADD(arena, &front->settings, (SettingChange){ name, value });
}

static ProgressChoice take_progress(Options *options)
{
    const char *next = *options->rest;
    bool has_value = options->attached_value || (next && word_is_any(str_of(next), "on off tty err 0 1 true false"));
    Str value = str_of(has_value ? option_text(options) : "on");
    if (!word_is_any(value, "on off tty err 0 1 true false"))
        fail(BAD_ARGUMENTS, "--progress takes on or off, not '%s'", value.data);
    return word_is_any(value, "off 0 false") ? PROGRESS_OFF : PROGRESS_ON;
}

static void take_positional(Front *front, const char *argument)
{
    struct stat status;
    bool is_file = stat(argument, &status) == 0
                       ? !S_ISDIR(status.st_mode)
                       : str_ends_with(str_of(argument), STR(".sql")) && !strchr(argument, ' ');
    LIST_ADD(front->arena, &front->scripts, is_file ? front_read_file(front->arena, argument) : str_of(argument));
}

static bool take_flag(Front *front, const Options *options)
{
    bool is_always_on;
    const struct {
        const char *names;
        bool *flag;
    } flags[] = {
        { "--time -t", &front->prints_time },
        { "--echo", &front->echoes },
        { "--ignore-error", &front->ignores_errors },
        { "--interactive", &front->wants_shell },
        { "--disable_suggestion -A", &front->lacks_completion },
        { "--multiquery -n --multiline -m --stacktrace", &is_always_on },
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (!option_is_any(options, flags[i].names))
            continue;
        *flags[i].flag = !options->attached_value || !word_is_any(str_of(options->attached_value), "0 false off");
        /* As in -mn. */
        if (options->attached_value && options->name.size == 2 &&
            options->attached_value[strspn(options->attached_value, "mn")])
            fail(BAD_ARGUMENTS, "%.*s takes no value", STR_ARG(options->name));
        return true;
    }
    return false;
}

void front_take_option(Front *front, Options *options)
{
    Arena *arena = front->arena;
    if (!options->name.size) {
        take_positional(front, option_text(options));
    } else if (option_is_any(options, "--query -q")) {
        LIST_ADD(arena, &front->scripts, str_of(option_text(options)));
    } else if (option_is(options, "--queries-file")) {
        LIST_ADD(arena, &front->scripts, front_read_file(arena, option_text(options)));
    } else if (option_is_any(options, "--format --output-format -f")) {
        front->format = str_of(option_text(options));
    } else if (option_is_any(options, "--vertical -E")) {
        front->format = STR("Vertical");
    } else if (option_is_any(options, "--database -d")) {
        LABEL_SET(front->session.database, str_of(option_text(options)));
        front->names_database = true;
    } else if (option_is(options, "--query_id")) {
        front->query_id = str_of(option_text(options));
    } else if (option_is(options, "--history_file")) {
        front->history_file = option_text(options);
    } else if (option_is(options, "--pager")) {
        front->pager = option_text(options);
    } else if (option_is(options, "--prompt")) {
        front->prompt = option_text(options);
    } else if (option_is(options, "--progress")) {
        front->progress = take_progress(options);
    } else if (!take_flag(front, options)) {
        take_parameter_or_setting(front, options);
    }
}
