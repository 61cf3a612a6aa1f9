#include "sql/functions/models/bayes_model.h"

#include <math.h>

#include "runtime/column/sort.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/keyed/reader.h"
#include "sql/engines/words.h"
#include "sql/functions/cast.h"

#define PRIORS_TOLERANCE 1e-6

/* How often one class had an n-gram. */
typedef struct Sighting {
    struct Sighting *next;
    u32 class;
    f64 count;
    f64 log_gain; /* over never having had it */
} Sighting;

/* NULL if it is not given. */
static const Vector *option_value(Context *context, const DictionaryClause *clause, const char *name, const char *type)
{
    const Node *node = dictionary_option(clause, name);
    return node ? vector_cast(context, context->shared, analyze_constant(context, node),
                              type_parse(context->shared, str_of(type)), CAST_EXACT)
                : NULL;
}

static void find_columns(Context *context, BayesLayout *layout, Str class_name)
{
    const Table *table = layout->keyed->table;
    const Field *fields = table->fields.items;
    if (table->fields.count != 3 || layout->keyed->keys.count != 1 || fields[0].type->id != TYPE_STRING ||
        fields[1].type->id > TYPE_UINT64 || fields[2].type->id > TYPE_UINT64)
        fail(BAD_ARGUMENTS,
             "A NAIVE_BAYES dictionary has a String key, and two unsigned integers: a class and a count");
    layout->class_column = table_find_column(table, class_name);
    if (layout->class_column != 1 && layout->class_column != 2)
        fail(BAD_ARGUMENTS, "The CLASS_ATTRIBUTE of NAIVE_BAYES must name an attribute");
    layout->count_column = 3 - layout->class_column;
}

const BayesLayout *bayes_layout(Context *context, const Keyed *keyed)
{
    Arena *shared = context->shared;
    const DictionaryClause *clause = &keyed->table->definition->create.dictionary->layout;
    if (!dictionary_of(keyed->table).classifies)
        fail(BAD_ARGUMENTS, "The layout of the dictionary `%s` is not NAIVE_BAYES", keyed->table->stored.name.data);
    FOR_EACH (option, clause->options)
        if (!word_is_among(option->name, "CLASS_ATTRIBUTE N MODE ALPHA PRIORS_MODE PRIORS START_TOKEN END_TOKEN "
                                         "STORE_SOURCE"))
            fail(BAD_ARGUMENTS, "NAIVE_BAYES has no option %s", option->name.data);
    BayesLayout *layout = ARENA_NEW(shared, BayesLayout, keyed);
    find_columns(context, layout, dictionary_option_text(shared, clause, "CLASS_ATTRIBUTE"));
    const Vector *size = option_value(context, clause, "N", "Int64");
    layout->shape = ngram_shape(
        shared, size ? vector_integer(size, 0) : 0, dictionary_option_text(shared, clause, "MODE"),
        dictionary_option_text(shared, clause, "START_TOKEN"), dictionary_option_text(shared, clause, "END_TOKEN"));
    const Vector *alpha = option_value(context, clause, "ALPHA", "Float64");
    layout->alpha = alpha ? vector_f64(alpha, 0) : 1;
    if (!(layout->alpha > 0) || isinf(layout->alpha))
        fail(BAD_ARGUMENTS, "The ALPHA of NAIVE_BAYES must be finite and above 0");
    Str priors_mode = dictionary_option_text(shared, clause, "PRIORS_MODE");
    const Vector *priors = option_value(context, clause, "PRIORS", "Array(Tuple(UInt32, Float64))");
    if (priors ? !str_is(priors_mode, "explicit")
               : priors_mode.size && !word_is_among(priors_mode, "proportional uniform"))
        fail(BAD_ARGUMENTS, "PRIORS_MODE is 'proportional', 'uniform', or with PRIORS 'explicit'");
    layout->has_equal_priors = str_is(priors_mode, "uniform");
    if (priors) {
        Span span = vector_span(priors, 0);
        const Vector *pairs = vector_slice(shared, vector_flatten(shared, priors)->children[0], span.start, span.size);
        layout->priors = vector_flatten(shared, pairs);
    }
    return layout;
}

static f64 stated_prior(const Vector *priors, u32 class_count, u32 label)
{
    f64 prior = 0;
    f64 total = 0;
    for (u32 i = 0; i < priors->rows; i++) {
        total += vector_f64(priors->children[1], i);
        if (vector_integer(priors->children[0], i) == label)
            prior = vector_f64(priors->children[1], i);
    }
    if (priors->rows != class_count || !(prior > 0) || !(fabs(total - 1) <= PRIORS_TOLERANCE))
        fail(BAD_ARGUMENTS, "PRIORS must give each of the %u classes a share above 0, and add up to 1", class_count);
    return prior;
}

