#include "actors/monitor/journal.h"

#include "actors/actor.h"
#include "actors/monitor/log_files.h"
#include "runtime/base/log.h"

/* The logger lets records gather for this long, or up to this size, so that they share a write and compress well. */
#define GATHER_NS NS_PER_SECOND
#define GATHER_BYTES (64 * KIB)
#define FLUSH_POLL_NS NS_PER_MS

static u64 waiting_bytes(const Journal *journal)
{
    u64 saved = journal->saved;
    return journal->added - saved;
}

static size_t size_before_wrap(u64 position, size_t size)
{
    return MIN(size, JOURNAL_RING_SIZE - position % JOURNAL_RING_SIZE);
}

void journal_add(LogKind kind, Str records)
{
    Journal *journal = &board->journals[kind];
    u64 added = journal->added;
    if (waiting_bytes(journal) + records.size > JOURNAL_RING_SIZE) {
        tally_add(TALLY_LogWritesDropped, 1);
        return;
    }
    size_t first = size_before_wrap(added, records.size);
    memcpy(journal->ring + added % JOURNAL_RING_SIZE, records.data, first);
    memcpy(journal->ring, records.data + first, records.size - first);
    journal->added = added + records.size;
    u64 earlier = added - MIN(added, journal->saved);
    if (!earlier || (earlier < GATHER_BYTES && earlier + records.size >= GATHER_BYTES))
        event_notify(&board->log_news);
}

/* The copy is good if `saved` is still `from` afterwards. */
static Str copy_waiting(Arena *arena, const Journal *journal, u64 from)
{
    u64 waiting = journal->added - from;
    size_t size = MIN(waiting, JOURNAL_RING_SIZE), first = size_before_wrap(from, size);
    char *copy = arena_alloc(arena, size);
    memcpy(copy, journal->ring + from % JOURNAL_RING_SIZE, first);
    memcpy(copy + first, journal->ring, size - first);
    atomic_thread_fence(memory_order_acquire);
    return (Str){ copy, size };
}

LogChunks journal_read(Context *context, LogKind kind)
{
    const Journal *journal = &board->journals[kind];
    LogPlace unsaved = { board->run };
    Str waiting;
    do {
        unsaved.position = journal->saved;
        waiting = copy_waiting(context->shared, journal, unsaved.position);
    } while (journal->saved != unsaved.position);
    LogChunks chunks = log_files_read(context, kind, unsaved);
    LIST_ADD(context->shared, &chunks, (LogChunk){ waiting });
    return chunks;
}

typedef struct {
    Arena *arena;
    const char *data_folder;
    LogKind kind;
} Saving;

static void save(void *argument)
{
    const Saving *saving = argument;
    Journal *journal = &board->journals[saving->kind];
    LogPlace place = { board->run, journal->saved };
    Str records = copy_waiting(saving->arena, journal, place.position);
    if (records.size)
        log_files_append(saving->arena, saving->data_folder, saving->kind, place, records);
    journal->saved = place.position + records.size;
}

bool journals_save(const char *data_folder)
{
    static bool was_failing[LOG_KINDS];
    bool are_saved = true;
    for (LogKind kind = 0; kind < LOG_KINDS; kind++) {
        Journal *journal = &board->journals[kind];
        Saving saving = { arena_create(), data_folder, kind };
        Error error;
        bool is_failing = !guard(save, &saving, &error);
        arena_destroy(saving.arena);
        if (is_failing && !was_failing[kind])
            log_error("cannot save a log: %s", error.message);
        was_failing[kind] = is_failing;
        are_saved &= !is_failing;
        /* With a full disk, the latest records are the ones worth having. */
        if (is_failing && waiting_bytes(journal) > JOURNAL_RING_SIZE / 2) {
            journal->saved = journal->added;
            tally_add(TALLY_LogWritesDropped, 1);
        }
    }
    return are_saved;
}

void journals_flush(Context *context)
{
    if (!board->run)
        return;
    u64 asked = ++board->flushes_asked;
    event_notify(&board->log_news);
    while (board->flushes_done < asked) {
        context_check(context);
        event_wait(&context->query->changed, event_read(&context->query->changed), FLUSH_POLL_NS);
    }
}

static u64 most_waiting_bytes(void)
{
    u64 most = 0;
    for (LogKind kind = 0; kind < LOG_KINDS; kind++) {
        u64 waiting = waiting_bytes(&board->journals[kind]);
        most = MAX(most, waiting);
    }
    return most;
}

void logger_main(Actor *self)
{
    for (;;) {
        u32 seen = event_read(&board->log_news);
        u64 asked = board->flushes_asked;
        bool are_saved = journals_save(self->host->data_folder);
        board->flushes_done = asked;
        if (!most_waiting_bytes()) {
            event_wait(&board->log_news, seen, EVENT_FOREVER);
            seen = event_read(&board->log_news);
        }
        bool is_behind = are_saved && most_waiting_bytes() >= GATHER_BYTES;
        if (!is_behind && board->flushes_asked == asked)
            event_wait(&board->log_news, seen, GATHER_NS);
    }
}
