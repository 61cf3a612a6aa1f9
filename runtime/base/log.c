#include "runtime/base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

static const char *own_role = "stoa";
static char message[2048];

void log_set_role(const char *role)
{
    own_role = role;
}

/* The variable is inherited, so it may be about another stream. */
static bool goes_to_journal(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat status;
    char own[48];
    if (!journal || fstat(STDERR_FILENO, &status) != 0)
        return false;
    snprintf(own, sizeof own, "%lu:%lu", status.st_dev, status.st_ino);
    return strcmp(own, journal) == 0;
}

PRINTF(3, 0) static void log_line(int priority, const char *level, const char *format, va_list arguments)
{
    vsnprintf(message, sizeof message, format, arguments);
    /* A user's text must not be able to forge a line. */
    for (char *at = message; *at; at++) {
        if ((u8)*at < ' ')
            *at = ' ';
    }
    if (goes_to_journal()) {
        dprintf(STDERR_FILENO, "<%d>%s[%d]: %s\n", priority, own_role, getpid(), message);
        return;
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
    log_line(LOG_INFO, "info", format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line(LOG_WARNING, "warning", format, arguments);
    va_end(arguments);
}

void log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line(LOG_ERR, "error", format, arguments);
    va_end(arguments);
}

const char *log_last_message(void)
{
    return message;
}
