/* An endpoint's connections, which take turns: each when it is woken, and when it is due. */
#pragma once

#include <sys/queue.h>

#include "actors/gateway/gateway.h"

typedef struct Line Line;

/* The first member of a connection. */
typedef struct Member {
    Line *line;
    TAILQ_ENTRY(Member) all;
    TAILQ_ENTRY(Member) woken;
    bool is_woken;
    u64 due_ns;
} Member;

struct Line {
    TAILQ_HEAD(, Member) members; /* the first has been unused for longest */
    TAILQ_HEAD(, Member) woken;
    void (*take_turn)(Member *member); /* it may wake that member again, or remove it */
    u32 woken_count;
    u64 next_sweep_ns;
};

#define LINE_INITIALIZER(line, take_turn)                                                                              \
    {                                                                                                                  \
        TAILQ_HEAD_INITIALIZER((line).members), TAILQ_HEAD_INITIALIZER((line).woken), take_turn, 0, GATEWAY_NO_TIMEOUT \
    }

/* It starts woken. */
void line_add(Line *line, Member *member, u64 due_ns);
void line_remove(Member *member);
/* Takes a Member, and suits a Watcher. */
void line_wake(void *member);
void line_set_due(Member *member, u64 due_ns);
/* Moves it to the end of `members`. */
void line_note_use(Member *member);
/* An endpoint's advance(): gives each woken member one turn. */
u64 line_advance(Line *line);
