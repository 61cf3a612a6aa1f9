/* Tables whose rows are looked up by key: dictionaries, and those of the engine Join.
 * Their parts are sorted by the key. Rows are numbered through the parts, in order. */
#pragma once

#include "sql/engines/table.h"
#include "sql/plan/rel.h"

/* In the region. */
typedef struct {
    const Table *table; /* with its parts */
    u32 rows;           /* also the number that stands for no row */
    Positions keys;
    bool has_range; /* its ends are then the two columns after the keys */
    bool takes_last;
    bool has_prefixes; /* its key is a network prefix, and is looked up by an IPv6 address */
} Keyed;

/* The dictionary or Join table of that name. Within a query, it is the same each time.
 * A dictionary is loaded first if it must be. Fails if there is none. */
const Keyed *keyed_named(Context *context, TableName name, Engine engine);
/* `name` or `database.name`, as a function's argument gives it. */
TableName keyed_parse_name(Context *context, Str text);
/* Whether the first argument of the function of this name names such a table. */
bool keyed_function_names_table(Str function);

/* A UInt32: the row with that key, which has the types of its columns but is never NULL. A range's point follows. */
const Expr *keyed_expr_find(Context *context, const Keyed *keyed, Exprs key);
/* The column's value in that row, or its default for no row. */
const Expr *keyed_expr_take(Context *context, const Keyed *keyed, u32 position, const Expr *row);
/* These take a UInt64 key, and the column that holds each row's parent. */
const Expr *keyed_expr_ancestors(Context *context, const Keyed *keyed, u32 position, const Expr *key);
/* Those that many `levels` below it, or with 0 all. */
const Expr *keyed_expr_descendants(Context *context, const Keyed *keyed, u32 position, const Expr *key, u64 levels);

/* Of rows whose `keys` are equal, the first or the last. Those are places among the fields. */
Rel *keyed_one_row_each(Context *context, Rel *rows, Positions keys, bool takes_last);
/* The positions of the columns that the table is sorted by. */
Positions keyed_key_positions(Context *context, const Table *table);
