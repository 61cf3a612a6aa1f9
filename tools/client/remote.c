#include "tools/client/remote.h"

#include <stdio.h>

#include "actors/job.h"

#define PIECE_BYTES (256 * KIB)

typedef struct {
    Front *front;
    StoaOptions *options;
    StoaConnection *connection;
    StoaQuery query; /* what every statement has in common */
    Errand *errand;
    char *piece;
} Remote;

static _Noreturn void pass_on(const StoaError *error)
{
    fail(error->code, "%s", error->message);
}

static void disconnect(void *remote)
{
    stoa_close(((Remote *)remote)->connection);
}

static void connect_anew(Remote *remote)
{
    StoaError error;
    StoaConnection *connection = stoa_connect(remote->options, &error);
    if (!connection)
        pass_on(&error);
    stoa_close(remote->connection);
    remote->connection = connection;
    LABEL_SET(remote->front->session.database, str_of(stoa_status(connection)->database));
}

static void note_progress(const StoaProgress *progress, void *context)
{
    Remote *remote = context;
    Errand *errand = remote->errand;
    errand->tally = (Tally){ progress->read_rows,    progress->read_bytes,  progress->total_rows_to_read,
                             progress->written_rows, progress->result_rows, progress->elapsed_ns };
    if (!errand->report(errand))
        stoa_cancel(remote->connection);
}

/* If the server refuses the data, reading the result says why. */
static void transfer(void *argument)
{
    Remote *remote = argument;
    Errand *errand = remote->errand;
    for (ByteReader *data = errand->data; data;) {
        size_t size = data->read(data, remote->piece, PIECE_BYTES);
        if (!size || !stoa_write(remote->connection, remote->piece, size))
            break;
    }
    for (StoaBytes bytes; stoa_read(remote->connection, &bytes) == STOA_MORE;)
        errand->write(errand, (Str){ bytes.data, bytes.size });
}

/* The statement is not run, since it may count on what is lost. */
static _Noreturn void begin_new_session(Remote *remote)
{
    remote->options->database = remote->front->session.database;
    connect_anew(remote);
    fail(SESSION_NOT_FOUND,
         "The connection was lost, and the statement was not run. There is now a new session, in the "
         "same database, without the settings and temporary tables of the old");
}

static void run(void *runner, Errand *errand)
{
    Remote *remote = runner;
    remote->errand = errand;
    StoaQuery query = remote->query;
    query.sql = errand->text.size ? errand->text.data : "";
    query.sql_size = errand->text.size;
    query.format = errand->default_format.data;
    query.id = errand->id.data;
    const StoaStatus *status = stoa_status(remote->connection);
    bool has_started = stoa_start(remote->connection, &query);
    if (status->error.code == SESSION_NOT_FOUND && remote->front->is_in_shell)
        begin_new_session(remote);
    Error error;
    if (has_started && !guard(transfer, remote, &error)) {
        stoa_cancel(remote->connection);
        while (stoa_read(remote->connection, &(StoaBytes){ 0 }) == STOA_MORE)
            continue;
        fail_with(&error);
    }
    if (status->error.code)
        pass_on(&status->error);
    errand->has_result = status->format[0];
    LABEL_SET(errand->database, str_of(status->database));
}

void remote_attach(Front *front, StoaOptions *options)
{
    Arena *arena = front->arena;
    StoaPair *settings = ARENA_ARRAY(arena, StoaPair, front->settings.count);
    options->setting_count = 0;
    FOR_EACH (setting, front->settings)
        settings[options->setting_count++] = (StoaPair){ setting->name.data, setting->value.data };
    options->settings = settings;
    options->database = front->names_database ? front->session.database : NULL;

    Remote *remote = ARENA_NEW(arena, Remote, front, options, .piece = arena_alloc(arena, PIECE_BYTES));
    StoaPair *parameters = ARENA_ARRAY(arena, StoaPair, front->parameters.count);
    remote->query = (StoaQuery){ .parameters = parameters, .on_progress = note_progress, .context = remote };
    FOR_EACH (parameter, front->parameters)
        parameters[remote->query.parameter_count++] = (StoaPair){ parameter->name.data, parameter->value.data };
    arena_defer(arena, disconnect, remote);
    connect_anew(remote);
    front->run = run;
    front->runner = remote;
}
