#include "runtime/ipc/bulletin.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "runtime/base/error.h"

/* A new value goes beside the present one, so that a writer who is stopped half way holds nobody up. */
struct Bulletin {
    _Atomic u64 edition;
    size_t size;
    char values[];
};

Bulletin *bulletin_create(size_t size)
{
    Bulletin *bulletin =
        mmap(NULL, sizeof(Bulletin) + 2 * size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (bulletin == MAP_FAILED)
        fail_errno(MEMORY_LIMIT_EXCEEDED, "Cannot map shared memory");
    bulletin->size = size;
    return bulletin;
}

void bulletin_post(Bulletin *bulletin, const void *value)
{
    memcpy(bulletin->values + (bulletin->edition + 1) % 2 * bulletin->size, value, bulletin->size);
    bulletin->edition++;
}

bool bulletin_fetch(const Bulletin *bulletin, u64 *seen, void *into)
{
    bool is_new = false;
    for (u64 edition; (edition = bulletin->edition) != *seen; is_new = true) {
        memcpy(into, bulletin->values + edition % 2 * bulletin->size, bulletin->size);
        atomic_thread_fence(memory_order_acquire);
        *seen = edition;
    }
    return is_new;
}
