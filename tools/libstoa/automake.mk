lib_LIBRARIES += libstoa.a
include_HEADERS += tools/libstoa/stoa.h
libstoa_a_SOURCES = \
	runtime/ipc/rendezvous.h \
	runtime/ipc/wire.h \
	tools/libstoa/link.c \
	tools/libstoa/link.h \
	tools/libstoa/stoa.c
libstoa_a_CFLAGS = $(AM_CFLAGS) -fPIC

# The server's side.
libcore_a_SOURCES += \
	actors/gateway/conversation.c \
	actors/gateway/conversation.h \
	actors/gateway/nng_endpoint.c \
	actors/port_name.c \
	actors/port_name.h

stoa_SOURCES += \
	tools/client/client.c \
	tools/client/client.h \
	tools/client/line_editor.c \
	tools/client/line_editor.h \
	tools/client/main.c \
	tools/client/shell.c \
	tools/script_options.c \
	tools/script_options.h
stoa_LDADD = libstoa.a $(LDADD)

SCRIPT_TESTS += tests/server/client_test.py
# Not among check_PROGRAMS, which run by themselves: client_test.py starts a server for it.
EXTRA_PROGRAMS += tests/server/library_cases
tests_server_library_cases_SOURCES = tests/server/library_cases.c
tests_server_library_cases_LDADD = libstoa.a $(CMOCKA_LIBS)
check_DATA += tests/server/library_cases
MOSTLYCLEANFILES += tests/server/library_cases
