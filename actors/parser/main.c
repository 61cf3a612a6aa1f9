/* A parser turns one request's text into a tree in its region, and passes it on to a planner. */
#include "actors/actor.h"
#include "actors/envelope.h"
#include "sql/syntax/parser.h"

static void parse(Context *context)
{
    envelope_open(context);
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
