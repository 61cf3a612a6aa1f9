#include "sql/cluster/delivery.h"

#include <stdlib.h>

#include "sql/engines/words.h"
#include "sql/exec/spill/file.h"
#include "sql/formats/binary/native.h"
#include "sql/host.h"
#include "sql/syntax/print.h"

/* One block's rows for one shard, in Native. */
typedef struct {
    Link link;
    u32 shard;
    u64 batch, number; /* its place in the input */
    Extent extent;
} Parcel;

struct Delivery {
    Sink sink;
    const ShardDestination *destination;
    Fields fields;
    NativeShape shape;
    u32 key;
    u32 only_shard; /* with NO_KEY */
    Links parcels;
};

typedef struct {
    Context *context;
    Delivery *delivery;
    SpillWriter writer;
    u64 count;
} Packer;

static void *open_packer(Context *context, Sink *sink)
{
    return ARENA_NEW(context->arena, Packer, context, (Delivery *)sink, spill_writer(context, context->arena));
}

static void pack(Packer *packer, Pipe *pipe, u32 shard, const Block *block)
{
    Parcel *parcel = ARENA_NEW(packer->context->shared, Parcel, .shard = shard, pipe_batch(pipe), packer->count++);
    native_write_block(&packer->delivery->shape, pipe_arena(pipe), &packer->writer.bytes, block);
    spill_end_extent(&packer->writer, &parcel->extent);
    links_add(&packer->delivery->parcels, &parcel->link);
}

static void route_block(void *state, Pipe *pipe, const Block *block)
{
    Packer *packer = state;
    const Delivery *delivery = packer->delivery;
    Arena *arena = pipe_arena(pipe);
    Block sent = block_new(arena, delivery->fields.count, block->rows);
    for (u32 i = 0; i < sent.count; i++)
        sent.columns[i] = block->columns[delivery->fields.items[i].id];
    if (delivery->key == NO_KEY) {
        pack(packer, pipe, delivery->only_shard, &sent);
        return;
    }
    const u32 *shards = destination_route(arena, delivery->destination, block->columns[delivery->key]);
    u32 *rows = ARENA_ARRAY(arena, u32, block->rows + 1);
    for (u32 shard = 0; shard < delivery->destination->shards.count; shard++) {
        u32 count = 0;
        for (u32 row = 0; row < block->rows; row++) {
            rows[count] = row;
            count += shards[row] == shard;
        }
        if (!count)
            continue;
        Block own = block_gather(arena, &sent, rows, count);
        pack(packer, pipe, shard, &own);
    }
}

static void close_packer(void *state)
{
    spill_flush(&((Packer *)state)->writer);
}

static u32 choose_only_shard(const Settings *settings, u32 shard_count)
{
    if (settings->insert_shard_id > shard_count)
        fail(INVALID_SHARD_ID, "insert_shard_id must be from 1 to %u", shard_count);
    if (settings->insert_shard_id)
        return settings->insert_shard_id - 1;
    if (shard_count > 1 && !settings->insert_distributed_one_random_shard)
        fail(STORAGE_REQUIRES_PARAMETER, "There are %u shards, so an INSERT needs a sharding key", shard_count);
    return arc4random_uniform(shard_count);
}

Delivery *delivery_create(Context *context, const ShardDestination *destination, Fields sent, u32 key)
{
    if (destination->function)
        fail(NOT_IMPLEMENTED, "An INSERT can write to another host's table, but not to a table function there");
    Delivery *delivery = ARENA_NEW(context->shared, Delivery, { open_packer, route_block, .close = close_packer },
                                   destination, sent, native_shape(context, sent, (NativeClient){ 0 }));
    delivery->key = destination->shards.count > 1 && !context->settings->insert_shard_id ? key : NO_KEY;
    if (delivery->key == NO_KEY)
        delivery->only_shard = choose_only_shard(context->settings, destination->shards.count);
    return delivery;
}

Sink *delivery_sink(Delivery *delivery)
{
    return &delivery->sink;
}

/* One INSERT on another host. */
typedef struct {
    u32 shard;
    const Parcel *const *next, *const *end;
    HostAddresses replicas;
    Arena *parcel_arena;
} Courier;

typedef struct {
    Context *context;
    Arena *arena;
    const Delivery *delivery;
    Question question;
    LIST(Courier) couriers;
    LIST(Inquiry *) inquiries;
} Round;

static Str insert_text(Context *context, const Delivery *delivery)
{
    Buffer text = { context->arena };
    buffer_printf(&text, "INSERT INTO %s (", destination_source(context, delivery->destination).data);
    FOR_EACH (field, delivery->fields) {
        buffer_add_text(&text, field == delivery->fields.items ? "" : ", ");
        buffer_add_quoted(&text, field->name, '`');
    }
    buffer_add_text(&text, ") FORMAT Native\n");
    return buffer_finish(&text);
}

/* Whether each replica keeps rows of its own that nothing would copy to the others. */
static bool needs_every_replica(Context *context, const ShardDestination *destination, HostAddresses replicas)
{
    Buffer text = { context->arena };
    buffer_add_text(&text, "SELECT engine FROM system.tables WHERE name = ");
    buffer_add_quoted(&text, destination->table.name, '\'');
    buffer_add_text(&text, " AND database = ");
    if (destination->table.database.size)
        buffer_add_quoted(&text, destination->table.database, '\'');
    else
        buffer_add_text(&text, "currentDatabase()");
    buffer_add_text(&text, " FORMAT RawBLOB");
    Str engine = inquiry_ask(context, &destination->passport, replicas, &(Question){ buffer_finish(&text) });
    return !str_starts_with(engine, STR("Replicated")) && !word_is_among(engine, "Null Distributed");
}

