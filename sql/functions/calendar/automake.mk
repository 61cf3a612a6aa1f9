libcore_a_SOURCES += \
	sql/functions/calendar/clock_times.c \
	sql/functions/calendar/clock_times.h \
	sql/functions/calendar/date_arithmetic.c \
	sql/functions/calendar/date_format.c \
	sql/functions/calendar/date_making.c \
	sql/functions/calendar/date_parse.c \
	sql/functions/calendar/date_parts.c \
	sql/functions/calendar/date_pattern.c \
	sql/functions/calendar/date_pattern.h \
	sql/functions/calendar/families.def \
	sql/functions/calendar/intervals.c \
	sql/functions/calendar/settings.def
