/* Keeps the fuzz targets working in builds without libFuzzer: each must get through many of its own seeds. */
#include <setjmp.h>
#include <stdarg.h>

#include "tests/fuzz/target.h"

#include <cmocka.h>

#define MOST_REPLAYED 100

static void its_seeds_are_accepted(void **state)
{
    const FuzzTarget *target = *state;
    Arena *arena = arena_create();
    Inputs seeds = target->seeds(arena);
    u32 replayed = MIN(seeds.count, MOST_REPLAYED);
    u32 accepted = 0;
    for (u32 i = 0; i < replayed; i++) {
        Str seed = seeds.items[(u64)i * seeds.count / replayed];
        accepted += target_run(target, seed);
        target_run(target, str_slice(seed, 0, seed.size / 2));
        assert_non_null(target->mutate(arena, seed, seeds.items[i]).data);
    }
    /* Some examples need a dictionary, and not every format can infer a structure or be compressed whole. */
    assert_in_range(accepted, MAX(1, replayed / 3), replayed);
    arena_destroy(arena);
}

int main(void)
{
    struct CMUnitTest tests[16];
    size_t count = 0;
    for (; fuzz_targets[count]; count++) {
        tests[count] = (struct CMUnitTest){ fuzz_targets[count]->name, its_seeds_are_accepted,
                                            .initial_state = (void *)fuzz_targets[count] };
    }
    return _cmocka_run_group_tests("fuzz targets", tests, count, NULL, NULL);
}
