/* The board: the shared memory through which actors find each other and their work. It is mapped before any fork.
 *
 * Each actor has a seat and each running query a job. One atomic word of the seat says which job the actor works for,
 * so handing work over needs no lock and no third party, and whoever dies, the supervisor knows what was lost. */
#pragma once

#include "actors/last_words.h"
#include "actors/monitor/journal.h"
#include "actors/monitor/tallies.h"
#include "runtime/base/pulse.h"
#include "runtime/ipc/doorbell.h"
#include "runtime/ipc/region.h"
#include "runtime/ipc/ring.h"
#include "sql/host.h"

#define MOST_SEATS 1024
#define LONGEST_LABEL 255
#define LONGEST_SHOWN_TEXT 4095
#define KEPT_CRASHES 100

/* How long an actor or a region goes unused before it gives its memory back. */
#define IDLE_NS (10 * NS_PER_SECOND)

typedef enum {
    ROLE_PARSER,
    ROLE_PLANNER,
    ROLE_EXECUTOR,
    ROLE_CATALOG,
    ROLE_MERGER,
    ROLE_MUTATOR,
    ROLE_CONSUMER,
    ROLE_REPLICATOR,
    ROLE_MOVER,
    ROLE_LOGGER,
    ROLE_HERALD,
    ROLE_GATEWAY,
    ROLE_SUPERVISOR
} Role;
#define ROLES (ROLE_SUPERVISOR + 1)
/* The roles below this one are pools, whose actors are summoned to jobs. */
#define POOLED_ROLES ROLE_CATALOG

/* A seat's duty is DUTY_VACANT, duty_idle(), or a job's number in the low bits with some of the other flags. */
enum {
    DUTY_VACANT = 0,
    DUTY_IDLE = 1 << 16,
    DUTY_SUMMONED = 1 << 17,
    DUTY_STARTED = 1 << 18, /* the actor has seen the summons, which can no longer be taken back */
    DUTY_DOOMED = 1 << 19,  /* it is being killed, and must not take other work */
    DUTY_JOB_MASK = 0xffff,
};

typedef struct {
    _Alignas(64) _Atomic u32 duty;
    _Atomic u32 role;
    _Atomic u32 pid;
    _Atomic u32 last_job; /* whose region it has open */
    Event summons;
    _Atomic u64 memory_bytes;
    _Atomic u64 memory_before_job;
    _Atomic u64 warm_bytes; /* what its heap keeps in memory: the most held since a trim, or as measured */
    Pulse pulse;
    LastWords last_words;
} Seat;

typedef enum { JOB_UNDECIDED, JOB_SUCCEEDED, JOB_FAILED } JobOutcome;

/* All that lasts for one attempt at a query. */
typedef struct {
    Query query;
    Ring input;
    Ring output;

    _Atomic JobOutcome outcome;
    _Atomic u32 wanted[POOLED_ROLES]; /* summonses that found nobody idle, for the supervisor to fill */
    _Atomic u32 handovers;
    _Atomic bool has_news; /* for the gateway */
    Event crew_changed;    /* an executor has left */

    _Atomic(Program *) program;
    _Atomic u32 executors_asked;
    _Atomic u32 executors_joined;

    _Atomic bool writes;
    _Atomic bool has_committed;
    _Atomic bool is_at_catalog;          /* or at the replicator */
    _Atomic bool has_reached_replicator; /* tells a new one that the commit which it is sent is not new */
    _Atomic bool only_settle; /* its planner died, and the next one is to find out what became of its transaction */
    _Atomic bool forbids_retry;
    _Atomic bool lost_actor;
    _Atomic bool is_doomed; /* asks the supervisor to kill whoever ignores its failure */
    _Atomic u32 niceness;   /* asks the supervisor to lower its executors' priority by this much */
    _Atomic u64 failure_seen_ns;
    _Atomic u64 peak_memory_bytes;

    /* Its Claim. */
    _Atomic u64 claimed_table;
    _Atomic u64 claimed_block;
    _Atomic bool holds_inserts;

    /* Copies of what the gateway and the system tables read, since they never follow a pointer into a region. */
    char id[LONGEST_LABEL + 1];
    char user[LONGEST_LABEL + 1];
    char format[LONGEST_LABEL + 1];
    char content_type[LONGEST_LABEL + 1];
    _Atomic bool is_merge;
    MergeSubject merge;
} Attempt;

