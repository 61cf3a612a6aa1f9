libcore_a_SOURCES += \
	sql/access/access.h \
	sql/access/privileges.def \
	sql/access/privileges.h
