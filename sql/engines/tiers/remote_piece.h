/* Reads the pieces of parts, wherever they lie. */
#pragma once

#include "sql/context.h"
#include "storage/catalog/catalog.h"
#include "storage/part/reader.h"

/* As part_open_titled(), for a piece that `is_remote`. It is read through the cache. */
Part *remote_piece_open(Context *context, Arena *arena, const PartPiece *piece, const char *title);

/* Any piece's bytes as they are stored, for a copy. It does not use the cache, and ends with `arena`. */
typedef struct PieceReader PieceReader;

PieceReader *piece_reader_open(Context *context, Arena *arena, const PartPiece *piece);
/* The range must lie within the piece. */
void piece_reader_read(PieceReader *reader, void *into, size_t size, u64 offset);
