libcore_a_SOURCES += \
	runtime/base/arena.c \
	runtime/base/arena.h \
	runtime/base/base.h \
	runtime/base/buffer.c \
	runtime/base/buffer.h \
	runtime/base/city_hash.c \
	runtime/base/city_hash.h \
	runtime/base/clock.h \
	runtime/base/cursor.h \
	runtime/base/error.c \
	runtime/base/error.h \
	runtime/base/error_codes.def \
	runtime/base/event.c \
	runtime/base/event.h \
	runtime/base/hash.c \
	runtime/base/hash.h \
	runtime/base/list.h \
	runtime/base/log.c \
	runtime/base/log.h \
	runtime/base/memory.c \
	runtime/base/memory.h \
	runtime/base/pulse.c \
	runtime/base/pulse.h \
	runtime/base/str.c \
	runtime/base/str.h \
	runtime/base/suggest.c \
	runtime/base/suggest.h
