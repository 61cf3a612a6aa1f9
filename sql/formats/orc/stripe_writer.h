/* Encodes and compresses the rows of one stripe. All of it lives in its arena. */
#pragma once

#include "sql/formats/orc/metadata.h"

typedef struct {
    OrcColumns columns;
    OrcCodec codec;
    f64 most_distinct; /* the share of a column's strings up to which they get a dictionary */
} OrcStyle;

typedef struct {
    LIST(Str) pieces; /* the streams, and then the footer */
    OrcStripe stripe; /* without its offset */
    OrcStatistics *statistics;
} OrcWrittenStripe;

typedef struct StripeWriter StripeWriter;

StripeWriter *stripe_writer_create(Arena *arena, Packer *packer, const OrcStyle *style);
void stripe_writer_add(StripeWriter *writer, Arena *scratch, const Block *block);
OrcWrittenStripe stripe_writer_finish(StripeWriter *writer);
/* Makes `total` hold for the values of `part` too. */
void orc_statistics_merge(OrcStatistics *total, const OrcStatistics *part);
