/* A plan that only scans, filters and computes, written over the positions of the relation's columns. */
#pragma once

#include "sql/plan/rel.h"

typedef struct {
    const Rel *top;
    const Relation *relation;
    const Expr *condition; /* may be NULL */
    Exprs values;          /* for each field of `top` */
} ScanChain;

/* What such a plan reads; NULL if it is another kind. */
const Relation *scan_chain_relation(const Rel *rel);
/* False if it is another kind, or reads more than plain columns. */
bool scan_chain_flatten(Context *context, const Rel *rel, ScanChain *chain);
/* Each rewrites what is over the fields of `top`. */
const Expr *scan_chain_expr(Context *context, const ScanChain *chain, const Expr *expr);
Exprs scan_chain_exprs(Context *context, const ScanChain *chain, Exprs exprs);
const AggregateCall *scan_chain_call(Context *context, const ScanChain *chain, const AggregateCall *call);
