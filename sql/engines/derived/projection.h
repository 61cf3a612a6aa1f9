/* A projection holds a part's rows in another order, or aggregated. Its piece is a part of a table of its own. */
#pragma once

#include "sql/engines/derived/derived.h"
#include "sql/plan/rel.h"

typedef LIST(const AggregateCall *) AggregateCalls;

struct Projection {
    Derived derived;
    const Select *select;
    bool aggregates;
    /* Both are over the positions of the table's columns. */
    Exprs values; /* the sorting key's come first; when it aggregates, they are the keys of its groups */
    AggregateCalls calls;
    /* Has a column for each value, and then one of saved states for each call. A group may have several rows. */
    const Table *storage;
};

/* projection.c */
const Projection *projection_resolve(Context *context, const Table *table, const ProjectionDefinition *definition);
/* Its ORDER BY or GROUP BY. */
Nodes projection_key_nodes(Arena *arena, const Select *select);

/* projection_build.c. The part must have a row that is not deleted. */
PartPiece projection_build(Context *context, const Table *table, const Projection *projection, PieceMaker *maker,
                           const CatalogPart *record);

/* projection_choice.c. Changes a plan whose conditions have been pushed and whose columns pruned. */
void read_projections(Context *context, Rel *plan);
