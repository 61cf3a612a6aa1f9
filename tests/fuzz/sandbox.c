#include "tests/fuzz/sandbox.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/data_folder.h"
#include "actors/envelope.h"
#include "actors/gateway/gateway.h"
#include "actors/host.h"
#include "actors/local/solo.h"
#include "actors/spill_files.h"
#include "runtime/base/log.h"
#include "sql/statements/statement.h"
#include "sql/syntax/parser.h"
#include "tests/fuzz/target.h"

/* Small and odd, so that values straddle the reads of a request. */
#define LONGEST_READ 1021

static struct {
    char root[PATH_MAX];
    char data_folder[PATH_MAX + 8];
    char files_folder[PATH_MAX + 8];
    Solo solo;
    Session session;
    bool may_have_files;
    volatile sig_atomic_t is_interrupted;
    Str data;
    Buffer *output;

    Host rings;                /* a server's way to input and output */
    bool (*fetch_input)(void); /* NULL unless the job is a gateway's */
} box;

/* Nobody else is there to fill the ring, so a read must never wait for it. */
static size_t read_from_gateway(Context *context, void *buffer, size_t capacity)
{
    const Ring *ring = &context_job(context)->attempt.input;
    while (context->query->has_input && !ring->ended && (!ring_size(ring) || context->query->input_decompressor)) {
        bool has_moved = box.fetch_input();
        target_limit_memory(TARGET_MEMORY_LIMIT);
        if (!has_moved)
            fail(QUERY_WAS_CANCELLED, "The client has stopped sending");
    }
    return box.rings.read_input(context, buffer, capacity);
}

static size_t read_input(Context *context, void *buffer, size_t capacity)
{
    if (box.fetch_input)
        return read_from_gateway(context, buffer, capacity);
    size_t size = MIN(MIN(capacity, box.data.size), LONGEST_READ);
    if (size) {
        memcpy(buffer, box.data.data, size);
        box.data = str_slice(box.data, size, box.data.size - size);
    }
    return size;
}

static void write_output(Context *context, Str bytes)
{
    if (box.fetch_input && context_job(context)->attempt.output.head + bytes.size > JOB_RING_SIZE / 2)
        fail(QUERY_WAS_CANCELLED, "The client has stopped reading");
    if (box.fetch_input)
        box.rings.write_output(context, bytes);
    else if (box.output)
        buffer_add_str(box.output, bytes);
}

static void recruit_nobody(Context *context, u32 executors)
{
}

static MemoryUse memory_use(Context *context, u64 more_bytes)
{
    u64 bytes = MIN(target_memory_bytes() + more_bytes, TARGET_MEMORY_LIMIT);
    return (MemoryUse){ (f64)bytes / TARGET_MEMORY_LIMIT, TARGET_MEMORY_LIMIT - bytes };
}

static void remove_root(void)
{
    data_folder_remove(box.root);
}

static void create_folders(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(box.root, sizeof box.root, "%s/stoa-fuzz-XXXXXX", parent ? parent : "/tmp");
    ENSURE(mkdtemp(box.root));
    atexit(remove_root);
    snprintf(box.data_folder, sizeof box.data_folder, "%s/data", box.root);
    snprintf(box.files_folder, sizeof box.files_folder, "%s/files", box.root);
    box.may_have_files = true;
    board_create(BACKGROUND_JOBS + GATEWAY_JOBS, TARGET_MEMORY_LIMIT);
    box.rings = host_make(box.data_folder, box.files_folder, 0);
    region_open(&board->jobs[0].region);
    spill_files_create(box.root);
}

static void start_afresh(void)
{
    Solo *solo = &box.solo;
    if (solo->actor.arena) {
        actor_cool(&solo->actor);
        arena_destroy(solo->actor.arena);
        data_folder_remove(box.data_folder);
    }
    *solo = (Solo){ .host = solo_host(box.data_folder, box.files_folder, 0), .is_temporary = true };
    solo->host.read_input = read_input;
    solo->host.write_output = write_output;
    solo->host.recruit = recruit_nobody;
    solo->host.memory_use = memory_use;
    actor_init(&solo->actor, &board->seats[0], &solo->host);
    target_limit_memory(TARGET_MEMORY_LIMIT);
}

