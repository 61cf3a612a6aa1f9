#include "tools/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "runtime/base/clock.h"

bool options_next(Options *options)
{
    const char *argument = *options->rest;
    if (!argument)
        return false;
    options->rest++;
    const char *equals = strchr(argument, '=');
    options->name = equals ? (Str){ argument, equals - argument } : str_of(argument);
    options->attached_value = equals ? equals + 1 : NULL;
    if (argument[0] != '-')
        fail(BAD_ARGUMENTS, "Expected an option, not '%s'", argument);
    return true;
}

bool option_is(const Options *options, const char *name)
{
    return str_is(options->name, name);
}

bool option_is_any(const Options *options, const char *names)
{
    for (Str rest = str_of(names); rest.size;) {
        if (str_equal(options->name, str_take_until(&rest, ' ')))
            return true;
    }
    return false;
}

const char *option_text(Options *options)
{
    if (options->attached_value)
        return options->attached_value;
    if (!*options->rest)
        fail(BAD_ARGUMENTS, "%.*s needs a value", STR_ARG(options->name));
    return *options->rest++;
}

/* Leaves `*end` at `text` unless that starts with a number. */
static u64 leading_number(const char *text, char **end)
{
    errno = 0;
    u64 number = strtoull(text, end, 10);
    if (errno || !isdigit((u8)text[0]))
        *end = (char *)text;
    return number;
}

u16 option_port(Options *options)
{
    const char *text = option_text(options);
    char *end;
    u64 port = leading_number(text, &end);
    if (end == text || *end || port > UINT16_MAX)
        fail(BAD_ARGUMENTS, "%.*s takes a port from 0 to 65535, not '%s'", STR_ARG(options->name), text);
    return port;
}

u64 option_size(Options *options)
{
    static const char units[] = "KMGT";
    const char *text = option_text(options);
    char *end;
    u64 number = leading_number(text, &end);
    const char *unit = *end ? strchr(units, toupper((u8)*end)) : NULL;
    u32 shift = unit ? 10 * (unit - units + 1) : 0;
    const char *rest = end + (unit != NULL);
    bool ends_well = !*rest || strcmp(rest, "B") == 0 || (unit && strcmp(rest, "iB") == 0);
    if (end == text || !ends_well || !number || number > UINT64_MAX >> shift)
        fail(BAD_ARGUMENTS, "%.*s takes a size such as 512M or 4G, not '%s'", STR_ARG(options->name), text);
    return number << shift;
}

u64 option_duration_ns(Options *options)
{
    const char *text = option_text(options);
    char *end;
    f64 seconds = strtod(text, &end);
    if (!isdigit((u8)*text) || *end || seconds > 24 * 3600)
        fail(BAD_ARGUMENTS, "%.*s takes seconds, such as 5 or 0.5, not '%s'", STR_ARG(options->name), text);
    return (u64)(seconds * NS_PER_SECOND);
}

void option_refuse(const Options *options)
{
    fail(BAD_ARGUMENTS, "There is no option %.*s; see stoa --help", STR_ARG(options->name));
}
