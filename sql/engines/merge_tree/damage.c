#include "sql/engines/merge_tree/damage.h"

const char *damage_title(Arena *arena, const CatalogPart *part)
{
    const char *name = catalog_part_name(arena, part).data;
    return part->table_name.size ? str_format(arena, "%s of table %s", name, part->table_name.data).data : name;
}

void damage_check_row(const CatalogPart *part)
{
    if (!part->is_damaged)
        return;
    Arena *arena = arena_create();
    Error error;
    error_set(&error, CHECKSUM_DOESNT_MATCH,
              "The catalog's record is damaged: its checksum does not match (in part %s)", damage_title(arena, part));
    arena_destroy(arena);
    fail_with(&error);
}

bool damage_is_blamed(Arena *arena, const Error *error, const CatalogPart *part)
{
    return error->code != MEMORY_LIMIT_EXCEEDED &&
           strstr(error->message, str_format(arena, " part %s", damage_title(arena, part)).data);
}
