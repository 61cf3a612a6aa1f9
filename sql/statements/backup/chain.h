/* A backup that exists, and the earlier ones that hold some of its pieces. It lasts as long as context->arena. */
#pragma once

#include "sql/statements/backup/location.h"
#include "storage/backup/archive.h"

typedef struct {
    Context *context;
    Location location;
    Manifest manifest; /* in the region */
    Archive **holders; /* itself, and then each base once it is opened */
} Chain;

/* Fails with BACKUP_NOT_FOUND. */
Chain *chain_open(Context *context, const Location *location);
/* Says where one of its bases is now. Fails with WRONG_BASE_BACKUP if that is none of them. */
void chain_move_base(Chain *chain, const Location *location);
/* The archive that has the extent's bytes. Fails unless that is where it was, and is the same backup. */
Archive *chain_holder(Chain *chain, const Extent *extent);
