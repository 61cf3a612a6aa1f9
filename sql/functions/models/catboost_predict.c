#include <math.h>

#include "runtime/base/city_hash.h"
#include "runtime/base/hash.h"
#include "sql/functions/models/catboost.h"

/* Each tree is applied to this many rows at once, whose inputs stay in the cache. */
#define TILE 256
#define KEY_MULTIPLIER 0x4906ba494954cb65

typedef struct {
    const CatBoost *model;
    u32 rows;
    f32 (*inputs)[TILE];
    u32 (*hashes)[TILE]; /* of each categorical feature */
} Tile;

u32 *catboost_find_key(const CatKeys *keys, u64 key)
{
    for (u64 at = hash_u64(key);; at++) {
        u32 *slot = &keys->slots[at & keys->slot_mask];
        if (!*slot || keys->keys[*slot - 1] == key)
            return slot;
    }
}

static void take_features(const Tile *tile, const Vector *const *features, u32 start)
{
    const TrainedModel *model = &tile->model->model;
    for (u32 i = 0; i < model->number_count; i++) {
        const f32 *numbers = (const f32 *)features[i]->data + start;
        f32 missing = tile->model->nan_is_high[i] ? INFINITY : -INFINITY;
        for (u32 row = 0; row < tile->rows; row++)
            tile->inputs[i][row] = isnan(numbers[row]) ? missing : numbers[row];
    }
    for (u32 i = 0; i < model->category_count; i++) {
        const Str *strings = (const Str *)features[model->number_count + i]->data + start;
        for (u32 row = 0; row < tile->rows; row++)
            tile->hashes[i][row] = (u32)city_hash64(strings[row]);
    }
}

INLINE u64 key_part(const Tile *tile, const CatKeyPart *part, u32 row)
{
    if (part->kind == KEY_IS_ABOVE)
        return tile->inputs[part->split.input][row] > part->split.border;
    u32 hash = tile->hashes[part->value.category][row];
    return part->kind == KEY_IS_VALUE ? hash == part->value.hash : (u64)(i32)hash;
}

static void derive_inputs(const Tile *tile)
{
    u32 input = tile->model->model.number_count;
    FOR_EACH (value, tile->model->one_hot) {
        for (u32 row = 0; row < tile->rows; row++)
            tile->inputs[input][row] = tile->hashes[value->category][row] == value->hash ? 1 : 0;
        input++;
    }
    FOR_EACH (counter, tile->model->counters) {
        u64 keys[TILE] = { 0 };
        FOR_EACH (part, counter->parts)
            for (u32 row = 0; row < tile->rows; row++)
                keys[row] = KEY_MULTIPLIER * (keys[row] + KEY_MULTIPLIER * key_part(tile, part, row));
        for (u32 row = 0; row < tile->rows; row++)
            tile->inputs[input][row] = counter->values[*catboost_find_key(counter->keys, keys[row])];
        input++;
    }
}

KERNEL void add_level(u32 *restrict leaves, const f32 *inputs, f32 border, u32 bit, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        leaves[row] |= inputs[row] > border ? bit : 0;
}

static void find_leaves(const Tile *tile, const CatTree *tree, u32 *leaves)
{
    memset(leaves, 0, tile->rows * sizeof *leaves);
    for (u32 level = 0; level < tree->levels.count; level++) {
        CatSplit split = tree->levels.items[level];
        add_level(leaves, tile->inputs[split.input], split.border, 1U << level, tile->rows);
    }
    for (u32 row = 0; tree->nodes.count && row < tile->rows; row++) {
        i32 at = (i32)tree->nodes.count - 1;
        while (at >= 0) {
            const CatNode *node = &tree->nodes.items[at];
            at = node->children[tile->inputs[node->split.input][row] > node->split.border];
        }
        leaves[row] = ~at;
    }
}

void catboost_predict(const Batch *batch, const Vector *const *features, f64 *outputs)
{
    const CatBoost *self = batch->call->data;
    size_t output_count = self->model.output_count;
    u32 input_count = self->model.number_count + self->one_hot.count + self->counters.count;
    Tile tile = { self, .inputs = arena_array(batch->arena, input_count, sizeof *tile.inputs),
                  .hashes = arena_array(batch->arena, self->model.category_count, sizeof *tile.hashes) };
    for (u32 start = 0; start < batch->rows; start += TILE) {
        context_check(batch->context);
        tile.rows = MIN(TILE, batch->rows - start);
        take_features(&tile, features, start);
        derive_inputs(&tile);
        FOR_EACH (tree, self->trees) {
            u32 leaves[TILE];
            find_leaves(&tile, tree, leaves);
            for (size_t output = 0; output < output_count; output++)
                for (u32 row = 0; row < tile.rows; row++)
                    outputs[output * batch->rows + start + row] +=
                        tree->leaves.items[leaves[row] * output_count + output];
        }
    }
    for (size_t output = 0; output < output_count; output++, outputs += batch->rows)
        for (u32 row = 0; row < batch->rows; row++)
            outputs[row] = outputs[row] * self->scale + self->biases[output];
}
