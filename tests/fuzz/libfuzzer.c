/* The entry points that libFuzzer calls.
 *
 *     stoa-fuzz --list
 *     stoa-fuzz --target=NAME --seeds=FOLDER
 *     stoa-fuzz --target=NAME [libFuzzer's options, folders and files] */
#include <sanitizer/lsan_interface.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

#include "tests/fuzz/sandbox.h"
#include "tests/fuzz/target.h"

/* Ticks count CPU time, so that a busy machine makes no input slow. */
#define TICK_US 25000
#define SLOW_TICKS 400
#define RUNS_PER_LEAK_CHECK 50000

#pragma weak __lsan_do_recoverable_leak_check
#pragma weak __sanitizer_print_stack_trace

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const u8 *data, size_t size, const u8 *other, size_t other_size, u8 *out,
                                 size_t capacity, unsigned seed);

static const FuzzTarget *target;
static volatile sig_atomic_t ticks;

static void tick(int signal)
{
    sandbox_interrupt();
    if (++ticks < SLOW_TICKS)
        return;
    __sanitizer_print_stack_trace();
    panic("the input is slow: it went on for %d s after it was cancelled", SLOW_TICKS * TICK_US / 1000000);
}

static void set_timer(long interval_us)
{
    ticks = 0;
    setitimer(ITIMER_PROF, &(struct itimerval){ { 0, interval_us }, { 0, interval_us } }, NULL);
}

static const char *option_value(char **arguments, const char *prefix)
{
    for (; *arguments; arguments++) {
        if (str_starts_with(str_of(*arguments), str_of(prefix)))
            return *arguments + strlen(prefix);
    }
    return NULL;
}

static void write_seeds(const char *folder)
{
    Arena *arena = arena_create();
    Inputs seeds = target->seeds(arena);
    for (u32 i = 0; i < seeds.count; i++) {
        FILE *file = fopen(str_format(arena, "%s/%s-%u", folder, target->name, i).data, "we");
        ENSURE(file && fwrite(seeds.items[i].data, 1, seeds.items[i].size, file) == seeds.items[i].size);
        ENSURE(fclose(file) == 0);
    }
    arena_destroy(arena);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    const char *name = option_value(*arguments, "--target=");
    bool lists = option_value(*arguments, "--list");
    for (const FuzzTarget *const *each = fuzz_targets; *each; each++) {
        if (lists)
            puts((*each)->name);
        else if (name && strcmp(name, (*each)->name) == 0)
            target = *each;
    }
    if (lists)
        exit(EXIT_SUCCESS);
    if (!target) {
        fputs("Name a target with --target=NAME. --list shows them.\n", stderr);
        exit(EXIT_FAILURE);
    }
    const char *folder = option_value(*arguments, "--seeds=");
    if (folder) {
        write_seeds(folder);
        exit(EXIT_SUCCESS);
    }
    sigaction(SIGPROF, &(struct sigaction){ .sa_handler = tick, .sa_flags = SA_RESTART }, NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    set_timer(TICK_US);
    target_run(target, (Str){ (const char *)data, size });
    set_timer(0);
    /* libFuzzer's own check takes every cache for a suspect, and runs far too often. */
    static u32 runs;
    if (++runs % RUNS_PER_LEAK_CHECK == 0 && __lsan_do_recoverable_leak_check())
        panic("one of the last %d inputs leaked", RUNS_PER_LEAK_CHECK);
    return 0;
}

size_t LLVMFuzzerCustomCrossOver(const u8 *data, size_t size, const u8 *other, size_t other_size, u8 *out,
                                 size_t capacity, unsigned seed)
{
    Arena *arena = arena_create();
    random_seed(seed);
    Str input = str_copy(arena, (Str){ (const char *)data, size });
    Str mutant = target->mutate(arena, input, str_copy(arena, (Str){ (const char *)other, other_size }));
    mutant = mutant.size && mutant.size <= capacity ? mutant : str_slice(input, 0, MIN(input.size, capacity));
    memcpy(out, mutant.data, mutant.size);
    arena_destroy(arena);
    return mutant.size;
}

size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t capacity, unsigned seed)
{
    return LLVMFuzzerCustomCrossOver(data, size, NULL, 0, data, capacity, seed);
}