static void add_courier(Round *round, Courier courier, HostAddresses replicas)
{
    courier.replicas = replicas;
    courier.parcel_arena = arena_child(round->arena);
    LIST_ADD(round->arena, &round->couriers, courier);
    LIST_ADD(round->arena, &round->inquiries,
             inquiry_start(round->context, round->arena, &round->delivery->destination->passport, replicas,
                           &round->question));
}

static int compare_parcels(const void *left, const void *right)
{
    const Parcel *a = *(const Parcel *const *)left, *b = *(const Parcel *const *)right;
    if (a->shard != b->shard)
        return a->shard < b->shard ? -1 : 1;
    return a->batch != b->batch ? (a->batch < b->batch ? -1 : 1) : (a->number > b->number) - (a->number < b->number);
}

static void add_couriers(Round *round)
{
    Context *context = round->context;
    const ShardDestination *destination = round->delivery->destination;
    LIST(const Parcel *) parcels = { 0 };
    for (const Link *link = round->delivery->parcels; link; link = link->next)
        LIST_ADD(round->arena, &parcels, (const Parcel *)link);
    if (parcels.count)
        qsort(parcels.items, parcels.count, sizeof *parcels.items, compare_parcels);
    for (u32 start = 0, end = 0; start < parcels.count; start = end) {
        u32 shard = parcels.items[start]->shard;
        while (end < parcels.count && parcels.items[end]->shard == shard)
            end++;
        Courier courier = { shard, parcels.items + start, parcels.items + end };
        HostAddresses replicas = destination_replicas(context, &destination->shards.items[shard]);
        if (replicas.count == 1 || !needs_every_replica(context, destination, replicas)) {
            add_courier(round, courier, replicas);
            continue;
        }
        FOR_EACH (replica, replicas)
            add_courier(round, courier, (HostAddresses){ replica, 1 });
    }
}

static void check_before_commit(const Inquiry *inquiry)
{
    const Error *error = inquiry_error(inquiry);
    if (error)
        fail(error->code, "%s. No shard has taken any of the rows", error->message);
}

/* Returns whether all have been given everything. */
static bool hand_over(Round *round)
{
    bool is_all_given = true;
    for (u32 i = 0; i < round->couriers.count; i++) {
        Courier *courier = &round->couriers.items[i];
        Inquiry *inquiry = round->inquiries.items[i];
        check_before_commit(inquiry);
        if (inquiry_wants_data(inquiry) && courier->next < courier->end) {
            arena_reset(courier->parcel_arena);
            Cursor bytes = spill_read(round->context, courier->parcel_arena, (*courier->next++)->extent);
            inquiry_send(inquiry, (Str){ (const char *)bytes.at, cursor_left(&bytes) });
        }
        is_all_given &= inquiry_wants_data(inquiry);
    }
    return is_all_given;
}

static void await_commits(Round *round)
{
    FOR_EACH (inquiry, round->inquiries)
        inquiry_end_data(*inquiry);
    const Error *error = NULL;
    Buffer done = { round->arena };
    for (u32 i = 0; i < round->inquiries.count; i++) {
        Inquiry *inquiry = round->inquiries.items[i];
        while (!inquiry_has_ended(inquiry))
            inquiries_advance(round->context, round->inquiries.items, round->inquiries.count);
        if (!inquiry_error(inquiry))
            buffer_printf(&done, "%s%u", done.size ? ", " : "", round->couriers.items[i].shard + 1);
        error = error ? error : inquiry_error(inquiry);
    }
    if (error && done.size)
        fail(error->code, "%s. Hosts of these shards have stored their rows: %s", error->message,
             buffer_finish(&done).data);
    if (error)
        fail_with(error);
}

/* A host starts a short INSERT only when it has all of it. So one without rows goes first, and finds a missing table,
 * column or grant before any shard has committed. */
static void rehearse(const Round *round)
{
    Context *context = round->context;
    Arena *arena = arena_child(round->arena);
    Question question = round->question;
    question.has_data = false;
    Inquiry **inquiries = ARENA_ARRAY(arena, Inquiry *, round->couriers.count);
    for (u32 i = 0; i < round->couriers.count; i++)
        inquiries[i] = inquiry_start(context, arena, &round->delivery->destination->passport,
                                     round->couriers.items[i].replicas, &question);
    for (u32 i = 0; i < round->couriers.count; i++) {
        while (!inquiry_has_ended(inquiries[i]))
            inquiries_advance(context, inquiries, round->couriers.count);
        check_before_commit(inquiries[i]);
    }
    arena_destroy(arena);
}

void delivery_send(Context *context, Delivery *delivery, u32 number)
{
    Settings settings = *context->settings;
    settings.insert_shard_id = 0;
    settings.input_format_native_allow_types_conversion = true;
    settings_set(&settings, STR("aggregate_function_input_format"), STR("state"));
    if (number && *settings.insert_deduplication_token)
        settings_set(&settings, STR("insert_deduplication_token"),
                     str_format(context->arena, "%s/%u", context->settings->insert_deduplication_token, number));
    Round round = { context,
                    arena_child(context->arena),
                    delivery,
                    { insert_text(context, delivery), true, .settings = question_settings(context, &settings) } };
    add_couriers(&round);
    if (round.couriers.count > 1)
        rehearse(&round);
    while (!hand_over(&round))
        inquiries_advance(context, round.inquiries.items, round.inquiries.count);
    context->host->forbid_retry(context);
    await_commits(&round);
    arena_destroy(round.arena);
}