/* The rows of one class come together, so its sighting is the n-gram's first. */
static void add_sighting(BayesModel *model, Str ngram, f64 count)
{
    Sighting *sighting = name_map_get(&model->ngrams, ngram);
    if (!sighting || sighting->class != model->classes.count - 1) {
        sighting = ARENA_NEW(model->ngrams.arena, Sighting, sighting, model->classes.count - 1);
        name_map_set(&model->ngrams, ngram, sighting);
    }
    sighting->count += count;
    sighting->log_gain = log1p(sighting->count / model->layout->alpha);
}

/* As the text of a query would give it. */
static Str checked_ngram(Arena *arena, Arena *scratch, NgramShape shape, Str written)
{
    shape.start = shape.end = STR("");
    arena_reset(scratch);
    Ngrams ngrams = ngrams_of(scratch, scratch, &shape, written);
    if (ngrams.count != 1)
        fail(BAD_ARGUMENTS, "The dictionary's n-gram '%.*s' does not have the %u units that its layout states",
             STR_ARG(written), shape.size);
    return str_equal(ngrams.items[0], written) ? written : str_copy(arena, ngrams.items[0]);
}

/* The n-gram, the class and the count. */
static Block read_rows(Context *context, Arena *arena, const BayesLayout *layout)
{
    const Keyed *keyed = layout->keyed;
    KeyedReader *reader = keyed_open(context, arena, keyed);
    u32 *rows = ARENA_ARRAY(arena, u32, keyed->rows);
    for (u32 row = 0; row < keyed->rows; row++)
        rows[row] = row;
    const u32 positions[] = { 0, layout->class_column, layout->count_column };
    Block block = block_new(arena, COUNT_OF(positions), keyed->rows);
    for (u32 i = 0; i < block.count; i++) {
        const Vector *fallback = vector_defaults(arena, keyed->table->fields.items[positions[i]].type, 1);
        block.columns[i] = keyed_take(reader, arena, positions[i], fallback, rows, keyed->rows);
    }
    return block;
}

/* Returns each class's count of n-grams. */
static const f64 *count_sightings(Arena *arena, BayesModel *model, const Block *rows)
{
    Arena *scratch = arena_child(arena);
    LIST(f64) totals = { 0 };
    const u32 *order = sort_rows(arena, rows, &(SortKey){ 1 }, 1, rows->rows);
    for (const u32 *row = order; row < order + rows->rows; row++) {
        u64 label = vector_integer(rows->columns[1], *row);
        f64 count = vector_f64(rows->columns[2], *row);
        if (label > UINT32_MAX)
            fail(BAD_ARGUMENTS, "The class %lu does not fit a UInt32", label);
        if (count == 0)
            continue;
        if (!totals.count || label != model->classes.items[totals.count - 1].label) {
            LIST_ADD(arena, &model->classes, (BayesClass){ label });
            LIST_ADD(arena, &totals, 0);
        }
        totals.items[totals.count - 1] += count;
        add_sighting(model, checked_ngram(arena, scratch, model->layout->shape, vector_str(rows->columns[0], *row)),
                     count);
    }
    return totals.items;
}

const BayesModel *bayes_train(Context *context, Arena *arena, const BayesLayout *layout)
{
    BayesModel *model = ARENA_NEW(arena, BayesModel, layout, .ngrams = { arena });
    Block rows = layout->keyed->rows ? read_rows(context, arena, layout) : (Block){ 0 };
    const f64 *totals = rows.rows ? count_sightings(arena, model, &rows) : NULL;
    u32 count = model->classes.count;
    if (!totals)
        fail(BAD_ARGUMENTS, "The dictionary `%s` has no n-grams to learn from", layout->keyed->table->stored.name.data);
    f64 all = 0;
    for (u32 i = 0; i < count; i++)
        all += totals[i];
    for (u32 i = 0; i < count; i++) {
        BayesClass *class = &model->classes.items[i];
        f64 prior = layout->has_equal_priors ? 1.0 / count : totals[i] / all;
        class->log_prior = log(layout->priors ? stated_prior(layout->priors, count, class->label) : prior);
        class->log_unseen = log(layout->alpha) - log(totals[i] + layout->alpha * model->ngrams.count);
    }
    return model;
}

const f64 *bayes_scores(Arena *arena, const BayesModel *model, Str text)
{
    u32 count = model->classes.count;
    f64 *scores = ARENA_ZEROED(arena, f64, count);
    u32 known = 0;
    Ngrams ngrams = ngrams_of(arena, arena, &model->layout->shape, text);
    FOR_EACH (ngram, ngrams) {
        const Sighting *sighting = name_map_get(&model->ngrams, *ngram);
        known += sighting != NULL;
        for (; sighting; sighting = sighting->next)
            scores[sighting->class] += sighting->log_gain;
    }
    for (u32 i = 0; i < count; i++)
        scores[i] += model->classes.items[i].log_prior + known * model->classes.items[i].log_unseen;
    return scores;
}
