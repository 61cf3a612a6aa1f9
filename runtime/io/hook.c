#include "runtime/io/hook.h"

#include <errno.h>

#include "runtime/io/io.h"

static IoHook *the_hook;
static u64 operations_until_fault;
static int fault_error_number;

void io_set_hook(IoHook *hook)
{
    the_hook = hook;
}

IoFault io_ask_hook(IoStep step)
{
    IoFault fault = UNLIKELY(the_hook) ? the_hook(&step) : (IoFault){ 0 };
    if (fault.error_number)
        errno = fault.error_number;
    return fault;
}

bool io_hook_allows(IoAction action, const char *path)
{
    return !io_ask_hook((IoStep){ action, path }).error_number;
}

static IoFault count_down(const IoStep *step)
{
    return (IoFault){ --operations_until_fault == 0 ? fault_error_number : 0 };
}

void io_inject_fault(u64 nth, int error_number)
{
    operations_until_fault = nth;
    fault_error_number = error_number;
    io_set_hook(nth ? count_down : NULL);
}
