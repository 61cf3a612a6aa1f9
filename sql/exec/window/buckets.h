/* Brings a large window's partitions together by hash, so that each row is sorted only once, among few others.
 * It stands in for order_by.h where the order of the partitions does not matter. */
#pragma once

#include "sql/exec/order_by.h"

Sink *buckets_sink(Context *context, const Ordering *ordering);
/* Each block is sorted, and holds whole partitions. Rows that tie are in the input's order. */
Source *buckets_source(Context *context, Sink *sink);
