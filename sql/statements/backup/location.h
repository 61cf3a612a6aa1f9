/* The places that BACKUP and RESTORE name. A new kind of place is a row in location.c, and a medium. */
#pragma once

#include "sql/context.h"
#include "sql/syntax/ast.h"
#include "storage/backup/medium.h"

typedef struct {
    const struct LocationKind *kind;
    Names arguments;
    Str text; /* SQL that names it in any session. It is shown, and stored in backups */
} Location;

/* Evaluates a call such as File('name'). */
Location location_of(Context *context, const Node *call);
/* Both check the user's grants, and last as long as context->arena. */
MediumWriter *location_create(Context *context, const Location *location);
/* NULL if nothing is there. */
MediumReader *location_open(Context *context, const Location *location);

/* file_medium.c: `path` stays inside the backups folder. */
MediumWriter *file_medium_create(Context *context, Str path);
MediumReader *file_medium_open(Context *context, Str path);
