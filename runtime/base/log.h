/* One line a message on standard error, with the time, the process's role and its id.
 * If that goes to systemd's journal, a line starts with its priority in place of the time. */
#pragma once

#include "runtime/base/base.h"

/* `role` must outlive the process's logging. */
void log_set_role(const char *role);
void log_info(const char *format, ...) PRINTF(1, 2);
void log_warning(const char *format, ...) PRINTF(1, 2);
void log_error(const char *format, ...) PRINTF(1, 2);
/* The text of the latest line, or "". */
const char *log_last_message(void);
