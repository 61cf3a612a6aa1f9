/* Named collections: keys and values that the catalog keeps, so that statements need not hold secrets. */
#pragma once

#include "sql/context.h"
#include "sql/syntax/collection_tree.h"
#include "storage/catalog/reader.h"

/* The stored form. A collection has at least one entry, and they are in the order of their keys. */
Str collection_encode(Arena *arena, CollectionEntries entries);
CollectionEntries collection_decode(Arena *arena, Str name, const CatalogCollection *stored);
/* Checks no grant. Fails with NAMED_COLLECTION_DOESNT_EXIST. */
CollectionEntries collection_need(Context *context, Str name);
