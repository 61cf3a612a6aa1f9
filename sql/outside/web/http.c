#include "sql/outside/web/http.h"

#include "runtime/base/clock.h"
#include "sql/outside/web/exchange.h"
#include "sql/outside/web/signature.h"
#include "sql/outside/web/xml.h"
#include "sql/syntax/secrets.h"

#define MOST_AT_ONCE 16
#define MOST_TRIES 100
#define MOST_REDIRECTS 100
#define LONGEST_BACKOFF_MS 600000
#define LONGEST_SHOWN_URL 500

/* One call's way to its reply. */
typedef struct {
    HttpCall *call;
    Arena *arena; /* of the current try */
    Exchange *exchange;
    Str url;
    u64 due_ns;
    u32 failures;
    u32 redirects;
    bool is_done;
} Errand;

Str url_origin(Str url)
{
    const char *scheme_end = memmem(url.data, url.size, "://", 3);
    if (!scheme_end)
        return STR("");
    size_t size = scheme_end + 3 - url.data;
    while (size < url.size && !strchr("/?#", url.data[size]))
        size++;
    return str_slice(url, 0, size);
}

static _Noreturn void fail_call(Arena *arena, const HttpCall *call, ErrorCode code, const char *problem)
{
    Str url = secrets_mask_url(arena, call->url);
    fail(code, "Cannot %s %.*s: %s", call->method, (int)MIN(url.size, LONGEST_SHOWN_URL), url.data, problem);
}

/* The rest of a body may repeat the request's headers, so it is not shown. */
void http_fail(Arena *arena, const HttpCall *call)
{
    const HttpReply *reply = &call->reply;
    Str problem = str_format(arena, "the server answers with status %ld", reply->status);
    if (!call->site->is_s3)
        fail_call(arena, call, RECEIVED_ERROR_FROM_REMOTE_IO_SERVER, problem.data);
    XmlLeaves error;
    if (xml_read(arena, reply->text, "Error", &error))
        problem = str_format(arena, "%s, %s: %s", problem.data, xml_find(error, "Code").data,
                             xml_find(error, "Message").data);
    fail_call(arena, call, S3_ERROR, problem.data);
}

void http_need_success(Arena *arena, const HttpCall *call)
{
    if (!http_succeeded(&call->reply))
        http_fail(arena, call);
}

static void start(Context *context, Errand *errand)
{
    HttpCall *call = errand->call;
    HttpHeaders headers = { call->headers.items, call->headers.count };
    /* They may be secrets, so a redirect to another host goes without them. */
    if (str_equal(url_origin(errand->url), url_origin(call->url)))
        FOR_EACH (header, call->site->headers)
            LIST_ADD(errand->arena, &headers, *header);
    if (call->site->key_id.size)
        signature_add(errand->arena, call, &headers, time(NULL));
    errand->exchange = exchange_start(context, errand->arena, call, errand->url, headers);
}

static void start_again(Errand *errand)
{
    arena_reset(errand->arena);
    errand->exchange = NULL;
}

/* False if it has had its tries. */
static bool plan_retry(const Settings *settings, Errand *errand)
{
    if (errand->call->is_once_only || ++errand->failures >= MIN(settings->http_max_tries, MOST_TRIES))
        return false;
    u64 longest_ms = MIN(settings->http_retry_max_backoff_ms, LONGEST_BACKOFF_MS);
    u64 wait_ms = MIN(settings->http_retry_initial_backoff_ms, longest_ms) << MIN(errand->failures - 1, 20);
    errand->due_ns = clock_now_ns() + MIN(wait_ms, longest_ms) * NS_PER_MS;
    start_again(errand);
    return true;
}

static bool may_pass(long status)
{
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

static bool follow_redirect(const Settings *settings, Arena *arena, Errand *errand)
{
    const HttpCall *call = errand->call;
    if (!call->reply.location.size || call->site->is_s3 || strcmp(call->method, "GET") != 0)
        return false;
    if (++errand->redirects > MIN(settings->max_http_get_redirects, MOST_REDIRECTS))
        fail_call(arena, call, TOO_MANY_REDIRECTS, "it redirects more often than max_http_get_redirects allows");
    errand->url = str_copy(arena, call->reply.location);
    start_again(errand);
    return true;
}

/* An address without a region does not say which one to sign for, but the refusal does. */
static bool correct_region(Errand *errand)
{
    Site *site = errand->call->site;
    Str region = errand->call->reply.region;
    if (errand->call->reply.status != 400 || !site->key_id.size || errand->redirects++ ||
        !signature_set_region(site, region))
        return false;
    start_again(errand);
    return true;
}

static void follow(Context *context, Arena *arena, Errand *errand)
{
    const Settings *settings = context->settings;
    Error error;
    ExchangeState state = exchange_state(errand->exchange, &error);
    if (state == EXCHANGE_RUNNING || (state == EXCHANGE_BROKEN && plan_retry(settings, errand)))
        return;
    if (state != EXCHANGE_ANSWERED)
        fail_call(arena, errand->call, error.code, error.message);
    if (may_pass(errand->call->reply.status) && plan_retry(settings, errand))
        return;
    if (follow_redirect(settings, arena, errand) || correct_region(errand))
        return;
    HttpReply *reply = &errand->call->reply;
    Str *texts[] = { &reply->etag, &reply->modified, &reply->range, &reply->upload_mark, &reply->text };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = str_copy(arena, *texts[i]);
    reply->location = reply->region = STR("");
    arena_destroy(errand->arena);
    errand->is_done = true;
}

typedef struct {
    Context *context;
    Arena *arena;
    Arena *scope;
    Errand *errands;
    u32 count;
} Round;

static void run_errands(void *data)
{
    const Round *round = data;
    for (u32 first = 0; first < round->count;) {
        context_check(round->context);
        Errand *end = round->errands + MIN(round->count, first + MOST_AT_ONCE);
        for (Errand *errand = round->errands + first; errand < end; errand++) {
            errand->arena = errand->arena ? errand->arena : arena_child(round->scope);
            if (!errand->exchange && clock_now_ns() >= errand->due_ns)
                start(round->context, errand);
        }
        exchanges_advance();
        for (Errand *errand = round->errands + first; errand < end; errand++)
            if (errand->exchange && !errand->is_done)
                follow(round->context, round->arena, errand);
        while (first < round->count && round->errands[first].is_done)
            first++;
    }
}

void http_run(Context *context, Arena *arena, HttpCall *calls, u32 count)
{
    Arena *scope = arena_child(arena);
    Errand *errands = ARENA_ARRAY(scope, Errand, count);
    for (u32 i = 0; i < count; i++)
        errands[i] = (Errand){ &calls[i], .url = calls[i].url };
    /* A request that was left running would go on writing into its caller's memory. */
    Error error;
    bool succeeded = guard(run_errands, &(Round){ context, arena, scope, errands, count }, &error);
    arena_destroy(scope);
    if (!succeeded)
        fail_with(&error);
}
