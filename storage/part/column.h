#pragma once

#include "runtime/column/vector.h"
#include "storage/encoding/codec.h"

/* A table's column, as writers and readers of parts know it. Only the id and the type's layout are stored. */
typedef struct {
    u64 id;
    const Type *type;
    Str name;    /* for messages */
    Codec codec; /* for writers */
} PartColumn;
