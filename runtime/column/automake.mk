libcore_a_SOURCES += \
	runtime/column/bit_planes.c \
	runtime/column/bit_planes.h \
	runtime/column/builder.c \
	runtime/column/builder.h \
	runtime/column/compare.c \
	runtime/column/compare.h \
	runtime/column/document.c \
	runtime/column/document.h \
	runtime/column/each_number.h \
	runtime/column/elements.c \
	runtime/column/elements.h \
	runtime/column/one_number.h \
	runtime/column/overlay.c \
	runtime/column/overlay.h \
	runtime/column/row_binary.c \
	runtime/column/row_binary.h \
	runtime/column/selection.c \
	runtime/column/selection.h \
	runtime/column/sort.h \
	runtime/column/type.c \
	runtime/column/type.h \
	runtime/column/vector.c \
	runtime/column/vector.h
