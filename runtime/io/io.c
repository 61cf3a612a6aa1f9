#include "runtime/io/io.h"

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/error.h"
#include "runtime/base/pulse.h"
#include "runtime/io/hook.h"

#define RING_ENTRIES 64
#define LARGEST_TRANSFER GIB
#define SMALLEST_RING_WRITE (256 * KIB)
/* After a read has waited for the disk, this many more go by before reading ahead stops again. */
#define COLD_READS 512

static struct io_uring ring;
static enum { RING_ABSENT, RING_READY, RING_REFUSED } ring_state;
static u32 cold_reads_left;

static void drop_ring(void)
{
    if (ring_state == RING_READY)
        io_uring_queue_exit(&ring);
    ring_state = RING_ABSENT;
}

static bool have_ring(void)
{
    static bool watching_forks;
    if (LIKELY(ring_state != RING_ABSENT))
        return ring_state == RING_READY;
    if (!watching_forks)
        watching_forks = pthread_atfork(NULL, NULL, drop_ring) == 0;
    ring_state = watching_forks && io_uring_queue_init(RING_ENTRIES, &ring, 0) == 0 ? RING_READY : RING_REFUSED;
    /* Plain reads and writes came to io_uring in the same kernel as this feature. */
    if (ring_state == RING_READY && !(ring.features & IORING_FEAT_RW_CUR_POS))
        io_use_plain_calls(true);
    return ring_state == RING_READY;
}

void io_use_plain_calls(bool plain)
{
    drop_ring();
    ring_state = plain ? RING_REFUSED : RING_ABSENT;
}

static void expect_progress(int result)
{
    if (result < 0 && result != -EINTR && result != -EAGAIN && result != -EBUSY)
        panic("io_uring stopped working: %s", strerror(-result));
}

/* Reaps every request before it returns, so that no buffer is in the kernel's hands when a caller fails. */
static void run_on_ring(IoAction operation, int descriptor, const IoRead *requests, u32 count, i64 *results)
{
    for (u32 i = 0; i < count; i++) {
        struct io_uring_sqe *entry = io_uring_get_sqe(&ring);
        u32 size = MIN(requests[i].size, LARGEST_TRANSFER);
        if (operation == IO_READ)
            io_uring_prep_read(entry, descriptor, requests[i].into, size, requests[i].offset);
        else
            io_uring_prep_write(entry, descriptor, requests[i].into, size, requests[i].offset);
        io_uring_sqe_set_data64(entry, i);
    }
    /* Cached data is copied during the submission; whatever is left waits for the disk. */
    expect_progress(io_uring_submit(&ring));
    if (operation == IO_READ && io_uring_cq_ready(&ring) < count)
        cold_reads_left = COLD_READS;
    while (io_uring_cq_ready(&ring) < count)
        expect_progress(io_uring_submit_and_wait(&ring, count));
    struct io_uring_cqe *completions[RING_ENTRIES];
    io_uring_peek_batch_cqe(&ring, completions, count);
    for (u32 i = 0; i < count; i++)
        results[io_uring_cqe_get_data64(completions[i])] = completions[i]->res;
    io_uring_cq_advance(&ring, count);
}

static i64 run_plainly(IoAction operation, int descriptor, const IoRead *request)
{
    if (operation == IO_SYNC)
        return fsync(descriptor);
    if (operation == IO_WRITE)
        return pwrite(descriptor, request->into, request->size, request->offset);
    i64 cached = preadv2(descriptor, &(struct iovec){ request->into, request->size }, 1, request->offset, RWF_NOWAIT);
    if (cached > 0)
        return cached;
    if (cached < 0 && errno == EAGAIN)
        cold_reads_left = COLD_READS;
    return pread(descriptor, request->into, request->size, request->offset);
}

/* Returns the error number of the hook's fault, or 0. */
static int consult_hook(IoAction operation, IoFile file, const IoRead *requests, u32 count)
{
    for (const IoRead *request = requests; request < requests + count; request++) {
        Str written = { request->into, operation == IO_WRITE ? request->size : 0 };
        IoFault fault = io_ask_hook((IoStep){ operation, file.path, request->offset, written });
        if (fault.bytes_done)
            run_plainly(IO_WRITE, file.descriptor, &(IoRead){ request->into, fault.bytes_done, request->offset });
        if (fault.error_number)
            return fault.error_number;
    }
    return 0;
}

/* The ring hands a sync or a buffered write to a kernel thread, and the two wake-ups outlast a small one. */
static bool suits_ring(IoAction operation, const IoRead *first)
{
    return operation == IO_READ || first->size >= SMALLEST_RING_WRITE;
}

