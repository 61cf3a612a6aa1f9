/* Inside request.h: gives requests to jobs, watches over them, and decides how each one ended. */
#pragma once

#include <sys/queue.h>

#include "actors/gateway/backlog.h"
#include "actors/gateway/queue.h"
#include "actors/gateway/sessions.h"
#include "runtime/base/buffer.h"

typedef enum { REQUEST_GATHERING, REQUEST_QUEUED, REQUEST_RUNNING, REQUEST_ENDED } RequestStage;

struct Request {
    Arena *arena;
    const RequestEvents *events; /* NULL once it is closed */
    void *owner;
    RequestStage stage;
    bool is_internal; /* the gateway's own, which is neither counted nor logged */
    struct {
        Interface interface;
        Str address;
        Str name;
    } client;

    Query query;        /* what each attempt starts from */
    Buffer table_bytes; /* of the last external table, while it comes from another host */
    Buffer head;        /* becomes the query's text */
    struct Login *login;
    NamedSession *named_session;
    Session *session; /* where SET and USE go, or NULL */

    Party *party;
    TAILQ_ENTRY(Request) queue; /* among its user's that wait, or all that run */
    u64 serial;
    Job *job;
    u64 admitted_ns;
    u64 lowered_ns;
    bool is_urgent; /* it takes one of the last places, and does not wait */
    bool may_retry;
    u64 client_wait_ns; /* how long its job has stood still for want of input, or of room for output */
    bool holds_output;
    size_t awaited_output;

    Backlog backlog;
    RequestStatus status;
};

/* Adopts and cancels the jobs that an earlier gateway left behind. */
void dispatch_start(const char *data_folder);
/* Acts on the news from jobs, and admits what was queued. */
void dispatch_advance(void);
/* How long the gateway may sleep. */
u64 dispatch_timeout_ns(void);
/* Cancels every request, now and from now on. */
void dispatch_stop(void);
bool dispatch_is_busy(void);

/* Runs or queues a request that was gathering. */
void dispatch_submit(Request *request);
/* Ends a request at any stage; one that is running ends later, when its job has. */
void dispatch_cancel(Request *request, const Error *error);
/* Copies what a running request's job shows into its status. */
void dispatch_refresh_status(Request *request);
