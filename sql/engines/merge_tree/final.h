/* FINAL: a scan that gives the rows as the engine would fold them. */
#pragma once

#include "sql/engines/table.h"
#include "sql/plan/relation.h"

/* Whether the parts are folded already, so that an ordinary scan will do. */
bool final_changes_nothing(Context *context, const Table *table);
/* It sees only the rows that pass `folded`, unless that is NULL. */
Source *final_scan(Context *context, const Table *table, const Relation *relation, const ScanRequest *request,
                   const Expr *folded);
