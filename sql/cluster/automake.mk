libcore_a_SOURCES += \
	sql/cluster/addresses.c \
	sql/cluster/addresses.h \
	sql/cluster/settings.def \
	sql/cluster/topology.c \
	sql/cluster/topology.h
