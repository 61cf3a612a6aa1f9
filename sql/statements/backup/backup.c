/* BACKUP. Files that a query can see stay until it ends, so one look at the catalog is a snapshot of all the data. */
#include "sql/analysis/name_map.h"
#include "sql/engines/merge_tree/part_jobs.h"
#include "sql/engines/mutation_wait.h"
#include "sql/engines/tiers/remote_piece.h"
#include "sql/host.h"
#include "sql/statements/backup/chain.h"
#include "sql/statements/backup/entities.h"
#include "sql/statements/backup/report.h"
#include "sql/statements/backup/selection.h"
#include "sql/statements/check.h"
#include "sql/statements/kinds.h"
#include "storage/encoding/checksum.h"
#include "storage/part/format.h"

#define COPY_BYTES MIB
/* Parts are checked and then copied about this many bytes at a time, so that they are read from the disk once. */
#define BATCH_BYTES (512 * MIB)

typedef struct {
    BackupTask *task;
    Selection selection;
    Manifest manifest;
    ArchiveWriter *archive;
    char *buffer;
    NameMap known; /* by key: KnownExtent */
    Chain *base;
    u64 *holders; /* for each of the base's, its number in this backup, or 0 */
} Backup;

typedef struct {
    const Extent *in_base; /* NULL once it is in this manifest */
    u64 place;
} KnownExtent;

static void take_snapshot(void *data)
{
    Backup *backup = data;
    Context *context = backup->task->context;
    Arena *arena = context->arena;
    CatalogReader *catalog = context->host->catalog(context);
    BackupContents all = { .tables = catalog_list_tables(catalog, arena), .classes = ACCESS_CLASSES | CLASS_FUNCTIONS };
    CatalogNames databases = catalog_list_databases(catalog, arena);
    FOR_EACH (name, databases)
        LIST_ADD(arena, &all.databases, (NamedText){ *name, catalog_database_comment(catalog, arena, *name) });

    Selection *selection = &backup->selection;
    *selection = selection_make(context, context->query->statement, &all);
    FOR_EACH (chosen, selection->tables) {
        bool needs_parts = !backup->task->options->structure_only;
        chosen->source =
            *catalog_get_table(catalog, context->shared, chosen->source.id, needs_parts ? WITH_PARTS : WITHOUT_PARTS);
    }
    BackupContents *contents = &backup->manifest.contents;
    *contents = (BackupContents){ selection->databases, .access = entities_save(context, selection->classes),
                                  .classes = selection->classes };
    CatalogNames functions =
        selection->classes & CLASS_FUNCTIONS ? catalog_list_functions(catalog, arena) : (CatalogNames){ 0 };
    FOR_EACH (name, functions)
        LIST_ADD(arena, &contents->functions, (NamedText){ *name, *catalog_find_function(catalog, arena, *name) });
}

/* A mutation that was acknowledged before the statement belongs in the backup. Later ones are in it whole or not. */
static void take_settled_snapshot(Backup *backup)
{
    Context *context = backup->task->context;
    catalog_at_one_moment(context->host->catalog(context), take_snapshot, backup);
    bool has_waited = false;
    FOR_EACH (chosen, backup->selection.tables) {
        has_waited |= chosen->source.last_mutation != 0;
        mutations_await_pending(context, &(Table){ chosen->source });
    }
    if (has_waited)
        catalog_at_one_moment(context->host->catalog(context), take_snapshot, backup);
}

static Str key_bytes(const ExtentKey *key)
{
    return (Str){ (const char *)key, sizeof *key };
}

static void open_base(Backup *backup)
{
    Context *context = backup->task->context;
    Chain *base = backup->base = chain_open(context, backup->task->base);
    backup->holders = ARENA_ZEROED(context->arena, u64, base->manifest.bases.count + 1);
    backup->holders[0] = 1;
    LIST_ADD(context->arena, &backup->manifest.bases, (BackupBase){ base->manifest.id, base->location.text });
    FOR_EACH (extent, base->manifest.extents)
        name_map_set(&backup->known, key_bytes(&extent->key), ARENA_NEW(context->arena, KnownExtent, extent));
}

static ExtentKey key_of(Context *context, const PartPiece *piece)
{
    if (!piece->file.transaction)
        return (ExtentKey){ piece->bytes, checksum_of(piece->contents) };
    Arena *scope = arena_child(context->arena);
    Trailer trailer;
    piece_reader_read(piece_reader_open(context, scope, piece), &trailer, sizeof trailer,
                      piece->bytes - sizeof trailer);
    arena_destroy(scope);
    return (ExtentKey){ piece->bytes, trailer.footer_checksum, piece->file };
}

static Extent copy_piece(Backup *backup, const PartPiece *piece, ExtentKey key)
{
    Context *context = backup->task->context;
    Extent extent = { key, .offset = archive_written(backup->archive) };
    if (piece->file.transaction) {
        Arena *scope = arena_child(context->arena);
        PieceReader *reader = piece_reader_open(context, scope, piece);
        for (u64 offset = 0; offset < piece->bytes; offset += COPY_BYTES) {
            context_check(context);
            size_t size = MIN(COPY_BYTES, piece->bytes - offset);
            piece_reader_read(reader, backup->buffer, size, offset);
            archive_add(backup->archive, (Str){ backup->buffer, size });
        }
        arena_destroy(scope);
    } else {
        archive_add(backup->archive, piece->contents);
    }
    extent.checksum = archive_end_extent(backup->archive);
    backup->task->record->copied_pieces++;
    backup->task->record->copied_bytes = archive_written(backup->archive);
    return extent;
}

