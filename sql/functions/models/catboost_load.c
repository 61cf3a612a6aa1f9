/* Reads what CatBoost's save_model(format='json') writes. */
#include "sql/engines/words.h"
#include "sql/functions/digests/json_values.h"
#include "sql/functions/models/catboost.h"

#define ONE_HOT_BORDER 0.5f
#define DEEPEST_TREE 256

/* What training counted for each key. Counters with other priors share it. */
typedef struct {
    Str identifier;
    Str object;
    CatKeys *keys; /* NULL until it is first used */
    u32 width;     /* numbers for each key */
    f64 *counts;   /* by slot's content, so the first are zeros */
    f64 denominator;
} CountTable;

typedef struct {
    const ModelFile *file;
    Arena *shared;
    CatBoost *model;
    LIST(CatSplit) splits; /* a tree names them by their places here */
    LIST(CountTable) tables;
} Loader;

static void add_splits(Loader *loader, u32 input, Str feature)
{
    ModelNumbers borders = model_numbers(loader->file, model_find(loader->file, feature, "borders"));
    FOR_EACH (border, borders)
        LIST_ADD(loader->file->scratch, &loader->splits, (CatSplit){ input, (f32)*border });
}

/* It may be written with a sign or without. */
static u32 hash_of(const ModelFile *file, Str value)
{
    f64 number = model_number(file, value);
    model_expect(file, number >= INT32_MIN && number <= UINT32_MAX, "a category's hash is out of range");
    return (u32)(i64)number;
}

static JsonValues features_of(const ModelFile *file, Str info, const char *key)
{
    JsonValues features = model_values(file, model_find(file, info, key));
    for (u32 i = 0; i < features.count; i++)
        model_expect(file, model_index(file, features.items[i], "feature_index", MOST_MODEL_FEATURES) == i,
                     "its features are not numbered in order");
    return features;
}

static void load_features(Loader *loader, Str info)
{
    const ModelFile *file = loader->file;
    CatBoost *self = loader->model;
    if (json_count(model_find(file, info, "text_features")) || json_count(model_find(file, info, "embedding_features")))
        fail(NOT_IMPLEMENTED, "The model '%s' has text or embedding features", file->name.data);
    JsonValues numbers = features_of(file, info, "float_features");
    JsonValues categories = features_of(file, info, "categorical_features");
    self->model.number_count = numbers.count;
    self->model.category_count = categories.count;
    self->nan_is_high = ARENA_ARRAY(loader->shared, bool, numbers.count);
    for (u32 i = 0; i < numbers.count; i++) {
        self->nan_is_high[i] = str_is(model_find(file, numbers.items[i], "has_nans"), "true") &&
                               str_is(model_text(file, numbers.items[i], "nan_value_treatment"), "AsTrue");
        add_splits(loader, i, numbers.items[i]);
    }
    for (u32 i = 0; i < categories.count; i++) {
        JsonValues values = model_values(file, model_find(file, categories.items[i], "values"));
        FOR_EACH (value, values) {
            LIST_ADD(file->scratch, &loader->splits, (CatSplit){ numbers.count + self->one_hot.count, ONE_HOT_BORDER });
            LIST_ADD(loader->shared, &self->one_hot, (CatValue){ i, hash_of(file, *value) });
        }
    }
}

static void load_counts(const Loader *loader, CountTable *table)
{
    const ModelFile *file = loader->file;
    u32 stride = model_index(file, table->object, "hash_stride", MOST_MODEL_OUTPUTS);
    JsonValues cells = model_values(file, model_member(file, table->object, "hash_map"));
    model_expect(file, stride >= 2 && cells.count % stride == 0, "a counter's table has the wrong size");
    u32 most = cells.count / stride;
    u32 slot_count = next_power_of_two(2 * (u64)most + 1);
    CatKeys *keys = ARENA_NEW(loader->shared, CatKeys, ARENA_ARRAY(loader->shared, u64, most), 0,
                              ARENA_ZEROED(loader->shared, u32, slot_count), slot_count - 1);
    table->keys = keys;
    table->width = stride - 1;
    table->counts = ARENA_ZEROED(file->scratch, f64, (size_t)(most + 1) * table->width);
    table->denominator = model_number(file, model_member(file, table->object, "counter_denominator"));
    for (u32 at = 0; at < cells.count; at += stride) {
        u64 key = 0;
        model_expect(file, json_read_number(file->scratch, type_of(TYPE_UINT64), cells.items[at], &key),
                     "a counter's key is not a number");
        /* The export also holds an empty slot of CatBoost's own table. */
        if (key == UINT64_MAX)
            continue;
        keys->keys[keys->count++] = key;
        *catboost_find_key(keys, key) = keys->count;
        for (u32 i = 0; i < table->width; i++)
            table->counts[(size_t)keys->count * table->width + i] = model_number(file, cells.items[at + 1 + i]);
    }
}

