#include "actors/gateway/verifier.h"

#include <nettle/hmac.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/queue.h>

#include "actors/gateway/gateway.h"

#define REMEMBERED_SETS 1024
#define REMEMBERED_PER_SET 4

typedef struct {
    Password password;
    u32 size;
    char given[LONGEST_PASSWORD];
} Question;

typedef TAILQ_HEAD(Verifications, Verification) Verifications;

struct Verification {
    TAILQ_ENTRY(Verification) link;
    Verifications *queue; /* that it is in, or NULL */
    u128 tag;             /* stands for its question */
    Question question;
    struct in6_addr address;
    Verdict verdict;
    void (*ready)(void *owner);
    void *owner;
};

static u128 remembered[REMEMBERED_SETS][REMEMBERED_PER_SET];
static Verifications waiting = TAILQ_HEAD_INITIALIZER(waiting);
static Verifications answered = TAILQ_HEAD_INITIALIZER(answered);
static int doorbell = -1;

/* A copy, since whoever asked may hang up meanwhile. */
static struct {
    bool is_running;
    pthread_t thread;
    Verification asked;
    bool matches;
} work;

static u128 tag_of(const Password *password, Str given)
{
    static struct hmac_sha256_ctx mac;
    static bool has_key;
    if (!has_key) {
        u8 key[SHA256_DIGEST_SIZE];
        arc4random_buf(key, sizeof key);
        hmac_sha256_set_key(&mac, sizeof key, key);
        has_key = true;
    }
    u128 tag;
    hmac_sha256_update(&mac, sizeof *password, (const u8 *)password);
    hmac_sha256_update(&mac, given.size, (const u8 *)given.data);
    hmac_sha256_digest(&mac, sizeof tag, (u8 *)&tag);
    return tag | 1;
}

static u128 *set_of(u128 tag)
{
    return remembered[(u64)(tag >> 64) % REMEMBERED_SETS];
}

static bool is_remembered(u128 tag)
{
    for (u32 i = 0; i < REMEMBERED_PER_SET; i++)
        if (set_of(tag)[i] == tag)
            return true;
    return false;
}

static void remember(u128 tag)
{
    u128 *set = set_of(tag);
    memmove(set + 1, set, (REMEMBERED_PER_SET - 1) * sizeof tag);
    set[0] = tag;
}

static void move(Verification *verification, Verifications *queue)
{
    if (verification->queue)
        TAILQ_REMOVE(verification->queue, verification, link);
    verification->queue = queue;
    if (queue)
        TAILQ_INSERT_TAIL(queue, verification, link);
}

static void end(void *verification)
{
    move(verification, NULL);
    explicit_bzero(verification, sizeof(Verification));
}

static void *hash(void *unused)
{
    const Question *question = &work.asked.question;
    work.matches = password_matches(&question->password, (Str){ question->given, question->size });
    eventfd_write(doorbell, 1);
    return NULL;
}

static void start_next(void)
{
    if (work.is_running || TAILQ_EMPTY(&waiting))
        return;
    work.asked = *TAILQ_FIRST(&waiting);
    work.is_running = true;
    /* Where no thread can be had, one pause is better than a login that never ends. */
    if (pthread_create(&work.thread, NULL, hash, NULL) != 0) {
        work.thread = pthread_self();
        hash(NULL);
    }
}

/* Those with the same question share the answer, and others from the same address go to the back. */
static void hand_out_answer(void)
{
    Verification *last = TAILQ_LAST(&waiting, Verifications);
    for (Verification *each = TAILQ_FIRST(&waiting), *next; each; each = next) {
        next = each == last ? NULL : TAILQ_NEXT(each, link);
        if (each->tag == work.asked.tag) {
            each->verdict = work.matches ? VERDICT_RIGHT : VERDICT_WRONG;
            move(each, &answered);
        } else if (IN6_ARE_ADDR_EQUAL(&each->address, &work.asked.address)) {
            move(each, &waiting);
        }
    }
}

static void finish_work(void *unused)
{
    eventfd_t count;
    if (eventfd_read(doorbell, &count) != 0)
        return;
    if (!pthread_equal(work.thread, pthread_self()))
        pthread_join(work.thread, NULL);
    if (work.matches)
        remember(work.asked.tag);
    hand_out_answer();
    explicit_bzero(&work, sizeof work);
    start_next();
    for (Verification *first; (first = TAILQ_FIRST(&answered));) {
        move(first, NULL);
        first->ready(first->owner);
    }
}

static void open_doorbell(void)
{
    static const Watcher watcher = { finish_work };
    int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (descriptor < 0)
        fail_errno(CANNOT_SCHEDULE_TASK, "Cannot check a password");
    gateway_watch(descriptor, EPOLLIN, &watcher);
    doorbell = descriptor;
}

Verdict verifier_check(Arena *arena, Verification **verification, const Password *password, Str given,
                       const struct in6_addr *address, void ready(void *owner), void *owner)
{
    if (!given.size || given.size > LONGEST_PASSWORD)
        return VERDICT_WRONG;
    u128 tag = tag_of(password, given);
    if (is_remembered(tag))
        return VERDICT_RIGHT;
    /* The user's password may have been changed during the wait. */
    if (*verification && (*verification)->tag == tag)
        return (*verification)->verdict;
    if (doorbell < 0)
        open_doorbell();
    if (*verification)
        move(*verification, NULL);
    Verification *asked = ARENA_NEW(arena, Verification, .tag = tag, .question = { *password, given.size },
                                    .address = *address, .ready = ready, .owner = owner);
    memcpy(asked->question.given, given.data, given.size);
    arena_defer(arena, end, asked);
    move(asked, &waiting);
    *verification = asked;
    start_next();
    return VERDICT_PENDING;
}
