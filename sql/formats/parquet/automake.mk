libcore_a_SOURCES += \
	sql/formats/parquet/column_reader.c \
	sql/formats/parquet/column_reader.h \
	sql/formats/parquet/column_writer.c \
	sql/formats/parquet/column_writer.h \
	sql/formats/parquet/convert.c \
	sql/formats/parquet/convert.h \
	sql/formats/parquet/delta.c \
	sql/formats/parquet/delta.h \
	sql/formats/parquet/hybrid.c \
	sql/formats/parquet/hybrid.h \
	sql/formats/parquet/leaf_reader.c \
	sql/formats/parquet/leaf_reader.h \
	sql/formats/parquet/leaf_writer.c \
	sql/formats/parquet/leaf_writer.h \
	sql/formats/parquet/metadata.c \
	sql/formats/parquet/metadata.h \
	sql/formats/parquet/metadata_write.c \
	sql/formats/parquet/page.c \
	sql/formats/parquet/page.h \
	sql/formats/parquet/page_index.c \
	sql/formats/parquet/page_index.h \
	sql/formats/parquet/parquet.c \
	sql/formats/parquet/parquet.h \
	sql/formats/parquet/physical.c \
	sql/formats/parquet/physical.h \
	sql/formats/parquet/range.c \
	sql/formats/parquet/range.h \
	sql/formats/parquet/range.inc \
	sql/formats/parquet/scan.c \
	sql/formats/parquet/scan.h \
	sql/formats/parquet/scan_plan.c \
	sql/formats/parquet/schema.c \
	sql/formats/parquet/schema.h \
	sql/formats/parquet/sink.c \
	sql/formats/parquet/sink.h \
	sql/formats/parquet/thrift.c \
	sql/formats/parquet/thrift.h \
	sql/formats/parquet/values.c \
	sql/formats/parquet/values.h

check_PROGRAMS += tests/unit/parquet_test
tests_unit_parquet_test_SOURCES = tests/unit/parquet_test.c tests/unit/format_rig.c tests/unit/format_rig.h
