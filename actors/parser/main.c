/* A parser turns one request's text into a tree in its region, and passes it on to a planner. */
#include "actors/actor.h"
#include "actors/envelope.h"
#include "sql/syntax/client_file.h"
#include "sql/syntax/parser.h"

/* clickhouse-client reads or writes the file itself, yet leaves the clause in the text. */
static void drop_client_file(Context *context)
{
    Str *text = &context->query->text;
    if (client_file_take(context->shared, text).kind == CLIENT_FILE_IN && !script_data_start(*text))
        *text = str_format(context->shared, "%.*s\nFORMAT Native", STR_ARG(*text));
}

static void parse(Context *context)
{
    envelope_open(context);
    if (context->query->native.uses_packets)
        drop_client_file(context);
    context->query->statement = parse_query(context);
}

static void work(Actor *self)
{
    if (actor_attempt(self, parse))
        board_summon(self->job, ROLE_PLANNER);
    else
        self->job->attempt.outcome = JOB_FAILED;
}

void parser_main(Actor *self)
{
    actor_serve(self, work);
}
