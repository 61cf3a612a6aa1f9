/* An INSERT's rows on their way to shards. They are first sorted by shard into the query's spill file, so that input
 * which turns out to be bad reaches none. Then all shards are sent theirs at once, and told to commit only when every
 * one has them all. */
#pragma once

#include "sql/cluster/destination.h"
#include "sql/exec/pipeline.h"

typedef struct Delivery Delivery;

#define NO_KEY UINT32_MAX

/* The ids of `sent`, and `key`, are positions in the sink's blocks. */
Delivery *delivery_create(Context *context, const ShardDestination *destination, Fields sent, u32 key);
Sink *delivery_sink(Delivery *delivery);
/* Returns once each shard holds its rows durably. `number` tells apart those of one INSERT. */
void delivery_send(Context *context, Delivery *delivery, u32 number);
