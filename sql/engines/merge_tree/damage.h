/* How errors name a part that cannot be read. */
#pragma once

#include "runtime/base/error.h"
#include "storage/catalog/catalog.h"

/* Such as "all_1_1_0 of table db.t". */
const char *damage_title(Arena *arena, const CatalogPart *part);
/* Fails if the part's row in the catalog is damaged. */
void damage_check_row(const CatalogPart *part);
/* Whether the error says that this part could not be read. */
bool damage_is_blamed(Arena *arena, const Error *error, const CatalogPart *part);
