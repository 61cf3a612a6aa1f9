/* The size of the file system that holds the data. */
#include <sys/statvfs.h>

#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/host.h"

static void bind_space(Context *context, Call *call)
{
    if (call->count && !str_is(call_constant_str(context, call, 0), "default"))
        fail(BAD_ARGUMENTS, "The only disk is named 'default'");
    const char *folder = context->host ? context->host->data_folder : NULL;
    struct statvfs disk;
    if (statvfs(folder ? folder : ".", &disk) != 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot measure the data folder's file system");
    u64 blocks = *(const bool *)call->data ? disk.f_bavail : disk.f_blocks;
    call->replacement = expr_integer(context, type_of(TYPE_UINT64), blocks * disk.f_frsize);
}

// clang-format off
const Function disk_functions[] = {
    { "filesystemCapacity", 0, 1, bind_space, .data = &(const bool){ false },
      .doc = "The bytes of the file system that holds the data.", .example = { "filesystemCapacity() > 0", "1" } },
    { "filesystemAvailable", 0, 1, bind_space, .data = &(const bool){ true }, .aliases = "filesystemUnreserved",
      .doc = "How many of those are free.", .example = { "filesystemAvailable() <= filesystemCapacity()", "1" } },
    { 0 },
};
// clang-format on
