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
	tests/unit/random_vectors.c

check_PROGRAMS += tests/fuzz/replay_test
tests_fuzz_replay_test_SOURCES = $(fuzz_sources) tests/fuzz/replay_test.c

# Only tools/fuzz builds this, with clang.
EXTRA_PROGRAMS += stoa-fuzz
stoa_fuzz_SOURCES = $(fuzz_sources)
stoa_fuzz_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer

EXTRA_DIST += tests/fuzz/README.md tools/fuzz
