/* While a statement runs, SIGINT, SIGTERM and SIGHUP only ask for it to be cancelled, so that it can clear up. */
#pragma once

#include <stdbool.h>

/* They also end a system call that waits. The third in a row ends the process, in case the statement is stuck. */
void interrupts_catch(void);
bool interrupts_have_come(void);
/* Fails with QUERY_WAS_CANCELLED if they have. */
void interrupts_check(void);
/* Ends the process with the signal that came, if any. A shell outlives SIGINT: then this returns true. */
bool interrupts_release(bool is_in_shell);
