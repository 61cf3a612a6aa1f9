# A C test is one file, tests/unit/NAME_test.c, listed in the automake.mk of the folder that it tests.
LDADD += $(CMOCKA_LIBS)
LONGEST_TESTS = tests/server/io_fault_test.py tests/sql/run tests/server/changes_test.py tests/server/spill_test.py
SCRIPT_TESTS += tests/drivers/drivers_test.py tests/sql/sharded tests/server/cluster_test.py
# The longest start first, so that no core waits for them at the end.
TESTS = $(LONGEST_TESTS) $(SCRIPT_TESTS) $(check_PROGRAMS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/.autotools/tap-driver.sh
LOG_COMPILER = $(top_srcdir)/tests/watch-sanitizers
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP PYTHONDONTWRITEBYTECODE=1 TZ=UTC STOA='$(abs_builddir)/stoa' \
	STOA_SANITIZERS='$(SANITIZERS)';

.PHONY: check-programs
check-programs: $(check_PROGRAMS)
