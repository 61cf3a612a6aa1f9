/* Skip indexes and projections: what is worked out from a part's rows, and kept as a further piece of the part.
 *
 * A piece's label is a hash of all that its contents depend on but the rows, so a piece made for another definition is
 * never found. Whatever changes rows under a piece drops it. A part without the piece is simply read. */
#pragma once

#include "sql/engines/merge_tree/new_piece.h"

typedef struct {
    Str name;
    u64 label;
    Exprs inputs; /* all that it computes from a row, over column positions */
} Derived;

/* Fills in the table's indexes and projections from its definition, and fails unless they are valid. */
void derived_resolve(Context *context, Table *table);
/* `recipe` says how the inputs become the piece. */
u64 derived_label(Context *context, const Table *table, Str recipe, Exprs inputs);

/* NULL if the part has none. */
const PartPiece *derived_piece(const CatalogPart *part, const Derived *derived);
bool derived_are_complete(const Table *table, const CatalogPart *part);
/* Adds the pieces that the part lacks. */
void derived_build(Context *context, const Table *table, PieceMaker *maker, CatalogPart *part);
void derived_remove(Context *context, CatalogPart *part, const Derived *derived);
/* Leaves only the pieces that the table knows, and that are still true after some rows have been deleted, or the
 * columns that `changed` marks have new values. That may be NULL. */
void derived_drop_stale(Context *context, const Table *table, CatalogPart *part, const bool *changed, bool deletes);

/* `expr` with columns[i] in place of each known[i], which may be NULL. NULL if it reads anything else, or varies. */
const Expr *expr_in_terms_of(Context *context, const Expr *expr, Exprs known, Exprs columns);
/* Column i has the type of exprs[i]. */
Exprs exprs_as_columns(Context *context, Exprs exprs);
