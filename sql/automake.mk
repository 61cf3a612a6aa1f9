libcore_a_SOURCES += \
	sql/context.c \
	sql/context.h \
	sql/host.h \
	sql/monitor.h \
	sql/notes.c \
	sql/notes.h \
	sql/outside/arguments.c \
	sql/outside/arguments.h \
	sql/outside/collection.c \
	sql/outside/collection.h \
	sql/outside/reach.c \
	sql/outside/reach.h \
	sql/outside/settings.def \
	sql/outside/web/bucket.c \
	sql/outside/web/bucket.h \
	sql/outside/web/exchange.c \
	sql/outside/web/exchange.h \
	sql/outside/web/feed.c \
	sql/outside/web/feed.h \
	sql/outside/web/http.c \
	sql/outside/web/http.h \
	sql/outside/web/object_writer.c \
	sql/outside/web/object_writer.h \
	sql/outside/web/remote_file.c \
	sql/outside/web/remote_file.h \
	sql/outside/web/s3_store.c \
	sql/outside/web/signature.c \
	sql/outside/web/signature.h \
	sql/outside/web/stores.c \
	sql/outside/web/stores.h \
	sql/outside/web/upload.c \
	sql/outside/web/upload.h \
	sql/outside/web/url_store.c \
	sql/outside/web/windows.c \
	sql/outside/web/windows.h \
	sql/outside/web/xml.c \
	sql/outside/web/xml.h \
	sql/settings.def \
	sql/settings.h

check_PROGRAMS += tests/unit/outside_test
tests_unit_outside_test_SOURCES = tests/unit/outside_test.c
SCRIPT_TESTS += tests/server/objects_test.py
