/* Keywords that the parser and the printer must agree on. */
#pragma once

#include "sql/syntax/ast.h"

/* What may follow a column's type, and so cannot start the optional value of EPHEMERAL. */
#define COLUMN_OPTION_WORDS "DEFAULT MATERIALIZED ALIAS EPHEMERAL COMMENT CODEC STATISTICS TTL PRIMARY STORED"

/* In the order of the TRAIT_ bits. */
static const char *const trait_words[] = { "HIERARCHICAL", "BIDIRECTIONAL", "INJECTIVE", "IS_OBJECT_ID" };

/* The longest first. */
static const struct {
    const char *singular;
    const char *plural;
    Period length;
} period_units[] = {
    { "YEAR", "YEARS", { 12, 0 } },    { "MONTH", "MONTHS", { 1, 0 } },  { "WEEK", "WEEKS", { 0, 604800 } },
    { "DAY", "DAYS", { 0, 86400 } },   { "HOUR", "HOURS", { 0, 3600 } }, { "MINUTE", "MINUTES", { 0, 60 } },
    { "SECOND", "SECONDS", { 0, 1 } },
};
