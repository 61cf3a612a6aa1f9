libcore_a_SOURCES += \
	storage/part/cache.c \
	storage/part/column.h \
	storage/part/footer.c \
	storage/part/format.h \
	storage/part/part.h \
	storage/part/reader.c \
	storage/part/reader.h \
	storage/part/remote.h \
	storage/part/writer.c \
	storage/part/writer.h

check_PROGRAMS += tests/unit/part_test
tests_unit_part_test_SOURCES = tests/unit/part_test.c tests/unit/random_vectors.c tests/unit/random_vectors.h
