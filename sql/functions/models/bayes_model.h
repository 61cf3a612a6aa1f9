/* A multinomial naive Bayes classifier, trained on the rows of a NAIVE_BAYES dictionary. */
#pragma once

#include "sql/analysis/name_map.h"
#include "sql/engines/keyed/keyed.h"
#include "sql/functions/models/ngrams.h"

/* What the dictionary's layout says. */
typedef struct {
    const Keyed *keyed;
    u32 class_column;
    u32 count_column;
    NgramShape shape;
    f64 alpha;
    bool has_equal_priors;
    const Vector *priors; /* pairs of a class and its probability, or NULL */
} BayesLayout;

typedef struct {
    u32 label;
    f64 log_prior;
    f64 log_unseen; /* the likelihood of a known n-gram that it never had */
} BayesClass;

typedef struct {
    const BayesLayout *layout;
    LIST(BayesClass) classes; /* by label */
    NameMap ngrams;
} BayesModel;

/* In the region. Fails unless the dictionary has that layout, with good options. */
const BayesLayout *bayes_layout(Context *context, const Keyed *keyed);
const BayesModel *bayes_train(Context *context, Arena *arena, const BayesLayout *layout);
/* The logarithm of each class's likelihood. N-grams that no class had count for nothing. */
const f64 *bayes_scores(Arena *arena, const BayesModel *model, Str text);
