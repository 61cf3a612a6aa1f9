/* A small table that the planner fills in, cell by cell and row by row: a system table, or DESCRIBE's answer. */
#pragma once

#include "runtime/column/builder.h"
#include "sql/plan/relation.h"

typedef struct {
    Context *context;
    Fields fields;
    Builder *columns;
    u32 next_column;
    const ScanRequest *request; /* of a system table */
} Listing;

/* `structure` is like "name String, size UInt64". */
Listing listing_start(Context *context, const char *structure);

/* Each fills the next cell, whose column must be of that kind. Text is copied. */
void listing_add_str(Listing *listing, Str value);
void listing_add_text(Listing *listing, const char *value);
/* Without the secrets in it. */
void listing_add_sql(Listing *listing, Arena *scratch, Str sql);
void listing_add_integer(Listing *listing, u64 value);
/* NULL unless `is_known`. */
void listing_add_optional(Listing *listing, bool is_known, u64 value);
void listing_add_f64(Listing *listing, f64 value);
/* The next cell's builder, for the caller to add one row to. */
Builder *listing_next_cell(Listing *listing);
/* Fills the next `count` cells with NULL, zero or nothing. */
void listing_skip(Listing *listing, u32 count);

const Relation *listing_finish(Listing *listing, Str name);
