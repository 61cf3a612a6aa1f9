#include "tools/client/interrupts.h"

#include <signal.h>

#include "runtime/base/error.h"

#define MOST_PATIENT_INTERRUPTS 2

static const int caught[] = { SIGINT, SIGTERM, SIGHUP };
static struct sigaction earlier[COUNT_OF(caught)];
static volatile sig_atomic_t arrived;
static volatile sig_atomic_t arrivals;

static void note(int number)
{
    if (!arrived || arrived == SIGINT)
        arrived = number;
    if (++arrivals > MOST_PATIENT_INTERRUPTS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void interrupts_catch(void)
{
    arrived = arrivals = 0;
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        sigaction(caught[i], NULL, &earlier[i]);
        if (earlier[i].sa_handler != SIG_IGN)
            sigaction(caught[i], &(struct sigaction){ .sa_handler = note }, NULL);
    }
}

bool interrupts_have_come(void)
{
    return arrived;
}

void interrupts_check(void)
{
    if (arrived)
        fail(QUERY_WAS_CANCELLED, "The query was cancelled");
}

bool interrupts_release(bool is_in_shell)
{
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaction(caught[i], &earlier[i], NULL);
    int number = arrived;
    arrived = 0;
    if (number && !(is_in_shell && number == SIGINT))
        raise(number);
    return number;
}