/* Each result is a count of bytes or a negated errno. */
static void run(IoAction operation, IoFile file, const IoRead *requests, u32 count, i64 *results)
{
    int fault = consult_hook(operation, file, requests, count);
    pulse_rest();
    if (fault) {
        for (u32 i = 0; i < count; i++)
            results[i] = -fault;
    } else if (suits_ring(operation, requests) && have_ring()) {
        run_on_ring(operation, file.descriptor, requests, count, results);
    } else {
        for (u32 i = 0; i < count; i++) {
            i64 result = run_plainly(operation, file.descriptor, &requests[i]);
            results[i] = result < 0 ? -errno : result;
        }
    }
    pulse_resume();
}

/* Carries on a read or write whose first attempt gave `result`. */
static void complete(IoAction operation, IoFile file, IoRead request, i64 result)
{
    while (result != (i64)request.size) {
        errno = result < 0 ? -result : EIO;
        if (result > 0)
            request = (IoRead){ (u8 *)request.into + result, request.size - result, request.offset + result };
        else if (errno != EINTR && operation == IO_WRITE)
            fail_errno(CANNOT_WRITE_TO_FILE_DESCRIPTOR, "Cannot write to %s", file.path);
        else if (result == 0)
            fail(CANNOT_READ_ALL_DATA, "%s ends before byte %llu", file.path, (unsigned long long)request.offset);
        else if (errno != EINTR)
            fail_errno(CANNOT_READ_FROM_FILE_DESCRIPTOR, "Cannot read from %s", file.path);
        run(operation, file, &request, 1, &result);
    }
}

static void transfer(IoAction operation, IoFile file, const IoRead *requests, u32 count)
{
    for (u32 start = 0; start < count; start += RING_ENTRIES) {
        u32 batch = MIN(RING_ENTRIES, count - start);
        i64 results[RING_ENTRIES];
        run(operation, file, requests + start, batch, results);
        for (u32 i = 0; i < batch; i++)
            complete(operation, file, requests[start + i], results[i]);
    }
}

void io_read_batch(IoFile file, const IoRead *reads, u32 count)
{
    cold_reads_left -= cold_reads_left > 0;
    transfer(IO_READ, file, reads, count);
}

void io_read(IoFile file, void *into, size_t size, u64 offset)
{
    io_read_batch(file, &(IoRead){ into, size, offset }, 1);
}

/* A kernel worker may do the write. It copies straight from `from` while this process sleeps, on the core that the
 * process left, so writers that pass large pieces lose nothing and do not hold each other up. */
void io_write(IoFile file, const void *from, size_t size, u64 offset)
{
    transfer(IO_WRITE, file, &(IoRead){ (void *)from, size, offset }, 1);
}

void io_read_ahead(IoFile file, u64 offset, u64 size)
{
    if (cold_reads_left && size)
        posix_fadvise(file.descriptor, offset, size, POSIX_FADV_WILLNEED);
}

/* Without a WAIT flag this consumes no write error, so the later sync still reports it. */
void io_write_behind(IoFile file, u64 offset, u64 size)
{
    sync_file_range(file.descriptor, offset, size, SYNC_FILE_RANGE_WRITE);
}

void io_forget(IoFile file, u64 offset, u64 size)
{
    posix_fadvise(file.descriptor, offset, size, POSIX_FADV_DONTNEED);
}

static IoFile open_file(const char *path, int flags)
{
    int descriptor =
        io_hook_allows(flags & O_CREAT ? IO_CREATE : IO_OPEN, path) ? open(path, flags | O_CLOEXEC, 0640) : -1;
    if (descriptor < 0)
        fail_errno(errno == ENOENT ? FILE_DOESNT_EXIST : CANNOT_OPEN_FILE, "Cannot open %s", path);
    return (IoFile){ descriptor, path };
}

static IoFile open_in_arena(Arena *arena, const char *path, int flags)
{
    IoFile file = open_file(path, flags);
    arena_defer_close(arena, file.descriptor);
    return file;
}

IoFile io_open(Arena *arena, const char *path)
{
    return open_in_arena(arena, path, O_RDONLY);
}

IoFile io_create(Arena *arena, const char *path)
{
    return open_in_arena(arena, path, O_RDWR | O_CREAT | O_EXCL);
}

u64 io_size(IoFile file)
{
    struct stat status;
    if (fstat(file.descriptor, &status))
        fail_errno(CANNOT_READ_FROM_FILE_DESCRIPTOR, "Cannot read the size of %s", file.path);
    return status.st_size;
}

void io_sync(IoFile file)
{
    i64 result;
    run(IO_SYNC, file, &(IoRead){ 0 }, 1, &result);
    if (result < 0)
        panic("cannot sync %s: %s", file.path, strerror(-result));
}

void io_sync_folder(const char *path)
{
    IoFile folder = open_file(path, O_RDONLY | O_DIRECTORY);
    io_sync(folder);
    close(folder.descriptor);
}
