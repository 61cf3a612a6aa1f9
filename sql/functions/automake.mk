libcore_a_SOURCES += \
	runtime/base/version.h \
	runtime/column/wide.c \
	runtime/column/wide.h \
	sql/functions/arguments.c \
	sql/functions/arguments.h \
	sql/functions/arithmetic.c \
	sql/functions/arithmetic.inc \
	sql/functions/cast.c \
	sql/functions/cast.h \
	sql/functions/common_type.c \
	sql/functions/comparison.c \
	sql/functions/comparison.inc \
	sql/functions/conditional.c \
	sql/functions/conversion.c \
	sql/functions/conversion.h \
	sql/functions/convert_numbers.c \
	sql/functions/convert_text.c \
	sql/functions/convert_times.c \
	sql/functions/decimal_arithmetic.c \
	sql/functions/dictionaries.c \
	sql/functions/division.c \
	sql/functions/division.inc \
	sql/functions/divisor.h \
	sql/functions/families.def \
	sql/functions/families.h \
	sql/functions/function.h \
	sql/functions/in.c \
	sql/functions/in.h \
	sql/functions/logic.c \
	sql/functions/loops.c \
	sql/functions/loops.h \
	sql/functions/loops.inc \
	sql/functions/moments.c \
	sql/functions/moments.h \
	sql/functions/number.c \
	sql/functions/number.h \
	sql/functions/operators.h \
	sql/functions/registry.c \
	sql/functions/representation.c \
	sql/functions/schema.c \
	sql/functions/server.c \
	sql/functions/server.h \
	sql/functions/session.c \
	sql/functions/settings.def \
	sql/functions/shorthands.c \
	sql/functions/string_loops.h \
	sql/functions/type_functions.c \
	sql/functions/wide_loops.h

check_PROGRAMS += tests/unit/functions_test
tests_unit_functions_test_SOURCES = tests/unit/functions_test.c
