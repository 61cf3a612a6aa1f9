/* From the columns that a binary format decodes to those that its scan asks for. */
#pragma once

#include "sql/formats/binary/source.h"

/* Some rows of a piece. Both arrays are by the request's fields, and start as zeros. */
typedef struct {
    u32 rows;
    const Vector **values; /* NULL where the data lacks the field */
    const u8 **gaps;       /* NULL where each row has a value, or none has */
} DecodedRows;

DecodedRows decoded_rows_new(const BinaryPiece *piece, Arena *arena, u32 rows);
/* Returns whether more rows are wanted. */
bool decoded_rows_push(const BinaryPiece *piece, Arena *arena, const DecodedRows *decoded, Pipe *pipe);

/* Finds the request's fields by the names in the data. */
typedef struct FieldFinder FieldFinder;

FieldFinder *field_finder_create(const BinaryPiece *piece);
/* NULL for a name that is no field's. Fails instead unless `may_skip`. */
const Field *field_finder_find(const FieldFinder *finder, Str name, bool may_skip);
bool field_finder_is_scanned(const FieldFinder *finder, const Field *field);
/* Skipping all of the data's columns would store rows of defaults. */
_Noreturn void fail_without_fields(const BinaryPiece *piece);
