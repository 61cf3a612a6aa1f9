bin_PROGRAMS += stoa
stoa_SOURCES = \
	tools/client.c \
	tools/cluster_options.c \
	tools/cluster_options.h \
	tools/disk_options.c \
	tools/disk_options.h \
	tools/commands.h \
	tools/local.c \
	tools/options.c \
	tools/options.h \
	tools/server.c \
	tools/server_options.c \
	tools/server_options.h \
	tools/stoa.c \
	tools/yaml_file.c \
	tools/yaml_file.h

SCRIPT_TESTS += tests/server/command_test.py tests/server/fault_test.py \
	tests/server/dictionaries_test.py tests/server/formats_test.py tests/server/json_test.py \
	tests/server/access_test.py tests/server/tls_test.py \
	tests/server/http_test.py tests/server/http_wire_test.py tests/server/native_test.py \
	tests/server/indexes_test.py tests/server/model_test.py tests/server/optimizer_test.py \
	tests/server/reference_test.py tests/server/tutorial_test.py
SCRIPT_TESTS += tests/server/damage_test.py tests/server/stall_test.py
SCRIPT_TESTS += tests/server/postgres_test.py
SCRIPT_TESTS += tests/server/trained_models_test.py
SCRIPT_TESTS += tests/server/console_test.py tests/server/monitoring_test.py
SCRIPT_TESTS += tests/server/kafka_test.py
SCRIPT_TESTS += tests/server/replication_test.py
SCRIPT_TESTS += tools/torture/run tools/torture/crowd

# The same program with an I/O hook. It prints no TAP, so it is not among the check_PROGRAMS.
EXTRA_PROGRAMS = stoa-hooked
check_DATA = stoa-hooked
MOSTLYCLEANFILES = stoa-hooked
stoa_hooked_SOURCES = $(stoa_SOURCES) tests/server/io_hook.c
stoa_hooked_LDADD = $(stoa_LDADD)
