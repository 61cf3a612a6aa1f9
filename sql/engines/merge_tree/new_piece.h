/* Writes the files of parts and patches, one after another, and gets them onto the disk. */
#pragma once

#include "sql/engines/table.h"
#include "storage/part/writer.h"

/* Private to one process. */
typedef struct PieceMaker PieceMaker;

PieceMaker *piece_maker_create(Context *context, Arena *arena, const Table *table);
/* Fills in where the piece goes, and how it is cut into granules. */
PartWriter *piece_begin(PieceMaker *maker, Arena *arena, PartOptions options);
/* The piece's contents are in the region. Its file may not be on the disk yet. `written` may be NULL. */
PartPiece piece_finish(PieceMaker *maker, PartWriter *writer, PartSummary *written);
/* As the two above, for a piece whose bytes exist: each call of read(data, ...) gives the next of them. */
PartPiece piece_copy(PieceMaker *maker, u64 size, void read(void *data, void *into, size_t size), void *data);
/* Waits until every finished piece is on the disk. */
void piece_maker_sync(PieceMaker *maker);
