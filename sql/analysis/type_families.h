/* The names of types, for system.data_type_families. */
#pragma once

#include "runtime/base/base.h"

typedef struct {
    const char *name;
    bool any_case;
    const char *aliases; /* separated by commas, or NULL */
} TypeFamily;

/* False past the last. */
bool type_family_describe(u32 number, TypeFamily *family);
