#include "runtime/base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const char *own_role = "stoa";
static char message[2048];

void log_set_role(const char *role)
{
    own_role = role;
}

PRINTF(2, 0) static void log_line(const char *level, const char *format, va_list arguments)
{
    vsnprintf(message, sizeof message, format, arguments);
    /* A user's text must not be able to forge a line. */
    for (char *at = message; *at; at++) {
        if ((u8)*at < ' ')
            *at = ' ';
    }
    struct timespec now;
    struct tm civil;
    char stamp[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof stamp, "%F %T", gmtime_r(&now.tv_sec, &civil));
    dprintf(STDERR_FILENO, "%s.%03ld %s[%d] %s: %s\n", stamp, now.tv_nsec / 1000000, own_role, getpid(), level,
            message);
}

void log_info(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line("info", format, arguments);
    va_end(arguments);
}

void log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line("error", format, arguments);
    va_end(arguments);
}

const char *log_last_message(void)
{
    return message;
}
