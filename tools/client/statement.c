/* One statement: where its data comes from, where its result goes, and what shows meanwhile. */
#include <sys/stat.h>
#include <unistd.h>

#include "actors/job.h"
#include "actors/local/streams.h"
#include "sql/formats/detect.h"
#include "sql/syntax/lexer.h"
#include "tools/client/files.h"
#include "tools/client/front.h"
#include "tools/client/interrupts.h"
#include "tools/client/progress.h"
#include "tools/client/screen.h"

typedef struct {
    Errand errand; /* first, so that its calls lead here */
    Front *front;
    Arena *arena;
    ClientFile clause;
    OutFile *file;
    FILE *pager;
    Screen screen;
    bool is_for_terminal;
    bool shows_progress;
    bool is_within_line; /* on the terminal, where progress would overwrite it */
} Run;

typedef struct {
    Errand errand;
    Buffer answer;
} Question;

static void close_pager(void *argument)
{
    Run *run = argument;
    if (run->pager)
        pclose(run->pager);
    run->pager = NULL;
}

static int open_destination(Run *run)
{
    if (!run->front->pager || !run->front->is_in_shell)
        return STDOUT_FILENO;
    if (!run->pager) {
        run->shows_progress = false;
        run->pager = popen(run->front->pager, "we"); /* NOLINT(cert-env33-c): it is the user's own command */
        if (!run->pager)
            fail_errno(CANNOT_OPEN_FILE, "Cannot start the pager");
        arena_defer(run->arena, close_pager, run);
    }
    return fileno(run->pager);
}

static void show(Run *run, Str bytes, bool is_last)
{
    if (run->is_for_terminal)
        bytes = screen_filter(&run->screen, bytes, is_last);
    if (!bytes.size)
        return;
    if (run->is_for_terminal) {
        progress_clear();
        run->is_within_line = bytes.data[bytes.size - 1] != '\n';
    }
    int descriptor = open_destination(run);
    while (bytes.size) {
        interrupts_check();
        stream_write(descriptor, "standard output", &bytes);
    }
}

static void write_result(Errand *errand, Str bytes)
{
    Run *run = (Run *)errand;
    interrupts_check();
    if (run->file)
        out_file_write(run->file, bytes);
    if (!run->file || run->clause.copies_to_standard_output)
        show(run, bytes, false);
}

static bool report(Errand *errand)
{
    const Run *run = (const Run *)errand;
    if (run->shows_progress && !run->is_within_line)
        progress_draw(&errand->tally);
    return !interrupts_have_come();
}

/* The reader of a pipe may be drawing on the same terminal. */
static bool wants_progress(const Run *run)
{
    if (run->front->progress != PROGRESS_IF_WATCHED)
        return run->front->progress == PROGRESS_ON;
    struct stat output;
    bool is_piped = fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode);
    return !is_piped && tcgetpgrp(STDERR_FILENO) == getpgrp();
}

static Str choose_format(const Run *run, bool is_vertical)
{
    if (is_vertical)
        return STR("Vertical");
    bool has_file = run->clause.kind == CLIENT_FILE_OUT;
    const Format *implied = has_file ? format_of_path(run->clause.path) : NULL;
    if (implied)
        return str_of(implied->name);
    if (run->front->format.size)
        return run->front->format;
    return run->is_for_terminal && !has_file ? STR("PrettyCompact") : STR(DEFAULT_FORMAT);
}

static void perform(void *argument)
{
    Run *run = argument;
    run->front->run(run->front->runner, &run->errand);
}

static Str with_format(const Run *run, Str statement, Str path)
{
    if (script_data_start(statement))
        return statement;
    const Format *implied = format_of_path(path);
    if (!implied)
        fail(CANNOT_DETECT_FORMAT, "Cannot tell the format of '%s' from its extension. Add FORMAT and a name",
             path.data);
    return str_format(run->arena, "%.*s\nFORMAT %s", STR_ARG(statement), implied->name);
}

