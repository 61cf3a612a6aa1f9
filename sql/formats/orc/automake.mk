libcore_a_SOURCES += \
	sql/formats/orc/column_reader.c \
	sql/formats/orc/column_reader.h \
	sql/formats/orc/leaves.c \
	sql/formats/orc/leaves.h \
	sql/formats/orc/metadata.c \
	sql/formats/orc/metadata.h \
	sql/formats/orc/metadata_write.c \
	sql/formats/orc/orc.c \
	sql/formats/orc/orc.h \
	sql/formats/orc/protobuf.c \
	sql/formats/orc/protobuf.h \
	sql/formats/orc/runs.h \
	sql/formats/orc/runs_read.c \
	sql/formats/orc/runs_write.c \
	sql/formats/orc/scan.c \
	sql/formats/orc/scan.h \
	sql/formats/orc/scan_plan.c \
	sql/formats/orc/schema.h \
	sql/formats/orc/schema_read.c \
	sql/formats/orc/schema_write.c \
	sql/formats/orc/sink.c \
	sql/formats/orc/sink.h \
	sql/formats/orc/stream.c \
	sql/formats/orc/stream.h \
	sql/formats/orc/stripe_writer.c \
	sql/formats/orc/stripe_writer.h

check_PROGRAMS += tests/unit/orc_test
tests_unit_orc_test_SOURCES = tests/unit/orc_test.c tests/unit/format_rig.c tests/unit/format_rig.h
