/* What a fuzz target is, and what all of them share. See README.md. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/base/error.h"
#include "runtime/base/list.h"
#include "tests/unit/random_vectors.h"

#define TARGET_MEMORY_LIMIT (64 * MIB)
#define PICK(array) (array)[random_below(COUNT_OF(array))]

typedef LIST(Str) Inputs;

typedef struct {
    const char *name;
    /* Whether the input was accepted. It may also fail, which is to refuse it. A fault ends the process. */
    bool (*run)(Arena *arena, Str input);
    Inputs (*seeds)(Arena *arena);
    /* `other` is a second input to borrow from, or empty. */
    Str (*mutate)(Arena *arena, Str input, Str other);
} FuzzTarget;

extern const FuzzTarget sql_target, part_target, text_formats_target, binary_formats_target, wire_target;
/* Ends with NULL. */
extern const FuzzTarget *const fuzz_targets[];

/* Runs one input within the memory limit, and frees all that it took. */
bool target_run(const FuzzTarget *target, Str input);
/* Refuses growth past this from now on. */
void target_limit_memory(size_t bytes);
size_t target_memory_bytes(void);

/* libFuzzer's own mutations. The result has at most `longest` bytes, or as many as before. */
Str mutate_bytes(Arena *arena, Str bytes, size_t longest);
/* For bytes that are full of offsets: most mutations keep the size, and many stay near an end, where headers are. */
Str mutate_binary_bytes(Arena *arena, Str bytes);
/* `whole`, with `new` in the place of `old`, which is a slice of it. */
Str str_splice(Arena *arena, Str whole, Str old, Str new);
