/* The clauses that name a file of the client's. The client takes them out, and the parser refuses any that it meets. */
#pragma once

#include "runtime/base/str.h"

typedef enum { CLIENT_FILE_NONE, CLIENT_FILE_IN, CLIENT_FILE_OUT } ClientFileKind;

/* FROM INFILE 'path' [COMPRESSION 'name']
 * INTO OUTFILE 'path' [AND STDOUT] [APPEND | TRUNCATE] [COMPRESSION 'name' [LEVEL n]] */
typedef struct {
    ClientFileKind kind;
    Str path;
    Str compression; /* empty if not given */
    Str format;      /* of a FORMAT clause after INTO OUTFILE */
    u32 level;       /* 0 if not given */
    bool appends;
    bool truncates;
    bool copies_to_standard_output;
} ClientFile;

/* If the statement has such a clause, replaces it with a copy that has blanks there, so that errors keep their places.
 * Fails with SYNTAX_ERROR if the clause is malformed. */
ClientFile client_file_take(Arena *arena, Str *statement);

/* Where an INSERT's VALUES, or the name of its data's format, ends. 0 for a statement that takes no data. */
size_t script_data_start(Str statement);
