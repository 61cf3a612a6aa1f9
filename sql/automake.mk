libcore_a_SOURCES += \
	sql/context.c \
	sql/context.h \
	sql/host.h \
	sql/monitor.h \
	sql/notes.c \
	sql/notes.h \
	sql/outside/settings.def \
	sql/settings.def \
	sql/settings.h
