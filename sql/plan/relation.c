#include "sql/plan/relation.h"

typedef struct {
    Relation relation;
    const Block *blocks;
    u32 count;
} BlocksRelation;

typedef struct {
    Source source;
    const Block *blocks;
    const ScanColumn *columns;
    u32 column_count;
} BlocksSource;

static bool read_block(void *state, u64 task, Pipe *pipe)
{
    const BlocksSource *self = state;
    const Block *stored = &self->blocks[task];
    Block block = block_new(pipe_arena(pipe), self->column_count, stored->rows);
    for (u32 i = 0; i < block.count; i++)
        block.columns[i] = stored->columns[self->columns[i].position];
    pipe_push(pipe, &block);
    return true;
}

static Source *scan_blocks(Context *context, const Relation *relation, const ScanRequest *request)
{
    const BlocksRelation *self = (const BlocksRelation *)relation;
    Source source = { NULL, NULL, read_block, self->count, relation->estimated_rows };
    return &ARENA_NEW(context->shared, BlocksSource, source, self->blocks, request->columns, request->column_count)
                ->source;
}

const Relation *relation_of_blocks(Context *context, Str name, Fields fields, const Block *blocks, u32 count)
{
    Relation relation = { .name = name, .fields = fields, .scan = scan_blocks, .promises_order = true };
    for (u32 i = 0; i < count; i++)
        relation.estimated_rows += blocks[i].rows;
    blocks = arena_copy(context->shared, blocks, count * sizeof *blocks);
    return &ARENA_NEW(context->shared, BlocksRelation, relation, blocks, count)->relation;
}