static bool lacks_data(Str statement)
{
    size_t start = script_data_start(statement);
    while (start && start < statement.size && strchr(" \t\r\n", statement.data[start]))
        start++;
    return start && start == statement.size;
}

static Str up_to_data(Str statement)
{
    return str_slice(statement, 0, script_data_start(statement));
}

/* Each has its own header, and so its own INSERT. */
static void insert_files(Run *run)
{
    Errand *errand = &run->errand;
    Str statement = errand->text;
    if (script_data_start(statement) && lex(statement, script_data_start(statement)).kind != TOKEN_END)
        fail(BAD_ARGUMENTS, "An INSERT takes its data from INFILE or after FORMAT, not both");
    InputFiles files = in_file_list(run->arena, &run->clause);
    Tally total = { 0 };
    FOR_EACH (file, files) {
        Arena *arena = arena_child(run->arena);
        errand->text = up_to_data(with_format(run, statement, file->path));
        errand->data = in_file_open(arena, &run->clause, file->path);
        Error error;
        if (!guard(perform, run, &error)) {
            u32 done = file - files.items;
            fail(error.code, "In '%s'%s: %s", file->path.data,
                 done ? str_format(arena, ", after %u of %u files were inserted", done, files.count).data : "",
                 error.message);
        }
        total.read_rows += errand->tally.read_rows;
        total.read_bytes += errand->tally.read_bytes;
        total.written_rows += errand->tally.written_rows;
        total.elapsed_ns += errand->tally.elapsed_ns;
        arena_destroy(arena);
    }
    errand->tally = total;
}

static void carry_out(void *argument)
{
    Run *run = argument;
    Errand *errand = &run->errand;
    if (run->clause.kind == CLIENT_FILE_IN) {
        insert_files(run);
        return;
    }
    if (run->clause.kind == CLIENT_FILE_OUT)
        run->file = out_file_open(run->arena, &run->clause,
                                  run->clause.format.size ? run->clause.format : errand->default_format);
    if (run->front->input_is_free && lacks_data(errand->text)) {
        run->front->input_is_free = false;
        errand->text = up_to_data(errand->text);
        errand->data = in_file_of_standard_input(run->arena);
        errand->reads_standard_input = true;
    }
    errand->writes_standard_output = !run->file && !run->is_for_terminal && !run->front->is_in_shell;
    perform(run);
    show(run, STR(""), true);
    if (run->file && errand->has_result) {
        interrupts_check();
        out_file_publish(run->file);
    }
}

void front_run_statement(Front *front, Arena *arena, Str statement, bool is_vertical)
{
    u64 began_ns = clock_now_ns();
    Run *run = ARENA_NEW(arena, Run, .front = front, arena, client_file_take(arena, &statement),
                         .screen = { { arena }, { arena } }, .is_for_terminal = isatty(STDOUT_FILENO));
    run->shows_progress = wants_progress(run);
    run->errand =
        (Errand){ statement, choose_format(run, is_vertical), front->query_id, .write = write_result, report };
    Error error;
    bool succeeded = guard(carry_out, run, &error);
    progress_clear();
    close_pager(run);
    if (run->is_within_line && front->is_in_shell)
        fputc('\n', stderr);
    if (!succeeded)
        fail_with(&error);
    LABEL_SET(front->session.database, str_of(run->errand.database));
    front->changes += !run->errand.has_result;
    if (front->is_in_shell)
        progress_summarise(&run->errand);
    else if (front->prints_time)
        fprintf(stderr, "%.3f\n", (f64)(clock_now_ns() - began_ns) / NS_PER_SECOND);
}

static void keep_answer(Errand *errand, Str bytes)
{
    buffer_add_str(&((Question *)errand)->answer, bytes);
}

static bool is_still_wanted(Errand *errand)
{
    return !interrupts_have_come();
}

Str front_ask(Front *front, Arena *arena, const char *sql)
{
    Question question = { { str_of(sql), STR("TabSeparatedRaw"), .write = keep_answer, is_still_wanted }, { arena } };
    front->run(front->runner, &question.errand);
    return buffer_finish(&question.answer);
}
