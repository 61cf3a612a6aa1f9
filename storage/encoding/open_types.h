/* Dynamic values are stored as a vector for each type, and JSON as a vector for each path.
 * See docs/storage-format.md. */
#pragma once

#include "storage/encoding/nested.h"

void dynamics_encode(const Encoder *encoder, const Vector *flat);
/* In any form. */
const Vector *dynamics_decode(Arena *arena, Cursor *head, const Pages *pages, const Type *type, u32 count, Rows rows);

void documents_encode(const Encoder *encoder, const Vector *flat);
Str *documents_decode(Arena *arena, Cursor *head, const Pages *pages, u32 count, Rows rows);
/* The Dynamic values at one path, in any form. */
const Vector *documents_decode_path(Arena *arena, Cursor *head, const Pages *pages, u32 count, Rows rows, Str path);
