/* Scans a Remote. Each task asks some of the shards, all at once, and passes their blocks on as they come. While it
 * does not read, the shards wait, so an answer of any size takes little memory here. */
#include "sql/cluster/blocks.h"
#include "sql/cluster/remote.h"
#include "sql/cluster/shares.h"
#include "sql/exec/operator.h"
#include "sql/syntax/secrets.h"

typedef struct {
    HostAddresses replicas;
    Question question;
} Order;

typedef struct {
    Source source;
    const Passport *passport;
    LIST(Order) orders;
    ShardColumns columns;
    u32 column_count; /* which is one less than the answer's if none is wanted */
} RemoteSource;

typedef struct {
    Context *context;
    const RemoteSource *source;
} Reader;

static void *open_reader(Context *context, Source *source)
{
    return ARENA_NEW(context->arena, Reader, context, (RemoteSource *)source);
}

/* Returns whether more rows are wanted. */
static bool pass_on(const Reader *reader, Inquiry *inquiry, bool *has_head, Pipe *pipe)
{
    const RemoteSource *source = reader->source;
    Str output = inquiry_output(inquiry);
    Str rest = output;
    for (Str piece; shard_take_piece(&rest, &piece); *has_head = true) {
        if (!*has_head && !str_equal(piece, source->columns.layouts))
            fail(TYPE_MISMATCH, "A shard's answer has other types than this host expects. Are their versions alike?");
        if (!*has_head)
            continue;
        Block block = shard_decode(pipe_arena(pipe), &source->columns, piece);
        block.count = source->column_count;
        /* What counts as read is what the shards have read. */
        step_push(pipe_first_step(pipe), pipe, &block);
        if (!pipe_push(pipe, &(Block){ 0 }))
            return false;
    }
    if (rest.size < output.size)
        inquiry_consume(inquiry, output.size - rest.size);
    return true;
}

static void check_end(const Context *context, const Inquiry *inquiry, bool has_head)
{
    const Error *error = inquiry_error(inquiry);
    if (inquiry_found_nobody(inquiry) && context->settings->skip_unavailable_shards)
        return;
    if (error)
        fail_with(error);
    if (!has_head || inquiry_output(inquiry).size)
        fail(CANNOT_READ_ALL_DATA, "A shard's answer is cut short");
}

static bool read_shards(void *state, u64 task, Pipe *pipe)
{
    const Reader *reader = state;
    Context *context = reader->context;
    const RemoteSource *source = reader->source;
    u64 tasks = source->source.task_count;
    if (tasks > 1)
        pipe_expect_more(pipe);
    Arena *arena = arena_child(context->arena);
    LIST(Inquiry *) open = { 0 };
    for (u64 i = task * source->orders.count / tasks; i < (task + 1) * source->orders.count / tasks; i++) {
        const Order *order = &source->orders.items[i];
        LIST_ADD(arena, &open, inquiry_start(context, arena, source->passport, order->replicas, &order->question));
    }
    bool *has_head = ARENA_ZEROED(arena, bool, open.count);
    for (bool is_wanted = pipe_push(pipe, &(Block){ 0 }); is_wanted && open.count;) {
        inquiries_advance(context, open.items, open.count);
        for (u32 i = 0; is_wanted && i < open.count; i++) {
            Inquiry *inquiry = open.items[i];
            ReadCounts counts = inquiry_take_counts(inquiry);
            context->query->progress.total_rows_to_read += counts.rows_expected;
            pipe_count_read(pipe, counts.rows, counts.bytes);
            is_wanted = inquiry_error(inquiry) || pass_on(reader, inquiry, &has_head[i], pipe);
            if (!is_wanted || !inquiry_has_ended(inquiry))
                continue;
            check_end(context, inquiry, has_head[i]);
            open.count--;
            open.items[i] = open.items[open.count];
            has_head[i] = has_head[open.count];
            i--;
        }
        is_wanted = is_wanted && pipe_push(pipe, &(Block){ 0 });
    }
    arena_destroy(arena);
    return true;
}

