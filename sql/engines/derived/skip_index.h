/* A skip index has an entry for each granule of a part, which may show that no row there passes a condition.
 * Its piece is itself a part, with a row for each entry. */
#pragma once

#include "sql/engines/derived/derived.h"

typedef struct {
    /* Checks the arguments of the index's type, and fills in its parameters and columns. */
    void (*resolve)(Context *context, SkipIndex *index, Nodes arguments);
    /* An entry, as one row, from the index's inputs on a granule's rows. There is at least one. */
    Block (*summarize)(Arena *arena, const SkipIndex *index, const Block *values);
    /* What judge() needs, in the region; NULL if the index tells nothing of the condition.
     * `subjects` are the index's inputs, with NULL for those that must not be matched. */
    const void *(*plan)(Context *context, const SkipIndex *index, Exprs subjects, const Expr *condition);
    /* A byte for each entry: 0 if no row of its granule can pass. */
    const u8 *(*judge)(Context *context, Arena *arena, const SkipIndex *index, const void *test, const Block *entries);
} IndexKind;

extern const IndexKind minmax_index, set_index, bloom_index;

/* What a Bloom filter holds of each value. */
typedef enum { CUT_NOTHING, CUT_TOKENS, CUT_NGRAMS } Cutting;

struct SkipIndex {
    Derived derived;
    const IndexDefinition *definition;
    const IndexKind *kind;
    LIST(PartColumn) columns; /* of an entry */

    u64 most_values; /* of a set; 0 for no limit */

    Cutting cutting;
    u64 ngram_bytes;
    u32 probes;
    u64 most_filter_bytes;
    f64 false_positives;
};

const SkipIndex *skip_index_resolve(Context *context, const Table *table, const IndexDefinition *definition);
PartPiece skip_index_build(Context *context, const Table *table, const SkipIndex *index, PieceMaker *maker,
                           const CatalogPart *record);

/* For a kind's resolve(). */
void skip_index_add_column(Context *context, SkipIndex *index, const Type *type);
