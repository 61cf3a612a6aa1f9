#include "actors/local/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "runtime/base/error.h"

#define MOMENT_MS 20

ssize_t stream_read(int descriptor, const char *name, void *into, size_t capacity)
{
    if (poll(&(struct pollfd){ descriptor, POLLIN }, 1, MOMENT_MS) <= 0)
        return -1;
    ssize_t size = read(descriptor, into, capacity);
    if (size < 0 && errno != EINTR && errno != EAGAIN)
        fail_errno(CANNOT_READ_FROM_FILE_DESCRIPTOR, "Cannot read %s", name);
    return size;
}

void stream_write(int descriptor, const char *name, Str *bytes)
{
    ssize_t size = write(descriptor, bytes->data, bytes->size);
    if (size >= 0)
        *bytes = str_slice(*bytes, size, bytes->size - size);
    else if (errno == EAGAIN)
        poll(&(struct pollfd){ descriptor, POLLOUT }, 1, MOMENT_MS);
    else if (errno == EPIPE)
        fail(QUERY_WAS_CANCELLED, "The reader of %s has gone", name);
    else if (errno != EINTR)
        fail_errno(CANNOT_WRITE_TO_FILE_DESCRIPTOR, "Cannot write to %s", name);
}

void stream_widen(int descriptor)
{
    fcntl(descriptor, F_SETPIPE_SZ, (int)MIB);
}
