libcore_a_SOURCES += \
	runtime/ipc/bulletin.c \
	runtime/ipc/bulletin.h \
	runtime/ipc/channel.c \
	runtime/ipc/channel.h \
	runtime/ipc/doorbell.c \
	runtime/ipc/doorbell.h \
	runtime/ipc/region.c \
	runtime/ipc/region.h \
	runtime/ipc/ring.c \
	runtime/ipc/ring.h \
	runtime/ipc/stream.c \
	runtime/ipc/stream.h \
	runtime/ipc/zookeeper.c \
	runtime/ipc/zookeeper.h

check_PROGRAMS += tests/unit/ring_test tests/unit/region_test
tests_unit_ring_test_SOURCES = tests/unit/ring_test.c
tests_unit_region_test_SOURCES = tests/unit/region_test.c