/* The manifest names each holder itself, so a restore opens no backup that has nothing for it. */
static Extent borrow_extent(Backup *backup, const Extent *in_base)
{
    archive_seek(chain_holder(backup->base, in_base), in_base);
    u64 *holder = &backup->holders[in_base->holder];
    if (!*holder) {
        LIST_ADD(backup->task->context->arena, &backup->manifest.bases,
                 backup->base->manifest.bases.items[in_base->holder - 1]);
        *holder = backup->manifest.bases.count;
    }
    Extent extent = *in_base;
    extent.holder = *holder;
    return extent;
}

/* Returns its place among the extents. */
static u64 save_piece(Backup *backup, const PartPiece *piece)
{
    Context *context = backup->task->context;
    const ExtentKey key = key_of(context, piece);
    const KnownExtent *known = name_map_get(&backup->known, key_bytes(&key));
    if (known && !known->in_base)
        return known->place;
    u64 place = backup->manifest.extents.count;
    LIST_ADD(context->arena, &backup->manifest.extents,
             known ? borrow_extent(backup, known->in_base) : copy_piece(backup, piece, key));
    name_map_set(&backup->known, str_copy(context->arena, key_bytes(&key)),
                 ARENA_NEW(context->arena, KnownExtent, .place = place));
    return place;
}

static CatalogPart save_part(Backup *backup, const CatalogPart *part)
{
    BackupTask *task = backup->task;
    context_check(task->context);
    CatalogPart saved = { .partition = part->partition, .rows = part->rows, .summary = part->summary };
    FOR_EACH (piece, part->pieces)
        LIST_ADD(task->context->arena, &saved.pieces,
                 (PartPiece){ piece->label, .file.number = save_piece(backup, piece) });
    task->record->pieces += part->pieces.count;
    task->record->bytes += catalog_part_bytes(part);
    return saved;
}

static bool is_new(const Backup *backup, const CatalogPart *part)
{
    FOR_EACH (piece, part->pieces) {
        ExtentKey key = key_of(backup->task->context, piece);
        if (!name_map_get(&backup->known, key_bytes(&key)))
            return true;
    }
    return false;
}

static CatalogPart check_job(Context *context, PartMaker *maker, const PartJob *job)
{
    part_cache_clear();
    check_part(context, job->table, job->sources);
    return *job->sources;
}

/* Checks the parts from `first` on that will be copied, and returns where it stopped. */
static u32 check_batch(const Backup *backup, const Table *table, u32 first)
{
    Context *context = backup->task->context;
    PartJobs jobs = { 0 };
    u32 end = first;
    for (u64 bytes = 0; end < table->stored.parts.count; end++) {
        CatalogPart *part = &table->stored.parts.items[end];
        if (bytes >= BATCH_BYTES && jobs.count >= context_executors(context))
            break;
        if (part->is_damaged)
            fail(CHECKSUM_DOESNT_MATCH, "The catalog's record of the part %s of `%s` is damaged",
                 catalog_part_name(context->arena, part).data, table->stored.name.data);
        if (!backup->task->options->check_parts || !is_new(backup, part))
            continue;
        LIST_ADD(context->arena, &jobs, (PartJob){ check_job, table, part, 1, .result = part });
        bytes += catalog_part_bytes(part);
    }
    part_jobs_run(context, table, jobs);
    return end;
}

static void save_table(Backup *backup, const Table *table)
{
    Arena *arena = backup->task->context->arena;
    const CatalogTable *stored = &table->stored;
    CatalogTable saved = { .database = stored->database, .name = stored->name, .definition = stored->definition };
    for (u32 i = 0, checked = 0; i < stored->parts.count; i++) {
        if (i == checked)
            checked = check_batch(backup, table, i);
        LIST_ADD(arena, &saved.parts, save_part(backup, &stored->parts.items[i]));
    }
    LIST_ADD(arena, &backup->manifest.contents.tables, saved);
}

static void make_backup(BackupTask *task)
{
    Context *context = task->context;
    Backup backup = { task, .buffer = arena_alloc(context->arena, COPY_BYTES), .known = { context->arena } };
    take_settled_snapshot(&backup);
    if (task->base)
        open_base(&backup);
    MediumWriter *medium = location_create(context, &task->location);
    backup.archive = archive_begin(context->arena, medium);
    FOR_EACH (chosen, backup.selection.tables)
        save_table(&backup, selection_resolve(context, &backup.selection, chosen));
    archive_finish(backup.archive, &backup.manifest);
    task->record->copied_bytes = archive_written(backup.archive);
    context_check(context);
    context->host->forbid_retry(context);
    medium->publish(medium);
}

void run_backup(Context *context, const Statement *statement)
{
    report_run(context, statement, make_backup);
}
