#include "sql/engines/tiers/block_cache.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/base/clock.h"
#include "storage/encoding/checksum.h"

/* A block may lie in any of this many slots, and takes the one that was used longest ago. */
#define WAYS 8

/* The low half of `state` is the id of the process that is filling it, or 0. The high half counts the fillings, so a
 * reader that finds the same state before and after has read one block. */
typedef struct {
    _Atomic u64 state;
    _Atomic u64 key[2];
    _Atomic u64 used_ns;
} Slot;

static Slot *slots;
static u64 slot_count;
static int cache_file;

void block_cache_create(int file, u64 bytes)
{
    if (bytes < CACHE_BLOCK_BYTES)
        return;
    slots =
        mmap(NULL, bytes / CACHE_BLOCK_BYTES * sizeof(Slot), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (slots == MAP_FAILED)
        fail_errno(MEMORY_LIMIT_EXCEEDED, "Cannot map shared memory");
    slot_count = bytes / CACHE_BLOCK_BYTES;
    cache_file = file;
}

bool block_cache_exists(void)
{
    return slot_count;
}

static Slot *slot_at(XXH128_hash_t key, u32 way)
{
    return &slots[(key.low64 % slot_count + way) % slot_count];
}

static bool has_key(const Slot *slot, XXH128_hash_t key)
{
    return slot->key[0] == key.low64 && slot->key[1] == key.high64;
}

static off_t offset_of(const Slot *slot)
{
    return (off_t)((slot - slots) * CACHE_BLOCK_BYTES);
}

bool block_cache_read(Str object, u64 block, void *into, size_t size, size_t offset)
{
    XXH128_hash_t key = XXH3_128bits_withSeed(object.data, object.size, block);
    for (u32 way = 0; slot_count && way < WAYS; way++) {
        Slot *slot = slot_at(key, way);
        u64 state = slot->state;
        if ((u32)state || !has_key(slot, key))
            continue;
        slot->used_ns = clock_now_ns();
        bool has_read = !size || pread(cache_file, into, size, offset_of(slot) + (off_t)offset) == (ssize_t)size;
        atomic_thread_fence(memory_order_acquire);
        return has_read && slot->state == state;
    }
    return false;
}

static bool is_being_filled(u64 state)
{
    return (u32)state && (kill((pid_t)(u32)state, 0) == 0 || errno != ESRCH);
}

void block_cache_add(Str object, u64 block, Str bytes)
{
    XXH128_hash_t key = XXH3_128bits_withSeed(object.data, object.size, block);
    Slot *oldest = NULL;
    u64 state = 0;
    for (u32 way = 0; slot_count && way < WAYS; way++) {
        Slot *slot = slot_at(key, way);
        u64 seen = slot->state;
        if (!(u32)seen && has_key(slot, key))
            return;
        if ((!oldest || slot->used_ns < oldest->used_ns) && !is_being_filled(seen)) {
            oldest = slot;
            state = seen;
        }
    }
    u64 next = ((state >> 32) + 1) << 32;
    if (!oldest || !atomic_compare_exchange_strong(&oldest->state, &state, next | (u32)getpid()))
        return;
    bool is_kept = pwrite(cache_file, bytes.data, bytes.size, offset_of(oldest)) == (ssize_t)bytes.size;
    oldest->key[0] = is_kept ? key.low64 : 0;
    oldest->key[1] = is_kept ? key.high64 : 0;
    oldest->used_ns = clock_now_ns();
    oldest->state = next;
}