typedef struct {
    _Atomic u64 began_ns; /* 0 while the job is free. No file that was visible since then is deleted */
    _Atomic u64 serial;   /* tells one request from the next; 0 unless the job is ready to be listed */
    _Atomic u64 killed_serial;
    _Atomic u64 warm_bytes; /* what its region may still hold in memory */
    _Atomic u32 keeper;     /* of a background job: the process that last took it over */
    int spill_file;         /* a descriptor, or the negated errno of the attempt to create it */
    Region region;
    Attempt attempt;
    char text[LONGEST_SHOWN_TEXT + 1];
} Job;

typedef struct {
    u64 table;
    u64 mutation;
    u32 count; /* of processes that died while they worked on it */
} MutationDeaths;

typedef struct {
    Role role;
    u32 pid;
    int signal;
    char cause[LONGEST_CAUSE + 1];
    LastWords words;

    u64 time_ns; /* since 1970 */
    char query_id[LONGEST_LABEL + 1];
    char query[LONGEST_SHOWN_TEXT + 1];
    MergeSubject merge; /* zeros unless it worked on a merge or a mutation */
} Crash;

typedef struct {
    Doorbell gateway;
    Doorbell supervisor;
    u64 memory_limit;
    u32 cores;
    u32 job_count;
    _Atomic u32 seats_used; /* every seat from here on is vacant */
    _Atomic u32 jobs_used;
    _Atomic u32 restarts[ROLES];
    _Atomic bool is_needed[ROLES];     /* see board_need() */
    _Atomic u64 catalog_crashes_ns[2]; /* the last two that were its own fault, latest first */
    _Atomic bool is_watched;           /* the supervisor is looking for stalls, and need not be woken to start */
    _Atomic u64 crash_count;
    Crash crashes[KEPT_CRASHES + 1];
    _Atomic u64 access_epoch;
    _Atomic u64 snowflake_serial;
    Event table_news; /* a table may have been created, dropped, altered, renamed or attached */
    Event part_news;  /* parts may have changed, or their files been deleted */
    Event mutation_news;
    MutationDeaths mutation_deaths[61];
    u64 run; /* tells this start of the server from others; 0 where there is no logger */
    Event log_news;
    _Atomic u64 flushes_asked;
    _Atomic u64 flushes_done;
    Journal journals[LOG_KINDS];
    Tallies tallies;
    _Alignas(64) _Atomic u64 next_transaction;
    Seat seats[MOST_SEATS];
    Job jobs[];
} Board;

/* In a server, the first jobs are those of background actors, and the rest are the gateway's. */
#define FIRST_MERGER_JOB 0 /* for local parts; the next is for those on S3 disks */
#define FIRST_MUTATOR_JOB 2
#define MUTATORS 3
#define CONSUMER_JOB (FIRST_MUTATOR_JOB + MUTATORS)
#define REPLICATOR_JOB (CONSUMER_JOB + 1)
#define MOVER_JOB (REPLICATOR_JOB + 1)
#define BACKGROUND_JOBS (MOVER_JOB + 1)

extern Board *board;

void board_create(u32 job_count, u64 memory_limit);
const char *role_name(Role role);

#define FOR_EACH_SEAT(seat) for (Seat *seat = board->seats; seat < board->seats + board->seats_used; seat++)
#define FOR_EACH_JOB(job) for (Job *job = board->jobs; job < board->jobs + board->jobs_used; job++)

static inline u32 job_number(const Job *job)
{
    return job - board->jobs;
}

/* It names the role, so that a claim fails if the seat has meanwhile gone to an actor of another. */
static inline u32 duty_idle(Role role)
{
    return DUTY_IDLE | role;
}

/* NULL if the duty names none. */
Job *duty_job(u32 duty);
/* Gives the job to an idle actor of that role, if there is one. */
bool board_claim_actor(Job *job, Role role);
/* The same, but with none idle the supervisor is asked for a new one. Never waits. */
void board_summon(Job *job, Role role);
/* For a role that most servers do without: from now on the supervisor keeps one actor of it. Never waits. */
void board_need(Role role);
/* Takes back the summonses of executors that have not started. Returns whether any others are still at work. */
bool board_revoke_executors(Job *job);
/* Whether no actor works for the job or is on the way to it. */
bool board_is_deserted(Job *job);
u32 board_count_busy(Role role);
/* Every job that began before this time has ended. */
u64 board_horizon_ns(void);
