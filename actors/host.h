/* The calls that sql/ makes on the processes around it. */
#pragma once

#include "actors/actor.h"

/* A server's calls. `stoa local` replaces those that need a gateway or a catalog actor. */
Host host_make(const char *data_folder, const char *files_folder, u64 memory_limit);

/* Host.run in two halves, for a planner that works on the program itself in between. */
void host_start_program(Context *context, Program *program);
void host_await_program(Context *context);
/* Works on the job's current program, if it has one and that has room for another executor. */
void host_work_on_program(Context *context);

/* Copies the result's format to where the gateway reads it. */
void host_publish_format(Job *job);
/* Host.run_aside. `abandon` deletes the files of the query's present transaction. */
void host_run_aside(Context *context, u64 table_id, void body(Context *context, void *data), void *data,
                    void abandon(Context *context));
/* Host.commit, where no table is replicated. */
bool host_commit_locally(Context *context, Str change);
/* The end of Host.commit: notes the answer, starts a new transaction, and fails if the change was refused. */
bool host_finish_commit(Context *context, const Error *refusal);

/* From listing.c. */
ActorInfos host_list_actors(Context *context);
QueryInfos host_list_queries(Context *context);
MergeInfos host_list_merges(Context *context);
bool host_kill_query(Context *context, Str id, bool wait);

/* claims.c */
void host_claim(Context *context, Claim claim);
Claim host_rival_claim(Context *context, u64 table_id);
Event *host_mutation_news(void);
void host_interrupt_mutation(Context *context, u64 table_id, u64 mutation);
