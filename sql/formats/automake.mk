libcore_a_SOURCES += \
	sql/formats/binary/settings.def \
	sql/formats/compression.c \
	sql/formats/compression.h \
	sql/formats/compression_kind.h \
	sql/formats/compressor.c \
	sql/formats/decompressor.c \
	sql/formats/file.c \
	sql/formats/file.h \
	sql/formats/file_settings.def \
	sql/formats/form.c \
	sql/formats/form.h \
	sql/formats/format.c \
	sql/formats/format.h \
	sql/formats/frames.c \
	sql/formats/frames.h \
	sql/formats/output.c \
	sql/formats/output.h \
	sql/formats/paths.c \
	sql/formats/paths.h \
	sql/formats/read/bracketed.c \
	sql/formats/read/delimited.c \
	sql/formats/read/expression.c \
	sql/formats/read/expression.h \
	sql/formats/read/guess.c \
	sql/formats/read/guess.h \
	sql/formats/read/infer.c \
	sql/formats/read/loader.c \
	sql/formats/read/loader.h \
	sql/formats/read/pieces.c \
	sql/formats/read/pieces.h \
	sql/formats/read/shape.c \
	sql/formats/read/shape.h \
	sql/formats/read/source.c \
	sql/formats/read/syntax.h \
	sql/formats/read/tile.c \
	sql/formats/settings.def \
	sql/formats/text_format.h \
	sql/formats/value/bytes.h \
	sql/formats/value/clock_text.c \
	sql/formats/value/clock_text.h \
	sql/formats/value/digits.h \
	sql/formats/value/float_text.cc \
	sql/formats/value/float_text.h \
	sql/formats/value/identifiers.c \
	sql/formats/value/identifiers.h \
	sql/formats/value/number.h \
	sql/formats/value/number_read.c \
	sql/formats/value/number_runs.inc \
	sql/formats/value/number_write.c \
	sql/formats/value/quoting.c \
	sql/formats/value/quoting.h \
	sql/formats/value/read.c \
	sql/formats/value/time_text.c \
	sql/formats/value/time_text.h \
	sql/formats/value/write.c \
	sql/formats/value/write_integer.inc \
	sql/formats/value/writer.h \
	sql/formats/value_text.h \
	sql/formats/write/layouts.c \
	sql/formats/write/layouts.h \
	sql/formats/write/pretty.c \
	sql/formats/write/rows.c \
	sql/formats/write/single_row.h \
	sql/formats/write/utf8.c \
	sql/formats/write/utf8.h

check_PROGRAMS += tests/unit/value_text_test
tests_unit_value_text_test_SOURCES = tests/unit/value_text_test.c

check_PROGRAMS += tests/unit/text_rows_test
tests_unit_text_rows_test_SOURCES = tests/unit/text_rows_test.c
