/* A CatBoost model, in a form where every split asks whether an input is above a border.
 * The inputs are the numeric features, then a 0 or 1 for each one-hot value, and then the counters. */
#pragma once

#include "sql/functions/models/model.h"

#define DEEPEST_SYMMETRIC_TREE 16

typedef struct {
    u32 input;
    f32 border;
} CatSplit;

/* A categorical feature, and the hash of one of its values. */
typedef struct {
    u32 category;
    u32 hash;
} CatValue;

/* One part of the key by which a counter is looked up. */
typedef struct {
    enum { KEY_CATEGORY, KEY_IS_VALUE, KEY_IS_ABOVE } kind;
    CatValue value;
    CatSplit split;
} CatKeyPart;

/* The keys that training saw. Open addressing: a slot is 0, or a key's number plus one. */
typedef struct {
    u64 *keys;
    u32 count;
    u32 *slots;
    u32 slot_mask;
} CatKeys;

/* What CatBoost calls a CTR: a statistic of the training rows that had the same key. */
typedef struct {
    LIST(CatKeyPart) parts;
    const CatKeys *keys;
    const f32 *values; /* by slot's content, so the first is for an unseen key */
} CatCounter;

/* The children are nodes, or if negative the complements of leaves. */
typedef struct {
    CatSplit split;
    i32 children[2];
} CatNode;

typedef struct {
    LIST(CatSplit) levels; /* if it is symmetric: each gives a bit of the leaf's number, from the lowest */
    LIST(CatNode) nodes;   /* otherwise; the root is the last */
    LIST(f64) leaves;      /* each has a value for every output */
} CatTree;

typedef struct {
    TrainedModel model;
    bool *nan_is_high; /* for each numeric feature */
    LIST(CatValue) one_hot;
    LIST(CatCounter) counters;
    LIST(CatTree) trees;
    f64 scale;
    f64 *biases;
} CatBoost;

/* The slot that has the key, or the empty one where it belongs. */
u32 *catboost_find_key(const CatKeys *keys, u64 key);
void catboost_predict(const Batch *batch, const Vector *const *features, f64 *outputs);
