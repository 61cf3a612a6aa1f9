/* The arguments of a table function or an engine that reaches another system. They are given by position, or as a
 * named collection, and either way `key = value` may follow:
 *
 *     url('http://host/a.csv', CSV)        url(exports, format = 'TSV')
 *
 * Keys are lists of words, separated by spaces. "user|username" is one key with a second spelling. */
#pragma once

#include "sql/access/privileges.h"
#include "sql/context.h"
#include "sql/syntax/ast.h"

typedef struct {
    const char *callee; /* for messages */
    Privilege privilege;
    const char *positional; /* the keys that arguments without one stand for, in order */
    const char *named;      /* the other keys */
    /* Those of both that say where a secret is sent, or how safely. None can be overridden or added while a secret of
     * the collection's stays in force, except for a URL by another of the same scheme, host and port. */
    const char *addressing;
    bool takes_any_key;
} Signature;

typedef struct {
    Str key; /* in its first spelling */
    const Node *value;
} OutsideArgument;

typedef LIST(OutsideArgument) OutsideArguments;

typedef enum {
    CALLED_BY_USER,  /* who needs the privilege, and NAMED COLLECTION to use one: a table function, or CREATE TABLE */
    CALLED_BY_TABLE, /* whose creator was checked */
} Caller;

/* A first argument that is a bare name is a collection's. For the planner, the merger and mutators. */
OutsideArguments outside_arguments(Context *context, const Signature *signature, const Node *call, Caller caller);
/* NULL if it is not given. */
const Node *outside_find(OutsideArguments arguments, const char *key);
/* In the region, and followed by a zero byte. Its `data` is NULL if it is not given. */
Str outside_text(Context *context, OutsideArguments arguments, const char *key);
/* The same, but fails with BAD_ARGUMENTS if it is not given. */
Str outside_need(Context *context, OutsideArguments arguments, const char *key);
/* A constant as text, in the region. A name stands for its spelling. */
Str outside_value(Context *context, const Node *value);
/* Whether the node is `key = value`. */
bool outside_is_keyed(const Node *argument);
