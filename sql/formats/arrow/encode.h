/* Turns blocks into Arrow messages. */
#pragma once

#include "sql/formats/arrow/schema.h"
#include "sql/formats/container/dictionary.h"
#include "sql/formats/container/packer.h"

/* The values that a field's dictionary has been given so far. It lives in the region, and starts as zeros. */
typedef struct {
    ChunkDictionary known;
    bool is_begun;
} ArrowDictionary;

typedef struct {
    Context *context;
    Arena *scratch;
    Packer *packer;
    Packing packing;
    ArrowDictionary *dictionaries; /* the caller has the turn if there are any */
    Buffer *out;
} ArrowEncoder;

void arrow_encode_schema(Buffer *out, ArrowSchema schema);
/* Adds what is new to each dictionary, and then the batch. */
void arrow_encode_batch(const ArrowEncoder *encoder, ArrowSchema schema, const Block *block);