static const CountTable *find_table(const Loader *loader, Str identifier)
{
    CountTable *found = NULL;
    FOR_EACH (table, loader->tables)
        found = str_equal(table->identifier, identifier) ? table : found;
    model_expect(loader->file, found, "a counter has no table");
    if (!found->keys)
        load_counts(loader, found);
    return found;
}

/* Each is (good + prior numerator) / (total + prior denominator), shifted and scaled, in floats as CatBoost does it. */
static const f32 *counter_values(const Loader *loader, Str counter, const CountTable *table)
{
    const ModelFile *file = loader->file;
    Str type = model_text(file, counter, "ctr_type");
    bool is_frequency = word_is_among(type, "Counter FeatureFreq");
    bool is_mean = word_is_among(type, "BinarizedTargetMeanValue FloatTargetMeanValue");
    bool is_bucket = str_is(type, "Buckets");
    model_expect(file, is_frequency || (is_mean && table->width == 2) || is_bucket || str_is(type, "Borders"),
                 "a counter is of an unknown type");
    u32 border = is_frequency || is_mean ? 0 : model_index(file, counter, "target_border_idx", table->width);
    f32 numerator = (f32)model_number(file, model_member(file, counter, "prior_numerator"));
    f32 denominator = (f32)model_number(file, model_member(file, counter, "prior_denomerator"));
    f32 shift = (f32)model_number(file, model_member(file, counter, "shift"));
    f32 scale = (f32)model_number(file, model_member(file, counter, "scale"));
    f32 *values = ARENA_ARRAY(loader->shared, f32, table->keys->count + 1);
    for (size_t key = 0; key <= table->keys->count; key++) {
        const f64 *counts = table->counts + key * table->width;
        f64 good = is_frequency || is_mean ? counts[0] : 0;
        f64 total = is_frequency ? table->denominator : is_mean ? counts[1] : 0;
        for (u32 bucket = 0; !is_frequency && !is_mean && bucket < table->width; bucket++) {
            total += counts[bucket];
            good += (is_bucket ? bucket == border : bucket > border) ? counts[bucket] : 0;
        }
        values[key] = (((f32)good + numerator) / ((f32)total + denominator) + shift) * scale;
    }
    return values;
}

static CatKeyPart key_part_of(const Loader *loader, Str element)
{
    const ModelFile *file = loader->file;
    const TrainedModel *model = &loader->model->model;
    Str kind = model_text(file, element, "combination_element");
    if (str_is(kind, "float_feature"))
        return (CatKeyPart){ KEY_IS_ABOVE,
                             .split = { model_index(file, element, "float_feature_index", model->number_count),
                                        (f32)model_number(file, model_member(file, element, "border")) } };
    u32 category = model_index(file, element, "cat_feature_index", model->category_count);
    if (str_is(kind, "cat_feature_value"))
        return (CatKeyPart){ KEY_CATEGORY, { category } };
    model_expect(file, str_is(kind, "cat_feature_exact_value"), "a counter's key has an unknown part");
    return (CatKeyPart){ KEY_IS_VALUE, { category, hash_of(file, model_member(file, element, "value")) } };
}

static void load_counters(Loader *loader, Str info)
{
    const ModelFile *file = loader->file;
    CatBoost *self = loader->model;
    for (JsonItems tables = json_items(model_find(file, file->root, "ctr_data"));
         tables.has_keys && json_next(&tables);)
        LIST_ADD(file->scratch, &loader->tables, (CountTable){ json_text(file->scratch, tables.key), tables.value });
    JsonValues listed = model_values(file, model_find(file, info, "ctrs"));
    FOR_EACH (written, listed) {
        const CountTable *table = find_table(loader, model_text(file, *written, "identifier"));
        CatCounter counter = { .keys = table->keys, .values = counter_values(loader, *written, table) };
        JsonValues elements = model_values(file, model_member(file, *written, "elements"));
        FOR_EACH (element, elements)
            LIST_ADD(loader->shared, &counter.parts, key_part_of(loader, *element));
        add_splits(loader, self->model.number_count + self->one_hot.count + self->counters.count, *written);
        LIST_ADD(loader->shared, &self->counters, counter);
    }
}

