/* Users, roles and profiles in a backup. `classes` are as in selection.h. */
#pragma once

#include "sql/engines/commit.h"
#include "sql/syntax/backup_tree.h"

/* Of those outside the classes it keeps only the names, by which others refer to them. */
Str entities_save(Context *context, u64 classes);
/* Adds them to the change. Returns the names of all the users that there will then be. */
Names entities_restore(Context *context, Change *change, Str saved, u64 classes, CreationMode mode);