static Str fill_in(Arena *arena, Str text, const char *shard_number, Str share)
{
    Buffer filled = { arena };
    for (const char *at = text.data; *at;) {
        size_t plain = strcspn(at, SHARD_NUMBER_MARK SHARE_MARK);
        buffer_add(&filled, at, plain);
        at += plain;
        if (*at == *SHARD_NUMBER_MARK)
            buffer_add_text(&filled, shard_number);
        else if (*at && share.size)
            buffer_printf(&filled, " WHERE %.*s", STR_ARG(share));
        at += *at != 0;
    }
    return buffer_finish(&filled);
}

/* Each share starts at another replica, and can fail over to the rest. */
static void add_orders(Context *context, RemoteSource *source, const Remote *remote, u32 shard, Question question)
{
    Arena *shared = context->shared;
    HostAddresses replicas = destination_replicas(context, &remote->destination->shards.items[shard]);
    Names shares = remote->may_share ? shares_ask(context, remote->destination, replicas) : (Names){ 0 };
    const char *number = str_format(context->arena, "%u", shard + 1).data;
    for (u32 i = 0; i < MAX(shares.count, 1); i++) {
        Order order = { .question = question };
        order.question.text = fill_in(shared, question.text, number, shares.count ? shares.items[i] : STR(""));
        for (u32 step = 0; step < replicas.count; step++)
            LIST_ADD(shared, &order.replicas, replicas.items[(i + step) % replicas.count]);
        LIST_ADD(shared, &source->orders, order);
    }
}

static void check_skipping(const Context *context, const Remote *remote)
{
    u64 force = context->settings->force_optimize_skip_unused_shards;
    if (context->settings->optimize_skip_unused_shards && remote->destination->shards.count > 1 &&
        !remote->skips_shards && force >= (remote->sharding_key ? 1 : 2))
        fail(UNABLE_TO_SKIP_UNUSED_SHARDS,
             "The query's conditions do not settle the sharding key, and force_optimize_skip_unused_shards is set");
}

static Str describe(Context *context, const RemoteSource *source, const Remote *remote, Str text)
{
    Buffer lines = { context->shared };
    buffer_printf(&lines, "Shards: %u/%u", remote->asked.count, remote->destination->shards.count);
    if (source->orders.count > remote->asked.count)
        buffer_printf(&lines, ", in %u shares", source->orders.count);
    FOR_EACH (table, remote->tables)
        buffer_printf(&lines, "\nSent along: %s, %zu bytes", table->name.data, table->data.size);
    text = secrets_mask(context->arena, fill_in(context->arena, text, "shardNum()", STR("")));
    buffer_printf(&lines, "\nEach runs: %.*s", STR_ARG(text));
    return buffer_finish(&lines);
}

Source *remote_source(Context *context, const Relation *relation, const ScanRequest *request)
{
    const Remote *remote = (const Remote *)relation;
    if (!remote->destination)
        remote_fail_without_global();
    check_skipping(context, remote);
    Fields fields = { 0 };
    RemoteColumns columns = { 0 };
    for (u32 i = 0; i < request->column_count; i++) {
        LIST_ADD(context->arena, &fields, relation->fields.items[request->columns[i].position]);
        LIST_ADD(context->arena, &columns, remote->columns.items[request->columns[i].position]);
    }
    if (!fields.count)
        LIST_ADD(context->arena, &fields, (Field){ .type = type_of(TYPE_UINT8) });
    RemoteSource *source =
        ARENA_NEW(context->shared, RemoteSource, { .open = open_reader, .read = read_shards },
                  &remote->destination->passport, .columns = shard_columns(context, fields), request->column_count);
    Settings settings = *context->settings;
    if (!remote->takes_filters)
        settings_drop_table_filters(&settings);
    Question question = { remote_text(context, remote, columns), .settings = question_settings(context, &settings),
                          remote->tables };
    FOR_EACH (shard, remote->asked)
        add_orders(context, source, remote, *shard, question);
    source->source.task_count = MIN(source->orders.count, context_executors(context));
    source->source.description = describe(context, source, remote, question.text);
    return &source->source;
}
