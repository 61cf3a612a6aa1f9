fuzz_sources = \
	tests/fuzz/format_targets.c \
	tests/fuzz/libfuzzer.c \
	tests/fuzz/part_target.c \
	tests/fuzz/sandbox.c \
	tests/fuzz/sandbox.h \
	tests/fuzz/sql_mutator.c \
	tests/fuzz/sql_mutator.h \
	tests/fuzz/sql_target.c \
	tests/fuzz/target.c \
	tests/fuzz/target.h \
	tests/fuzz/wire_seeds.c \
	tests/fuzz/wire_seeds.h \
	tests/fuzz/wire_target.c \
	tests/unit/random_vectors.c
fuzz_link_flags = $(AM_LDFLAGS) -Wl,--wrap=gateway_is_short_of_memory,--wrap=verifier_check

check_PROGRAMS += tests/fuzz/replay_test
tests_fuzz_replay_test_SOURCES = $(fuzz_sources) tests/fuzz/replay_test.c
tests_fuzz_replay_test_LDFLAGS = $(fuzz_link_flags)

# Only tools/fuzz builds this, with clang.
EXTRA_PROGRAMS += stoa-fuzz
stoa_fuzz_SOURCES = $(fuzz_sources)
stoa_fuzz_LDFLAGS = $(fuzz_link_flags) -fsanitize=fuzzer
