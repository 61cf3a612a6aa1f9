#include "runtime/base/memory.h"

#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/base/error.h"
#include "runtime/base/fuzzing.h"

#define HUGE_PAGE (2 * MIB)
#define ALIGNMENT 64
/* Scratch arenas are reset for each group or row, and posix_memalign() is slow. So the last block of each size up to
 * 2^SPARE_CLASSES is kept, unless a sanitizer should see it freed. */
#if defined(__SANITIZE_ADDRESS__) || IS_FUZZING
#define SPARE_CLASSES 0
#else
#define SPARE_CLASSES 19
#endif

typedef struct {
    void *memory;
    size_t size;
} Spare;

static MemoryAccountant *the_accountant;
static size_t held_bytes;
static size_t reported_bytes;
static uintptr_t advised_end;
static Spare spares[SPARE_CLASSES + 1];

void memory_setup(void)
{
    /* A first touch is many times slower than a warm one, so everything comes from one heap that does not shrink. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_TOP_PAD, 32 * MIB);
    mallopt(M_ARENA_MAX, 1);
    /* The first megabytes stay in small pages: most processes never need more. */
    advised_end = ROUND_UP((uintptr_t)sbrk(0) + HUGE_PAGE, HUGE_PAGE);
}

void memory_set_accountant(MemoryAccountant *accountant)
{
    the_accountant = accountant;
}

static void account(size_t total)
{
    bool growing = total > reported_bytes;
    if (the_accountant && (growing ? total - reported_bytes : reported_bytes - total) >= MIB) {
        the_accountant(total, growing);
        reported_bytes = total;
    }
    held_bytes = total;
}

static void advise_huge_pages(void)
{
    uintptr_t end = (uintptr_t)sbrk(0);
    if (advised_end && end > advised_end)
        madvise((void *)advised_end, end - advised_end, MADV_HUGEPAGE);
    if (advised_end)
        advised_end = MAX(advised_end, end / HUGE_PAGE * HUGE_PAGE);
}

static Spare *spare_for(size_t size)
{
    int class = 63 - __builtin_clzll(size | 1);
    return class < SPARE_CLASSES ? &spares[class] : NULL;
}

void *memory_take(size_t size)
{
    account(held_bytes + size);
    Spare *spare = spare_for(size);
    void *memory = spare && spare->size == size ? spare->memory : NULL;
    if (memory) {
        *spare = (Spare){ 0 };
        return memory;
    }
    if (posix_memalign(&memory, ALIGNMENT, size)) {
        account(held_bytes - size);
        fail(MEMORY_LIMIT_EXCEEDED, "The system has no memory for %zu more bytes", size);
    }
    if (UNLIKELY((uintptr_t)sbrk(0) >= advised_end + HUGE_PAGE))
        advise_huge_pages();
    return memory;
}

void memory_give_back(void *memory, size_t size)
{
    Spare *spare = spare_for(size);
    free(spare ? spare->memory : memory);
    if (spare)
        *spare = (Spare){ memory, size };
    held_bytes -= size;
    if (held_bytes < reported_bytes)
        account(held_bytes);
}

void memory_trim(void)
{
    for (size_t i = 0; i < COUNT_OF(spares); i++) {
        free(spares[i].memory);
        spares[i] = (Spare){ 0 };
    }
    malloc_trim(0);
    advised_end = MIN(advised_end, ROUND_UP((uintptr_t)sbrk(0), HUGE_PAGE));
}
