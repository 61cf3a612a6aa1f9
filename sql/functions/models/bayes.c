/* Classifying text with a NAIVE_BAYES dictionary. */
#include <math.h>
#include <stdlib.h>

#include "runtime/column/builder.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/models/bayes_model.h"

typedef enum { BEST_CLASS, BEST_GUESS, ALL_GUESSES } Answer;

typedef struct {
    u32 label;
    f64 probability;
} Guess;

/* The earliest of equals. */
static u32 likeliest(const f64 *scores, u32 count)
{
    u32 best = 0;
    for (u32 i = 1; i < count; i++)
        best = scores[i] > scores[best] ? i : best;
    return best;
}

static Guess *guesses_from(Arena *arena, const BayesModel *model, const f64 *scores, u32 best)
{
    Guess *guesses = ARENA_ARRAY(arena, Guess, model->classes.count);
    f64 total = 0;
    for (u32 i = 0; i < model->classes.count; i++) {
        guesses[i] = (Guess){ model->classes.items[i].label, i == best ? 1 : exp(scores[i] - scores[best]) };
        total += guesses[i].probability;
    }
    for (u32 i = 0; i < model->classes.count; i++)
        guesses[i].probability /= total;
    return guesses;
}

static int compare_guesses(const void *left, const void *right)
{
    const Guess *a = left;
    const Guess *b = right;
    if (a->probability != b->probability)
        return a->probability < b->probability ? 1 : -1;
    return (a->label > b->label) - (a->label < b->label);
}

static void add_guess(Builder *tuples, Guess guess)
{
    builder_add(tuples);
    builder_add_integer(&tuples->children[0], guess.label);
    *(f64 *)builder_add(&tuples->children[1]) = guess.probability;
}

static const Vector *run_classifier(const Batch *batch)
{
    const BayesModel *model = batch->state;
    Answer answer = *(const Answer *)batch->call->function->data;
    Builder results = builder_start(batch->arena, batch->call->result, batch->rows);
    Arena *scratch = arena_child(batch->arena);
    for (u32 row = 0; row < batch->rows; row++) {
        const f64 *scores = bayes_scores(scratch, model, vector_str(batch->arguments[1], row));
        u32 best = likeliest(scores, model->classes.count);
        if (answer == BEST_CLASS) {
            builder_add_integer(&results, model->classes.items[best].label);
        } else if (answer == BEST_GUESS) {
            add_guess(&results, guesses_from(scratch, model, scores, best)[best]);
        } else {
            Guess *guesses = guesses_from(scratch, model, scores, best);
            qsort(guesses, model->classes.count, sizeof *guesses, compare_guesses);
            for (u32 i = 0; i < model->classes.count; i++)
                add_guess(results.children, guesses[i]);
            builder_end_array(&results);
        }
        arena_reset(scratch);
    }
    return builder_finish(&results);
}

static void *open_model(Context *context, Arena *arena, const Call *call)
{
    return (void *)bayes_train(context, arena, call->data);
}

static void bind_classifier(Context *context, Call *call)
{
    call_expect(context, call, 1, call->types[1]->id == TYPE_STRING, "a String");
    Answer answer = *(const Answer *)call->data;
    TableName name = keyed_parse_name(context, call_constant_str(context, call, 0));
    const Type *fields[] = { type_of(TYPE_UINT32), type_of(TYPE_FLOAT64) };
    const Type *guess = type_tuple(context->shared, fields, (Str[]){ STR("class_id"), STR("probability") }, 2);
    call->result = answer == BEST_CLASS ? fields[0] : answer == BEST_GUESS ? guess : type_array(context->shared, guess);
    call->data = bayes_layout(context, keyed_named(context, name, ENGINE_DICTIONARY));
    call->open = open_model;
    call->costly = true;
}

static const Vector *run_ngrams(const Batch *batch)
{
    Builder arrays = builder_start(batch->arena, batch->call->result, batch->rows);
    Arena *scratch = arena_child(batch->arena);
    for (u32 row = 0; row < batch->rows; row++) {
        Ngrams ngrams = ngrams_of(batch->arena, scratch, batch->call->data, vector_str(batch->arguments[0], row));
        FOR_EACH (ngram, ngrams)
            builder_add_view(arrays.children, *ngram);
        builder_end_array(&arrays);
        arena_reset(scratch);
    }
    return builder_finish(&arrays);
}

static void bind_ngrams(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_STRING, "a String");
    Str start = call->count > 3 ? call_constant_str(context, call, 3) : STR("");
    Str end = call->count > 4 ? call_constant_str(context, call, 4) : STR("");
    NgramShape shape = ngram_shape(context->shared, call_constant_integer(context, call, 1),
                                   call_constant_str(context, call, 2), start, end);
    call->data = arena_copy(context->shared, &shape, sizeof shape);
    call->count = 1;
    call->result = type_array(context->shared, type_of(TYPE_STRING));
    call->costly = true;
}

// clang-format off
const Function bayes_functions[] = {
    { "naiveBayesClassifier", 2, 2, bind_classifier, run_classifier, &(const Answer){ BEST_CLASS },
      .doc = "The likeliest class of a text, by a NAIVE_BAYES dictionary.",
      .example = { "naiveBayesClassifier('moods', 'a fine day')" } },
    { "naiveBayesClassifierWithProb", 2, 2, bind_classifier, run_classifier, &(const Answer){ BEST_GUESS },
      .doc = "That class and its probability.", .example = { "naiveBayesClassifierWithProb('moods', 'a fine day')" } },
    { "naiveBayesClassifierWithAllProbs", 2, 2, bind_classifier, run_classifier, &(const Answer){ ALL_GUESSES },
      .doc = "Every class and its probability, the likeliest first.",
      .example = { "naiveBayesClassifierWithAllProbs('moods', 'a fine day')" } },
    { "naiveBayesNgrams", 3, 5, bind_ngrams, run_ngrams,
      .doc = "A text's n-grams of 'byte', 'codepoint' or 'token', after padding with a start and an end token if given.",
      .example = { "naiveBayesNgrams('the cat sat', 2, 'token')", "['the cat','cat sat']" } },
    { 0 },
};
// clang-format on
