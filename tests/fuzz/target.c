#include "tests/fuzz/target.h"

#include "runtime/base/memory.h"

/* NULL in a build without libFuzzer. */
__attribute__((weak)) size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t capacity);

const FuzzTarget *const fuzz_targets[] = { &sql_target,  &part_target, &text_formats_target, &binary_formats_target,
                                           &wire_target, NULL };

static size_t held_bytes;
static size_t limit_bytes;

static void account(size_t total_bytes, bool growing)
{
    if (growing && total_bytes > limit_bytes)
        fail(MEMORY_LIMIT_EXCEEDED, "The input would take %zu bytes of memory", total_bytes);
    held_bytes = total_bytes;
}

void target_limit_memory(size_t bytes)
{
    limit_bytes = bytes;
    memory_set_accountant(account);
}

size_t target_memory_bytes(void)
{
    return held_bytes;
}

typedef struct {
    const FuzzTarget *target;
    Arena *arena;
    Str input;
    bool is_accepted;
} Trial;

static void try_input(void *argument)
{
    Trial *trial = argument;
    trial->is_accepted = trial->target->run(trial->arena, str_copy(trial->arena, trial->input));
}

bool target_run(const FuzzTarget *target, Str input)
{
    target_limit_memory(TARGET_MEMORY_LIMIT);
    Trial trial = { target, arena_create(), input };
    Error error;
    if (!guard(try_input, &trial, &error) && error.code == LOGICAL_ERROR)
        panic("%s", error.message);
    arena_destroy(trial.arena);
    return trial.is_accepted;
}

Str mutate_bytes(Arena *arena, Str bytes, size_t longest)
{
    size_t capacity = MAX(bytes.size, longest);
    u8 *copy = arena_alloc(arena, capacity);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return (Str){ (char *)copy, LLVMFuzzerMutate ? LLVMFuzzerMutate(copy, bytes.size, capacity) : bytes.size };
}

Str mutate_binary_bytes(Arena *arena, Str bytes)
{
    if (bytes.size < 16 || random_below(8) == 0)
        return mutate_bytes(arena, bytes, 4 * KIB);
    size_t size = 1 + random_below(16);
    size_t last = bytes.size - size;
    size_t near = random_below(MIN(last, 100) + 1);
    size_t starts[] = { near, last - near, random_below(last + 1), random_below(last + 1) };
    Str old = str_slice(bytes, PICK(starts), size);
    Str new = mutate_bytes(arena, old, size);
    return str_splice(arena, bytes, str_slice(old, 0, new.size), new);
}

Str str_splice(Arena *arena, Str whole, Str old, Str new)
{
    size_t start = old.data - whole.data;
    Buffer out = { arena };
    buffer_add(&out, whole.data, start);
    buffer_add_str(&out, new);
    buffer_add(&out, old.data + old.size, whole.size - start - old.size);
    return buffer_finish(&out);
}
