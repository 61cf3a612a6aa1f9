bin_PROGRAMS += stoa
stoa_SOURCES = \
	tools/commands.h \
	tools/local.c \
	tools/options.c \
	tools/options.h \
	tools/server.c \
	tools/stoa.c

SCRIPT_TESTS += tests/server/changes_test.py tests/server/command_test.py tests/server/fault_test.py \
	tests/server/http_test.py tests/server/indexes_test.py tests/server/model_test.py tests/server/optimizer_test.py \
	tests/server/reference_test.py tests/server/tutorial_test.py
SCRIPT_TESTS += tests/server/stall_test.py
EXTRA_DIST += tests/server
