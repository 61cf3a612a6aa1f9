#include "sql/functions/models/xgboost_check.h"

#include <math.h>

#define NO_CHILD (-1)
/* The library holds a category in a float. */
#define MOST_CATEGORIES (1 << 24)

static ModelNumbers numbers_of(const ModelFile *file, Str object, const char *key)
{
    return model_numbers(file, model_find(file, object, key));
}

static bool is_index(f64 number, f64 end)
{
    return number >= 0 && number < end && number == floor(number);
}

static void check_categories(const ModelFile *file, Str tree, u32 node_count)
{
    ModelNumbers nodes = numbers_of(file, tree, "categories_nodes");
    ModelNumbers starts = numbers_of(file, tree, "categories_segments");
    ModelNumbers sizes = numbers_of(file, tree, "categories_sizes");
    ModelNumbers categories = numbers_of(file, tree, "categories");
    Str written_types = model_find(file, tree, "split_type");
    bool is_sound = starts.count == nodes.count && sizes.count == nodes.count &&
                    (!written_types.data || model_numbers(file, written_types).count == node_count);
    for (u32 i = 0; is_sound && i < nodes.count; i++)
        is_sound = is_index(nodes.items[i], node_count) && is_index(starts.items[i], categories.count) &&
                   is_index(sizes.items[i] - 1, categories.count - starts.items[i]);
    FOR_EACH (category, categories)
        is_sound &= is_index(*category, MOST_CATEGORIES);
    model_expect(file, is_sound, "a tree's categories are damaged");
}

/* If the root has no parent and no node has two, a walk from the root ends. */
static void check_tree(const ModelFile *file, Str tree, u32 feature_count)
{
    u32 count = model_index(file, model_member(file, tree, "tree_param"), "num_nodes", INT32_MAX);
    ModelNumbers lefts = numbers_of(file, tree, "left_children");
    ModelNumbers rights = numbers_of(file, tree, "right_children");
    ModelNumbers parents = numbers_of(file, tree, "parents");
    ModelNumbers features = numbers_of(file, tree, "split_indices");
    model_expect(file,
                 count && lefts.count == count && rights.count == count && parents.count == count &&
                     features.count == count,
                 "a tree has the wrong number of nodes");
    bool *is_taken = ARENA_ZEROED(file->scratch, bool, count);
    is_taken[0] = true;
    for (u32 node = 0; node < count; node++) {
        model_expect(file, !node || is_index(parents.items[node], count), "a node's parent is out of range");
        if (lefts.items[node] == NO_CHILD)
            continue;
        model_expect(file, is_index(features.items[node], feature_count), "a split's feature is out of range");
        /* The library takes the right child to follow the left. */
        model_expect(file, is_index(lefts.items[node], count - 1) && rights.items[node] == lefts.items[node] + 1,
                     "a node's children are out of range");
        u32 left = (u32)lefts.items[node];
        model_expect(file, !is_taken[left] && !is_taken[left + 1], "a tree has a loop");
        is_taken[left] = is_taken[left + 1] = true;
    }
    check_categories(file, tree, count);
}

/* Returns how many trees it has. */
static u32 check_forest(const ModelFile *file, Str booster, u32 feature_count, u32 output_count)
{
    Str forest = model_member(file, booster, "model");
    JsonValues trees = model_values(file, model_member(file, forest, "trees"));
    ModelNumbers outputs = numbers_of(file, forest, "tree_info");
    Str parameters = model_member(file, forest, "gbtree_model_param");
    u32 count = model_index(file, parameters, "num_trees", INT32_MAX);
    model_expect(file, trees.count == count && outputs.count == count, "it has the wrong number of trees");
    if (model_find(file, parameters, "num_parallel_tree").data)
        model_expect(file, model_index(file, parameters, "num_parallel_tree", MAX(count, 1) + 1) > 0,
                     "a round has no trees");
    for (u32 i = 0; i < count; i++) {
        model_expect(file, model_index(file, trees.items[i], "id", count) == i, "its trees are not numbered in order");
        model_expect(file, is_index(outputs.items[i], output_count), "a tree's output is out of range");
        check_tree(file, trees.items[i], feature_count);
    }
    return count;
}

u32 xgboost_check(const ModelFile *file)
{
    Str learner = model_member(file, file->root, "learner");
    Str parameters = model_member(file, learner, "learner_model_param");
    u32 feature_count = model_index(file, parameters, "num_feature", MOST_MODEL_FEATURES);
    u32 class_count = model_index(file, parameters, "num_class", MOST_MODEL_OUTPUTS);
    bool has_targets = model_find(file, parameters, "num_target").data;
    u32 target_count = has_targets ? model_index(file, parameters, "num_target", MOST_MODEL_OUTPUTS) : 1;
    model_expect(file, feature_count && target_count, "it has no features or no targets");
    u32 output_count = MAX(class_count, target_count);

    Str booster = model_member(file, learner, "gradient_booster");
    Str kind = model_text(file, booster, "name");
    if (str_is(kind, "gbtree")) {
        check_forest(file, booster, feature_count, output_count);
    } else if (str_is(kind, "dart")) {
        u32 count = check_forest(file, model_member(file, booster, "gbtree"), feature_count, output_count);
        model_expect(file, numbers_of(file, booster, "weight_drop").count == count, "a tree has no weight");
    } else {
        model_expect(file, str_is(kind, "gblinear"), "its booster is unknown");
        ModelNumbers weights = numbers_of(file, model_member(file, booster, "model"), "weights");
        model_expect(file, weights.count == (u64)(feature_count + 1) * output_count,
                     "it has the wrong number of weights");
    }
    return feature_count;
}
