/* Between ORC's types and Stoa's. */
#pragma once

#include "sql/formats/orc/metadata.h"

/* A column as it is read. */
typedef struct OrcNode OrcNode;
struct OrcNode {
    OrcKind kind;
    u32 number;
    u32 end;
    const Type *type;
    u32 child_count;
    OrcNode *children;
};

typedef struct {
    OrcColumns columns;
    /* For the types to show a user, which say more than those in which values are decoded. */
    bool infers;
    const OrcEncoding *encodings; /* if strings with a dictionary there are to be LowCardinality */
} OrcSchema;

/* Fails with NOT_IMPLEMENTED if Stoa has no such type. */
OrcNode orc_node(Arena *arena, const OrcSchema *schema, u32 number);
/* In the region. Fails with ILLEGAL_COLUMN if ORC has no such type. */
OrcColumns orc_columns_of(Context *context, Fields fields);
