/* The offsets that the catalog keeps for Kafka tables: for each partition, the next message to store. */
#pragma once

#include "sql/engines/kafka/client.h"
#include "storage/catalog/reader.h"

/* A stream is a group on a list of brokers. Offsets of one mean nothing in another. */
Str bookmark_stream(Arena *arena, const KafkaOptions *options);

typedef struct {
    u64 table;
    Str stream;
    u64 version;        /* of the table's own */
    KafkaPlaces own;    /* in order */
    KafkaPlaces others; /* the furthest that this server's other tables have come in the stream; in order */
} Bookmarks;

Bookmarks bookmarks_read(Arena *arena, CatalogReader *catalog, u64 table, Str stream);
/* NO_OFFSET if no table has stored a message of that partition. */
i64 bookmarks_furthest(const Bookmarks *bookmarks, const KafkaPlace *partition);
void bookmarks_set(Arena *arena, Bookmarks *bookmarks, const KafkaPlace *place);
/* The change conflicts if the table's own have moved since they were read. */
void bookmarks_save(const Bookmarks *bookmarks, Change *change);
