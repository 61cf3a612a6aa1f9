/* The tree of CREATE, ALTER and DROP NAMED COLLECTION. */
#pragma once

#include "sql/syntax/ast.h"

typedef enum { OVERRIDING_UNSAID, OVERRIDABLE, NOT_OVERRIDABLE } Overriding;

typedef struct {
    Str key;
    Str value;
    Overriding overriding;
} CollectionEntry;

typedef LIST(CollectionEntry) CollectionEntries;

struct CollectionStatement {
    enum { COLLECTION_CREATE, COLLECTION_ALTER, COLLECTION_DROP } verb;
    Str name;
    CollectionEntries entries;
    Names deleted;
};
