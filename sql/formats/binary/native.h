/* Native: blocks of whole columns, each under its name and type. */
#pragma once

#include "sql/formats/binary/coding.h"
#include "sql/formats/binary/source.h"

extern const Format native_format;

typedef struct {
    Str start; /* its name and type, as they are sent */
    const Coding *coding;
} NativeColumn;

/* How to write blocks of some fields. It lives in the region. */
typedef struct {
    u32 revision;
    const Settings *settings;
    LIST(NativeColumn) columns;
} NativeShape;

NativeShape native_shape(Context *context, Fields fields, NativeClient client);
/* A block without rows needs no columns. */
void native_write_block(const NativeShape *shape, Arena *scratch, Buffer *out, const Block *block);
Sink *native_write(Context *context, const Format *format, Fields fields, Output *output);

typedef struct NativeReader NativeReader;

/* It ends with the piece. */
NativeReader *native_reader_create(BinaryPiece *piece, u32 revision, bool may_skip_columns);
/* Decodes one block and pushes its rows, which are views of the cursor's bytes. Returns whether more are wanted. */
bool native_push_block(NativeReader *reader, Cursor *cursor, Pipe *pipe);
/* Those of the block at the cursor, in the region. */
Fields native_block_fields(const BinaryPiece *piece, Cursor *cursor, u32 revision);
