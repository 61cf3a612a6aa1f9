libcore_a_SOURCES += \
	sql/access/access.c \
	sql/access/access.h \
	sql/access/directory.c \
	sql/access/directory.h \
	sql/access/grants.c \
	sql/access/grants.h \
	sql/access/hosts.c \
	sql/access/hosts.h \
	sql/access/password.c \
	sql/access/password.h \
	sql/access/print.c \
	sql/access/print.h \
	sql/access/privileges.c \
	sql/access/privileges.def \
	sql/access/privileges.h \
	sql/access/rights.c \
	sql/access/rights.h \
	sql/access/server_settings.c \
	sql/access/server_settings.h

check_PROGRAMS += tests/unit/grants_test
tests_unit_grants_test_SOURCES = tests/unit/grants_test.c
