/* What a Parquet file says about itself. The enums carry the numbers of the format's parquet.thrift. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/base/cursor.h"
#include "runtime/base/list.h"
#include "sql/formats/container/packer.h"

#define PARQUET_MAGIC "PAR1"
#define PARQUET_MAGIC_SIZE 4
#define LARGEST_PAGE GIB

typedef enum {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTES,
    PHYSICAL_FIXED_BYTES,
    PHYSICAL_NONE, /* a group */
} Physical;

typedef enum { FIELD_REQUIRED, FIELD_OPTIONAL, FIELD_REPEATED } Repetition;

typedef enum {
    LOGICAL_NONE = 0,
    LOGICAL_STRING = 1,
    LOGICAL_MAP = 2,
    LOGICAL_LIST = 3,
    LOGICAL_ENUM = 4,
    LOGICAL_DECIMAL = 5,
    LOGICAL_DATE = 6,
    LOGICAL_TIME = 7,
    LOGICAL_TIMESTAMP = 8,
    LOGICAL_INTEGER = 10,
    LOGICAL_NULL = 11,
    LOGICAL_JSON = 12,
    LOGICAL_UUID = 14,
    LOGICAL_FLOAT16 = 15,
} Logical;

typedef enum {
    PARQUET_PLAIN = 0,
    PARQUET_PLAIN_DICTIONARY = 2,
    PARQUET_RLE = 3,
    PARQUET_BIT_PACKED = 4,
    PARQUET_DELTA_INTEGERS = 5,
    PARQUET_DELTA_LENGTHS = 6,
    PARQUET_DELTA_BYTES = 7,
    PARQUET_RLE_DICTIONARY = 8,
    PARQUET_BYTE_STREAM_SPLIT = 9,
} ParquetEncoding;

typedef enum { PAGE_DATA, PAGE_INDEX, PAGE_DICTIONARY, PAGE_DATA_V2 } PageKind;

/* What stored values mean. Old files say it with a "converted type", which is translated. */
typedef struct {
    Logical logical;
    u32 bits; /* of an integer */
    bool is_signed;
    u32 scale; /* digits after the point, of a decimal or of a time's seconds */
    u32 precision;
    bool is_local; /* a time that is not adjusted to UTC */
} Annotation;

/* The schema is a tree of these, listed parents first. Its leaves are the columns that are stored. */
typedef struct {
    Str name;
    Physical physical;
    u32 length; /* of PHYSICAL_FIXED_BYTES */
    Repetition repetition;
    u32 child_count;
    Annotation annotation;
} SchemaElement;

typedef struct {
    Str minimum; /* in the plain encoding, without a length; `data` is NULL if unknown */
    Str maximum;
    i64 null_count; /* negative if unknown */
} ChunkStatistics;

typedef struct {
    u64 offset;
    u32 size; /* 0 if there is none */
} FileExtent;

/* One leaf's pages in one row group. */
typedef struct {
    Packing codec;
    u64 value_count;
    u64 offset;      /* of the first page */
    u64 data_offset; /* of the first page that is not the dictionary */
    u64 compressed_size;
    u64 uncompressed_size;
    ChunkStatistics statistics;
    FileExtent page_places; /* the two halves of its page index */
    FileExtent page_ranges;
} ColumnChunk;

typedef struct {
    u64 rows;
    LIST(ColumnChunk) chunks; /* one for each leaf */
} RowGroup;

typedef LIST(SchemaElement) SchemaElements;

typedef struct {
    SchemaElements schema;
    LIST(RowGroup) groups;
} Footer;

typedef struct {
    PageKind kind;
    u32 uncompressed_size;
    u32 compressed_size;
    bool has_checksum;
    u32 checksum;
    u32 value_count; /* NULLs and empty lists too */
    ParquetEncoding encoding;
    /* Version 1 only. */
    ParquetEncoding definition_encoding;
    ParquetEncoding repetition_encoding;
    /* Version 2 only, where the levels come first and are never compressed. */
    u32 definition_size;
    u32 repetition_size;
    bool is_stored_raw;
} PageHeader;

#define PARQUET_SUBJECT "The Parquet data"

static inline Cursor parquet_cursor(Str bytes)
{
    return cursor_over(bytes, INCORRECT_DATA, PARQUET_SUBJECT);
}

/* Fails with INCORRECT_DATA unless `condition` holds. The caller of the whole read adds the file's name. */
INLINE void parquet_expect(bool condition, const char *problem)
{
    cursor_expect(&(Cursor){ .code = INCORRECT_DATA, .what = PARQUET_SUBJECT }, condition, problem);
}

/* The result points into `bytes`. */
Footer footer_parse(Arena *arena, Str bytes);
PageHeader page_header_parse(Cursor *cursor);
void footer_write(Arena *arena, Buffer *out, Footer footer);
/* For a dictionary page or a data page of version 1. */
void page_header_write(Buffer *out, const PageHeader *header);

/* The annotation that a converted type stands for. False if the number is past the last converted type. */
bool annotation_of_converted(u32 converted, Annotation *annotation);

/* The bytes of one plain value: 0 if they vary, and 1 for a Boolean once it is unpacked. */
u32 physical_width(const SchemaElement *element);
