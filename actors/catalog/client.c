#include "actors/catalog/client.h"

#include "actors/messages.h"

typedef struct {
    Actor *self;
    CatalogRequest request;
    Str body;
    CatalogReply reply;
} Question;

static void put_question(void *argument)
{
    Question *question = argument;
    Actor *self = question->self;
    if (!self->catalog_channel)
        self->catalog_channel = channel_dial(self->arena, CATALOG_URL);
    Str header = { (const char *)&question->request, sizeof question->request };
    channel_ask(self->catalog_channel, header, question->body, CHANNEL_FOREVER, &question->reply,
                sizeof question->reply);
}

static CatalogReply ask(Actor *self, CatalogRequest request, Str body)
{
    Question question = { self, request, body };
    if (self->job)
        self->job->attempt.is_at_catalog = true;
    /* Without an answer nothing is known of the transaction. Dying leaves it to be settled by another process. */
    Error error;
    if (!guard(put_question, &question, &error))
        panic("cannot reach the catalog: %s", error.message);
    if (self->job) {
        self->job->attempt.failure_seen_ns = 0;
        self->job->attempt.is_at_catalog = false;
    }
    return question.reply;
}

void catalog_client_commit(Actor *self, Str change, Error *refusal)
{
    *refusal = ask(self, (CatalogRequest){ CATALOG_COMMIT }, change).error;
}

bool catalog_client_settle(Actor *self)
{
    CatalogRequest request = { CATALOG_SETTLE, self->job->attempt.query.transaction };
    CatalogReply reply = ask(self, request, (Str){ 0 });
    /* The catalog could not record the abort, so the change might yet arrive and commit. */
    if (reply.error.code)
        self->job->attempt.forbids_retry = true;
    /* It may have queued or ended a mutation, with nobody left to say so. */
    if (reply.committed)
        event_notify(&board->mutation_news);
    return reply.committed;
}

void catalog_client_collect(Actor *self)
{
    self->job->began_ns = clock_now_ns();
    ask(self, (CatalogRequest){ CATALOG_COLLECT }, (Str){ 0 });
}
