/* An executor works on one program at a time and owns nothing durable, so it may be killed at any point. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "actors/host.h"
#include "actors/priority.h"

static int usual_priority;

static void volunteer_for_the_oom_killer(void)
{
    int file = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return;
    dprintf(file, "1000");
    close(file);
}

static void work(Actor *self)
{
    /* A summons can arrive after its program has ended, and even after its query has. */
    if (self->job->attempt.program)
        actor_attempt(self, host_work_on_program);
    self->is_spent = !priority_restore(usual_priority);
}

void executor_main(Actor *self)
{
    usual_priority = priority_usual();
    volunteer_for_the_oom_killer();
    actor_serve(self, work);
}
