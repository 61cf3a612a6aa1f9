libcore_a_SOURCES += \
	storage/encoding/bitpack.c \
	storage/encoding/bitpack.h \
	storage/encoding/body.c \
	storage/encoding/body.h \
	storage/encoding/bounds.c \
	storage/encoding/bounds.h \
	storage/encoding/bounds.inc \
	storage/encoding/checksum.h \
	storage/encoding/codec.c \
	storage/encoding/codec.h \
	storage/encoding/decimals.c \
	storage/encoding/decimals.h \
	storage/encoding/distinct.c \
	storage/encoding/distinct.h \
	storage/encoding/documents.c \
	storage/encoding/dynamics.c \
	storage/encoding/marks.c \
	storage/encoding/marks.h \
	storage/encoding/nested.c \
	storage/encoding/nested.h \
	storage/encoding/numbers.h \
	storage/encoding/numbers_decode.c \
	storage/encoding/numbers_encode.c \
	storage/encoding/open_types.h \
	storage/encoding/rows.h \
	storage/encoding/segment.h \
	storage/encoding/segment_decode.c \
	storage/encoding/segment_encode.c \
	storage/encoding/symbols.c \
	storage/encoding/symbols.h \
	storage/encoding/symbols_match.c \
	storage/encoding/text.c \
	storage/encoding/text.h

check_PROGRAMS += tests/unit/segment_test
tests_unit_segment_test_SOURCES = tests/unit/segment_test.c tests/unit/random_vectors.c tests/unit/random_vectors.h
