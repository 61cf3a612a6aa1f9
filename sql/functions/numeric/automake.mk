libcore_a_SOURCES += \
	sql/functions/numeric/angles.c \
	sql/functions/numeric/angles.h \
	sql/functions/numeric/bits.c \
	sql/functions/numeric/choices.c \
	sql/functions/numeric/curves.c \
	sql/functions/numeric/families.def \
	sql/functions/numeric/finance.c \
	sql/functions/numeric/inspection.c \
	sql/functions/numeric/integers.c \
	sql/functions/numeric/math.c \
	sql/functions/numeric/operands.h \
	sql/functions/numeric/primes.c \
	sql/functions/numeric/query_text.c \
	sql/functions/numeric/random.c \
	sql/functions/numeric/rounding.c \
	sql/functions/numeric/rounding.inc \
	sql/functions/numeric/running.c \
	sql/functions/numeric/settings.def \
	sql/functions/numeric/statistics.c \
	sql/functions/numeric/variant.c \
	sql/functions/numeric/variant.h
