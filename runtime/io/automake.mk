libcore_a_SOURCES += \
	runtime/io/hook.c \
	runtime/io/hook.h \
	runtime/io/io.c \
	runtime/io/io.h
