/* Visits every expression and table of a tree, those in its subqueries too. */
#pragma once

#include "sql/syntax/ast.h"

/* Both callbacks are optional. */
typedef struct {
    void (*node)(void *data, const Node *node);
    /* `is_named_query`: a WITH inside the tree defines the source's name. */
    void (*source)(void *data, const TableSource *source, bool is_named_query);
    void *data;
} Visitor;

/* The node may be NULL. */
void walk_node(const Visitor *visitor, const Node *node);
void walk_select(const Visitor *visitor, const Select *select);
/* The expressions of a table's columns, elements and engine. */
void walk_create(const Visitor *visitor, const Create *create);
