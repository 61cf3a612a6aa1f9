/* Formats of data outside Stoa: what reads each into blocks and writes blocks in it. */
#pragma once

#include "sql/plan/relation.h"

typedef struct Origin Origin;
typedef struct RemoteFile RemoteFile;

typedef struct {
    Str path; /* as the user sees it, for messages and _path */
    u64 size;
    i64 modified;                       /* seconds since 1970 */
    const Vector *const *folder_values; /* one-row constants, from folders named like key=value */
    RemoteFile *remote;                 /* NULL for one of this machine's */
} InputFile;

/* Where bytes come from. It lives in the region. */
typedef struct {
    const InputFile *files;
    u32 file_count;
    /* With no files: the request, which is `head` and then, if `streams`, what Host.read_input gives. */
    Str head;
    bool streams;
    /* Left by a text format's infer(): for each field, the flags of value_text.h that its values called for. */
    const u32 *inferred_flags;
    Str compression;       /* as file() names it; empty if a file's name or first bytes are to tell */
    const Origin *request; /* left by the infer() of a format that had to take in all of the request */
} Input;

/* Opens a file for reading, inside the host's files folder. The descriptor closes with `arena`. */
int input_open(Context *context, Arena *arena, const InputFile *file);

/* The columns that are the same for all of a file's rows. Those of its folders follow. */
enum { FILE_PATH, FILE_NAME, FILE_SIZE, FILE_TIME, FILE_FIRST_FOLDER, MOST_FILE_COLUMNS = 128 };
/* `file` is NULL for the request. */
const Vector *input_file_column(Arena *arena, const InputFile *file, u32 which, u32 rows);

/* Where bytes go: the client or a file. It lives in the region. */
typedef struct Output Output;

Output *output_to_client(Context *context);
/* One executor at a time: the one that has the turn, or is in the sink's finish(). */
void output_write(Context *context, Output *output, Str bytes);
/* A sink calls this for each block, at any time: it counts the query's result, or for a file what it wrote. */
void output_count(Context *context, const Output *output, const Block *block);
bool output_is_client(const Output *output);
/* Whether the bytes will follow others in a file, so that a header must be left out. */
bool output_continues(const Output *output);

/* Rows that some formats show after the result. A block without rows is absent. */
typedef struct {
    Block totals;
    Block extremes; /* the least values, then the greatest */
} OutputExtras;

/* Set them, in the region, before the sink's finish(). */
OutputExtras *output_extras(Output *output);

/* What to read from an input. */
typedef struct {
    const Input *input;
    Fields fields;           /* the structure that the data has, or is converted to */
    const ScanRequest *scan; /* positions in `fields`, then those of input_file_column(), then FORMAT_GAPS */
} ReadRequest;

#define BINARY_CONTENT "application/octet-stream"

typedef struct Format Format;
struct Format {
    const char *name;
    const char *aliases;    /* separated by spaces */
    const char *extensions; /* separated by spaces, without dots */
    const char *content_type;
    const void *data;
    bool can_append; /* one output may follow another in a file */
    bool tells_gaps; /* read() can say which rows gave no value for a field: see format_insert_relation() */

    /* All are called by the planner, and are NULL if the format cannot do that. Their results are in the region.
     * infer() may read on in the request, and then adds what it read to the input's head. */
    Fields (*infer)(Context *context, const Format *format, Input *input);
    Source *(*read)(Context *context, const Format *format, const ReadRequest *request);
    Sink *(*write)(Context *context, const Format *format, Fields fields, Output *output);
};

/* Every format, then NULL. */
const Format *const *format_list(void);
/* NULL if there is none. */
const Format *format_named(Str name);
/* Fails with UNKNOWN_FORMAT. */
const Format *format_find(Context *context, Str name);
/* The input as something to scan. With no `fields`, they are inferred. */
const Relation *format_relation(Context *context, const Format *format, Input *input, Fields fields);
/* The same for an INSERT. If the format `tells_gaps`, the last hidden fields are a UInt8 for each of `fields`: 1 where
 * the row left it out, or gave NULL though it is not Nullable, so that the column's DEFAULT applies. */
const Relation *format_insert_relation(Context *context, const Format *format, Input *input, Fields fields);
/* The position by which a ReadRequest asks for that. */
#define FORMAT_GAPS(fields, position) ((fields).count + MOST_FILE_COLUMNS + (position))
