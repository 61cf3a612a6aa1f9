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
	sql/settings.def \
	sql/settings.h
