/* The files that INTO OUTFILE and FROM INFILE name, which are on the client's side. */
#pragma once

#include "sql/formats/compression.h"
#include "sql/formats/paths.h"
#include "sql/syntax/client_file.h"

typedef struct OutFile OutFile;

/* Unless it is published before the arena ends, no file is made or changed. A pipe or device is simply written to. */
OutFile *out_file_open(Arena *arena, const ClientFile *clause, Str format);
void out_file_write(OutFile *file, Str bytes);
void out_file_publish(OutFile *file);

/* The files that a path or glob names: at least one. */
InputFiles in_file_list(Arena *arena, const ClientFile *file);
/* One of them, decompressed. */
ByteReader *in_file_open(Arena *arena, const ClientFile *file, Str path);
ByteReader *in_file_of_standard_input(Arena *arena);

/* The path of the regular file that a descriptor has open, or an empty one. */
Str path_of_descriptor(Arena *arena, int descriptor);
