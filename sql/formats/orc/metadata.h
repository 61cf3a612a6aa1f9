/* What an ORC file says of itself: in its tail, and in the footer of each stripe. */
#pragma once

#include "sql/formats/container/origin.h"
#include "sql/formats/orc/stream.h"

#define ORC_MAGIC "ORC"
/* Times count from the start of 2015. */
#define ORC_EPOCH 1420070400
#define ORC_NANOSECONDS 1000000000
#define ORC_LARGEST_PRECISION 38
/* The bytes of a varint of 128 bits. */
#define ORC_LONGEST_DECIMAL 19

typedef enum {
    ORC_BOOLEAN,
    ORC_BYTE,
    ORC_SHORT,
    ORC_INT,
    ORC_LONG,
    ORC_FLOAT,
    ORC_DOUBLE,
    ORC_STRING,
    ORC_BINARY,
    ORC_TIMESTAMP,
    ORC_LIST,
    ORC_MAP,
    ORC_STRUCT,
    ORC_UNION,
    ORC_DECIMAL,
    ORC_DATE,
    ORC_VARCHAR,
    ORC_CHAR,
    ORC_INSTANT,
    ORC_UNKNOWN,
} OrcKind;

typedef enum {
    STREAM_PRESENT,
    STREAM_DATA,
    STREAM_LENGTH,
    STREAM_DICTIONARY,
    STREAM_SECONDARY = 5,
    STREAM_KINDS, /* the others are indexes */
} OrcStreamKind;

/* The flags that make up a column's encoding. */
enum { ORC_HAS_DICTIONARY = 1, ORC_HAS_SECOND_RUNS = 2 };

/* The numbers of the messages' fields. */
// clang-format off
enum { SCRIPT_FOOTER_SIZE = 1, SCRIPT_CODEC, SCRIPT_CHUNK_SIZE, SCRIPT_VERSION, SCRIPT_STATISTICS_SIZE,
       SCRIPT_WRITER_VERSION, SCRIPT_MAGIC = 8000 };
enum { TAIL_HEADER_SIZE = 1, TAIL_CONTENT_SIZE, TAIL_STRIPE, TAIL_TYPE, TAIL_ROWS = 6, TAIL_STATISTICS,
       TAIL_INDEX_STRIDE, TAIL_ENCRYPTION = 10 };
enum { STRIPE_OFFSET = 1, STRIPE_INDEX_SIZE, STRIPE_DATA_SIZE, STRIPE_FOOTER_SIZE, STRIPE_ROWS };
enum { SCHEMA_KIND = 1, SCHEMA_CHILD, SCHEMA_NAME, SCHEMA_LENGTH, SCHEMA_PRECISION, SCHEMA_SCALE };
enum { LAYOUT_STREAM = 1, LAYOUT_ENCODING, LAYOUT_ZONE };
enum { PLACE_KIND = 1, PLACE_COLUMN, PLACE_SIZE };
enum { ENCODING_FLAGS = 1, ENCODING_DICTIONARY_SIZE };
enum { STATISTIC_VALUES = 1, STATISTIC_INTEGERS, STATISTIC_STRINGS = 4, STATISTIC_DATES = 7, STATISTIC_BINARY,
       STATISTIC_HAS_NULLS = 10 };
enum { RANGE_LEAST = 1, RANGE_GREATEST };
enum { BINARY_TOTAL = 1, STRINGS_TOTAL = 3 };
/* Of both lists in the stripes' statistics: of stripes, and of each one's columns. */
enum { ONLY_FIELD = 1 };
// clang-format on

/* Every part of a nested type is a column. They are numbered depth first, and 0 is the struct that is a row. */
typedef struct {
    OrcKind kind;
    u32 end; /* the number after its last descendant's */
    u64 length;
    u64 precision;
    u64 scale;
    LIST(u32) children;
    LIST(Str) names;
} OrcColumn;

typedef LIST(OrcColumn) OrcColumns;

typedef struct {
    u64 values; /* that are not NULL */
    u64 string_bytes;
    i64 least;
    i64 greatest;
    bool has_range;
    bool has_nulls;
} OrcStatistics;

typedef struct {
    u64 offset;
    u64 index_size;
    u64 data_size;
    u64 footer_size;
    u64 rows;
} OrcStripe;

typedef struct {
    OrcCodec codec;
    OrcColumns columns;
    LIST(OrcStripe) stripes;
    LIST(OrcStatistics) statistics; /* by column; some may be missing from the end */
    u64 rows;
    Stretch stripe_statistics;
} OrcTail;

/* How one stripe stores one column. */
typedef struct {
    Stretch streams[STREAM_KINDS];
    u32 encoding;
    u64 dictionary_size;
} OrcEncoding;

typedef struct {
    OrcEncoding *columns;
    Str zone; /* the writer's */
} OrcLayout;

typedef LIST(Str) OrcMessages;

/* By their numbers in the file. */
extern const Packing orc_packings[6];

/* Sets the source's codec. The columns form a tree and the stripes lie apart within the file, or it fails. */
OrcTail orc_read_tail(Arena *arena, OrcSource *source);
OrcLayout orc_read_layout(Arena *arena, OrcSource *source, const OrcStripe *stripe, u32 column_count);
/* A message for each stripe, or none. */
OrcMessages orc_read_stripe_statistics(Arena *arena, OrcSource *source, const OrcTail *tail);
/* From one of those. Returns how many columns it knows of, which is at most `column_count`. */
u32 orc_parse_stripe_statistics(Str message, OrcStatistics *columns, u32 column_count);

/* Both add to the footer of a stripe. The streams must come in the order in which they are written. */
void orc_add_stream_place(Buffer *out, u32 column, OrcStreamKind kind, u64 size);
void orc_add_encoding(Buffer *out, u32 encoding, u32 dictionary_size);
void orc_add_stripe_statistics(Buffer *out, OrcColumns columns, const OrcStatistics *statistics);
/* All that follows the last stripe. `stripe_statistics` is what the function above gave for each. */
Str orc_write_tail(Arena *arena, Packer *packer, const OrcTail *tail, Str stripe_statistics);
