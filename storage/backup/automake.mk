libcore_a_SOURCES += \
	storage/backup/archive.c \
	storage/backup/archive.h \
	storage/backup/manifest.c \
	storage/backup/manifest.h \
	storage/backup/medium.h
