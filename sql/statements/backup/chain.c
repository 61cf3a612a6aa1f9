#include "sql/statements/backup/chain.h"

#include "sql/syntax/parser.h"

/* NULL if there is none. */
static Archive *open_archive(Context *context, const Location *location)
{
    MediumReader *medium = location_open(context, location);
    return medium ? archive_open(context->arena, medium, location->text.data) : NULL;
}

static Archive *need_archive(Context *context, const Location *location)
{
    Archive *archive = open_archive(context, location);
    if (!archive)
        fail(BACKUP_NOT_FOUND, "There is no backup %s", location->text.data);
    return archive;
}

Chain *chain_open(Context *context, const Location *location)
{
    Archive *archive = need_archive(context, location);
    Chain *chain = ARENA_NEW(context->arena, Chain, context, *location, archive_manifest(context->shared, archive));
    chain->holders = ARENA_ZEROED(context->arena, Archive *, chain->manifest.bases.count + 1);
    chain->holders[0] = archive;
    return chain;
}

void chain_move_base(Chain *chain, const Location *location)
{
    Archive *archive = need_archive(chain->context, location);
    for (u32 i = 0; i < chain->manifest.bases.count; i++) {
        if (archive_has_id(archive, chain->manifest.bases.items[i].id)) {
            chain->holders[i + 1] = archive;
            return;
        }
    }
    fail(WRONG_BASE_BACKUP, "%s is not a base of the backup %s", location->text.data, chain->location.text.data);
}

Archive *chain_holder(Chain *chain, const Extent *extent)
{
    if (chain->holders[extent->holder])
        return chain->holders[extent->holder];
    Context *context = chain->context;
    const BackupBase *base = &chain->manifest.bases.items[extent->holder - 1];
    Location location = location_of(context, parse_expression(context->shared, base->location), &chain->location);
    Archive *archive = open_archive(context, &location);
    if (!archive)
        fail(BACKUP_NOT_FOUND, "The backup %s needs its base %s, which is missing", chain->location.text.data,
             location.text.data);
    if (!archive_has_id(archive, base->id))
        fail(WRONG_BASE_BACKUP, "The backup %s needs its base %s, but another backup has that name now",
             chain->location.text.data, location.text.data);
    return chain->holders[extent->holder] = archive;
}
