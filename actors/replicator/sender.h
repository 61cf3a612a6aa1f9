/* Answers other replicas' questions for pieces. It needs no ZooKeeper, and keeps nothing between one and the next. */
#pragma once

#include "actors/server.h"

/* For the supervisor, before it forks. */
void sender_configure(const ServerOptions *configured);

/* Listens, unless it does already. */
void sender_start(Arena *process);
/* Where others reach it, once it has started. */
Str sender_address(void);
/* Readable while a question waits; -1 until it has started. */
int sender_descriptor(void);
/* Answers a few. */
void sender_work(Arena *scratch, const char *data_folder);
