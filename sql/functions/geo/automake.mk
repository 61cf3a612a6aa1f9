libcore_a_SOURCES += \
	sql/functions/geo/clipping.c \
	sql/functions/geo/clipping.h \
	sql/functions/geo/containment.c \
	sql/functions/geo/crossing.c \
	sql/functions/geo/crossing.h \
	sql/functions/geo/earth.c \
	sql/functions/geo/families.def \
	sql/functions/geo/h3.c \
	sql/functions/geo/h3_grid.h \
	sql/functions/geo/h3_numbers.c \
	sql/functions/geo/h3_places.c \
	sql/functions/geo/h3_plane.h \
	sql/functions/geo/h3_walks.c \
	sql/functions/geo/measures.c \
	sql/functions/geo/overlay.c \
	sql/functions/geo/plane.h \
	sql/functions/geo/shapes.c \
	sql/functions/geo/shapes.h \
	sql/functions/geo/wkt_reading.c
