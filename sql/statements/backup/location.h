/* The places that BACKUP and RESTORE name. A new kind of place is a row in location.c, and a medium. */
#pragma once

#include "sql/context.h"
#include "sql/outside/web/bucket.h"
#include "sql/syntax/ast.h"
#include "storage/backup/medium.h"

typedef struct {
    const struct LocationKind *kind;
    Str path;       /* or an object's key */
    Bucket *bucket; /* NULL for a file */
    Nodes shown;    /* the arguments of `text` */
    Str text;       /* SQL that names it in any session. It is shown, and stored in backups */
} Location;

/* Evaluates a call such as File('name'). A base that is in the same bucket as the backup `beside` it, which may be
 * NULL, takes that one's credentials if it has none. */
Location location_of(Context *context, const Node *call, const Location *beside);
/* Both check the user's grants, and last as long as context->arena. */
MediumWriter *location_create(Context *context, const Location *location);
/* NULL if nothing is there. */
MediumReader *location_open(Context *context, const Location *location);

/* file_medium.c: the path stays inside the backups folder. */
MediumWriter *file_medium_create(Context *context, const Location *location);
MediumReader *file_medium_open(Context *context, const Location *location);

/* s3_medium.c */
void s3_medium_locate(Context *context, Location *location, const Node *call, const Location *beside);
MediumWriter *s3_medium_create(Context *context, const Location *location);
MediumReader *s3_medium_open(Context *context, const Location *location);
