libcore_a_SOURCES += \
	storage/catalog/applier.h \
	storage/catalog/apply.c \
	storage/catalog/apply.h \
	storage/catalog/apply_contents.c \
	storage/catalog/apply_refresh.c \
	storage/catalog/apply_replica.c \
	storage/catalog/catalog.h \
	storage/catalog/change.c \
	storage/catalog/change.h \
	storage/catalog/folder.c \
	storage/catalog/folder.h \
	storage/catalog/part_cache.c \
	storage/catalog/part_cache.h \
	storage/catalog/reader.c \
	storage/catalog/reader.h \
	storage/catalog/recover.c \
	storage/catalog/reserve.c \
	storage/catalog/reserve.h \
	storage/catalog/store.c \
	storage/catalog/store.h \
	storage/catalog/stub.c \
	storage/catalog/stub.h \
	storage/catalog/sweep.c \
	storage/catalog/sweep.h \
	storage/catalog/vfs.c \
	storage/catalog/vfs.h \
	storage/catalog/writer.c \
	storage/catalog/writer.h

check_PROGRAMS += tests/unit/catalog_test
tests_unit_catalog_test_SOURCES = tests/unit/catalog_test.c
