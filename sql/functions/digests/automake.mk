libcore_a_SOURCES += \
	sql/functions/digests/addresses.c \
	sql/functions/digests/byte_hashes.c \
	sql/functions/digests/byte_hashes.h \
	sql/functions/digests/bytes.h \
	sql/functions/digests/checksums.c \
	sql/functions/digests/ciphers.c \
	sql/functions/digests/encodings.c \
	sql/functions/digests/families.def \
	sql/functions/digests/hashes.c \
	sql/functions/digests/html_entities.def \
	sql/functions/digests/integer_hashes.h \
	sql/functions/digests/json.c \
	sql/functions/digests/json.h \
	sql/functions/digests/json_extract.c \
	sql/functions/digests/json_path.c \
	sql/functions/digests/json_text.c \
	sql/functions/digests/json_values.c \
	sql/functions/digests/json_values.h \
	sql/functions/digests/markup.c \
	sql/functions/digests/md5_sha1.c \
	sql/functions/digests/rare_digests.c \
	sql/functions/digests/settings.def \
	sql/functions/digests/sha512.c \
	sql/functions/digests/uuids.c
