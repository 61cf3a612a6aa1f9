/* Inside the analyser: see shards.c. */
#pragma once

#include "sql/analysis/scope.h"
#include "sql/cluster/remote.h"

/* What analysis->is_on_shards is to be while the right side of one of the scope's JOINs or INs is planned. */
bool runs_on_shards(const Scope *scope, bool is_global);
/* `here` is what the name means on this host. */
TableRows rows_on_shards(Scope *scope, TableName name, TableRows here, const TableSource *source);
/* IN, or the function of that name, for a set that reads the shards' own tables. */
const Expr *search_on_shards(Scope *scope, Str function, const Expr *left, const Rel *set, const Type *type);
/* `here`, unless the function tells of a host and each row is to have its own shard's answer. */
const Expr *fact_of_shard(Scope *scope, const Function *function, Exprs arguments, const Expr *here);
