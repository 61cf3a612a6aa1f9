/* client.h, for a build without librdkafka. No client can be opened, so the other calls are never reached. */
#include "sql/engines/kafka/client.h"

#ifndef HAVE_LIBRDKAFKA_RDKAFKA_H

static _Noreturn void refuse(void)
{
    fail(NOT_IMPLEMENTED, "This Stoa was built without librdkafka (Debian: librdkafka-dev)");
}

#define REFUSED(declaration) \
    declaration              \
    {                        \
        refuse();            \
    }

REFUSED(void kafka_need_support(void))
REFUSED(KafkaClient *kafka_subscribe(Arena *arena, const KafkaOptions *options, Event *news))
REFUSED(KafkaEvent kafka_next_event(KafkaClient *client))
REFUSED(KafkaPlaces kafka_offered(KafkaClient *client, Arena *arena))
REFUSED(void kafka_accept(KafkaClient *client, KafkaPlaces places))
REFUSED(void kafka_resume(KafkaClient *client, KafkaPlaces places))
REFUSED(void kafka_commit(KafkaClient *client, KafkaPlaces places))
REFUSED(void kafka_watermarks(KafkaClient *client, const KafkaPlace *place, i64 *low, i64 *high))
REFUSED(KafkaClient *kafka_open_producer(Arena *arena, const KafkaOptions *options))
REFUSED(void kafka_produce(Context *context, KafkaClient *client, Str text, Str key, i64 timestamp_ms))
REFUSED(void kafka_flush(Context *context, KafkaClient *client))

#endif
