/* One line a message on standard error, with the time, the process's role and its id. */
#pragma once

#include "runtime/base/base.h"

/* `role` must outlive the process's logging. */
void log_set_role(const char *role);
void log_info(const char *format, ...) PRINTF(1, 2);
void log_error(const char *format, ...) PRINTF(1, 2);
/* The text of the latest line, or "". */
const char *log_last_message(void);
