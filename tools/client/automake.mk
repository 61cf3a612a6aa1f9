stoa_SOURCES += \
	tools/client/completion.c \
	tools/client/completion.h \
	tools/client/external.c \
	tools/client/external.h \
	tools/client/files.c \
	tools/client/files.h \
	tools/client/front.h \
	tools/client/interrupts.c \
	tools/client/interrupts.h \
	tools/client/line_editor.c \
	tools/client/line_editor.h \
	tools/client/options.c \
	tools/client/progress.c \
	tools/client/progress.h \
	tools/client/remote.c \
	tools/client/remote.h \
	tools/client/screen.c \
	tools/client/screen.h \
	tools/client/script.c \
	tools/client/shell.c \
	tools/client/shortcuts.c \
	tools/client/shortcuts.h \
	tools/client/statement.c

SCRIPT_TESTS += tests/server/client_test.py tests/server/local_test.py tests/server/shell_test.py