static CatSplit split_of(const Loader *loader, Str split)
{
    u32 index = model_index(loader->file, split, "split_index", loader->splits.count);
    return loader->splits.items[index];
}

/* `values` is an array, or one number. */
static void add_leaves(const Loader *loader, CatTree *tree, Str values, u32 leaf_count)
{
    const ModelFile *file = loader->file;
    TrainedModel *model = &loader->model->model;
    JsonValues listed = json_is_number(values) ? (JsonValues){ &values, 1 } : model_values(file, values);
    if (!model->output_count)
        model->output_count = MAX(1, MIN(listed.count / leaf_count, MOST_MODEL_OUTPUTS));
    model_expect(file, listed.count == leaf_count * model->output_count, "a tree has the wrong number of values");
    FOR_EACH (value, listed)
        LIST_ADD(loader->shared, &tree->leaves, model_number(file, *value));
}

static CatTree symmetric_tree(const Loader *loader, Str written)
{
    const ModelFile *file = loader->file;
    CatTree tree = { 0 };
    Str splits = model_find(file, written, "splits");
    JsonValues levels = model_values(file, str_is(splits, "null") ? JSON_NONE : splits);
    model_expect(file, levels.count <= DEEPEST_SYMMETRIC_TREE, "a tree is too deep");
    FOR_EACH (level, levels)
        LIST_ADD(loader->shared, &tree.levels, split_of(loader, *level));
    add_leaves(loader, &tree, model_member(file, written, "leaf_values"), 1U << levels.count);
    return tree;
}

/* Returns what stands for it among its parent's children. */
static i32 add_node(const Loader *loader, CatTree *tree, Str written, u32 depth)
{
    const ModelFile *file = loader->file;
    model_expect(file, depth <= DEEPEST_TREE, "a tree is too deep");
    Str value = model_find(file, written, "value");
    if (value.data) {
        add_leaves(loader, tree, value, 1);
        return -(i32)(tree->leaves.count / loader->model->model.output_count);
    }
    CatNode node = { split_of(loader, model_member(file, written, "split")) };
    node.children[0] = add_node(loader, tree, model_member(file, written, "left"), depth + 1);
    node.children[1] = add_node(loader, tree, model_member(file, written, "right"), depth + 1);
    LIST_ADD(loader->shared, &tree->nodes, node);
    return (i32)tree->nodes.count - 1;
}

static void load_trees(const Loader *loader)
{
    const ModelFile *file = loader->file;
    Str symmetric = model_find(file, file->root, "oblivious_trees");
    JsonValues trees = model_values(file, symmetric.data ? symmetric : model_member(file, file->root, "trees"));
    model_expect(file, trees.count > 0, "it has no trees");
    FOR_EACH (written, trees) {
        CatTree tree = { 0 };
        if (symmetric.data)
            tree = symmetric_tree(loader, *written);
        else
            add_node(loader, &tree, *written, 0);
        LIST_ADD(loader->shared, &loader->model->trees, tree);
    }
}

/* Old versions write none, or one bias that is not in an array. */
static void load_scale_and_bias(const Loader *loader)
{
    const ModelFile *file = loader->file;
    CatBoost *self = loader->model;
    u32 output_count = self->model.output_count;
    self->scale = 1;
    self->biases = ARENA_ZEROED(loader->shared, f64, output_count);
    JsonValues pair = model_values(file, model_find(file, file->root, "scale_and_bias"));
    if (!pair.count)
        return;
    model_expect(file, pair.count == 2, "`scale_and_bias` is not a pair");
    self->scale = model_number(file, pair.items[0]);
    JsonValues biases =
        json_is_number(pair.items[1]) ? (JsonValues){ pair.items + 1, 1 } : model_values(file, pair.items[1]);
    model_expect(file, biases.count <= 1 || biases.count == output_count, "it has the wrong number of biases");
    for (u32 i = 0; biases.count && i < output_count; i++)
        self->biases[i] = model_number(file, biases.items[i % biases.count]);
}

const TrainedModel *catboost_load(const ModelFile *file)
{
    Arena *shared = file->context->shared;
    Loader loader = { file, shared, ARENA_NEW(shared, CatBoost, .model.predict = catboost_predict) };
    Str info = model_member(file, file->root, "features_info");
    load_features(&loader, info);
    load_counters(&loader, info);
    load_trees(&loader);
    load_scale_and_bias(&loader);
    return &loader.model->model;
}
