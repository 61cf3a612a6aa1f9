libcore_a_SOURCES += \
	sql/engines/listing.c \
	sql/engines/listing.h \
	sql/engines/lookup.c \
	sql/engines/lookup.h \
	sql/engines/numbers.c \
	sql/engines/open.c \
	sql/engines/open.h \
	sql/engines/random.c \
	sql/engines/settings.def \
	sql/engines/system/activity.c \
	sql/engines/system/features.c \
	sql/engines/system/schema.c \
	sql/engines/system/system.c \
	sql/engines/system/system.h \
	sql/engines/table.c \
	sql/engines/table.h \
	sql/engines/table_functions.h \
	sql/engines/table_options.c \
	sql/engines/table_options.h \
	sql/engines/values.c \
	sql/engines/words.h