void sandbox_reset(void)
{
    if (!board)
        create_folders();
    if (!box.solo.actor.arena || box.solo.writer)
        start_afresh();
    if (box.may_have_files) {
        data_folder_remove(box.files_folder);
        ENSURE(mkdir(box.files_folder, S_IRWXU) == 0);
    }
    box.may_have_files = false;
    box.is_interrupted = false;
    box.session = session_initial();
    box.session.settings.max_threads = 1;
    box.session.settings.max_rows_to_read = 200000;
    box.session.settings.function_sleep_max_microseconds_per_block = 1000;
}

void sandbox_interrupt(void)
{
    box.is_interrupted = true;
    if (box.solo.actor.job)
        query_cancel(&box.solo.actor.job->attempt.query, &(Error){ TIMEOUT_EXCEEDED, "The input has had its time" });
}

/* Stands in for the region, in which ASan sees nothing. The size asked for includes padding already. */
static void *take_from_heap(void *arena, size_t size)
{
    return arena_alloc(arena, size - ARENA_PADDING);
}

static void parse_and_run(Context *context)
{
    Query *query = context->query;
    query->text = str_copy(context->shared, query->text);
    envelope_open(context);
    query->statement = parse_query(context);
    query->has_input |= box.data.size && query->statement->kind == STATEMENT_INSERT;
    box.may_have_files |= query->statement->kind != STATEMENT_SELECT;
    solo_run(context);
    envelope_close(context);
    host_publish_format(context_job(context));
}

static bool work(Job *job)
{
    Actor *actor = &box.solo.actor;
    /* Every region stays open, since the gateway is in this process too. */
    actor->opened_job = job;
    actor_enter(actor, job);
    arena_destroy(actor->context.shared);
    actor->context.shared = arena_borrowing(actor->arena, take_from_heap, actor->job_arena);
    if (box.is_interrupted)
        sandbox_interrupt();
    target_limit_memory(TARGET_MEMORY_LIMIT);
    bool succeeded = actor_attempt(actor, parse_and_run);
    const Query *query = &job->attempt.query;
    if (!succeeded && query->error.code == LOGICAL_ERROR)
        panic("%s", query->error.message);
    if (!succeeded && getenv("STOA_FUZZ_ERRORS"))
        log_info("%s: %s", job->text, query->error.message);
    actor_leave(actor);
    return succeeded;
}

bool sandbox_run(Str statement, Str data, Buffer *output)
{
    box.data = data;
    box.output = output;
    box.fetch_input = NULL;
    Job *job = &board->jobs[0];
    Query request = { .id = STR("fuzz"), .user = STR(DEFAULT_USER), .text = statement };
    request.session = box.session;
    request.settings = box.session.settings;
    job_begin(job, &request, 1);
    bool succeeded = work(job);
    if (succeeded)
        box.session = job->attempt.query.session;
    job_end(job);
    return succeeded;
}

bool sandbox_serve(Job *job, bool fetch_input(void))
{
    box.data = (Str){ 0 };
    box.fetch_input = fetch_input;
    bool succeeded = work(job);
    job->attempt.outcome = succeeded ? JOB_SUCCEEDED : JOB_FAILED;
    job->attempt.wanted[ROLE_PARSER] = 0;
    job_tell_gateway(job);
    return succeeded;
}

const Host *sandbox_host(void)
{
    return &box.solo.host;
}

static int open_file(const char *name, int flags)
{
    char path[sizeof box.files_folder + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", box.files_folder, name);
    int file = open(path, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
    ENSURE(file >= 0);
    return file;
}

void sandbox_write_file(const char *name, Str bytes)
{
    int file = open_file(name, O_WRONLY | O_CREAT | O_TRUNC);
    ENSURE(write(file, bytes.data, bytes.size) == (ssize_t)bytes.size);
    close(file);
}

Str sandbox_read_file(Arena *arena, const char *name)
{
    int file = open_file(name, O_RDONLY);
    ssize_t size = lseek(file, 0, SEEK_END);
    char *bytes = arena_alloc(arena, size);
    ENSURE(pread(file, bytes, size, 0) == size);
    close(file);
    return (Str){ bytes, size };
}
