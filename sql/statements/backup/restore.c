/* RESTORE. It settles all that could refuse it, then copies the pieces as files of its transaction, and commits. */
#include "runtime/base/log.h"
#include "sql/access/access.h"
#include "sql/engines/merge_tree/new_piece.h"
#include "sql/host.h"
#include "sql/statements/alter/partitions.h"
#include "sql/statements/backup/chain.h"
#include "sql/statements/backup/entities.h"
#include "sql/statements/backup/report.h"
#include "sql/statements/backup/selection.h"
#include "sql/statements/definition.h"
#include "sql/statements/kinds.h"
#include "sql/statements/materialized.h"

#define VERIFY_BYTES MIB

typedef struct {
    Table *saved;
    const Table *present; /* NULL if it is to be created */
} Target;

typedef struct {
    BackupTask *task;
    Chain *chain;
    Selection selection;
    Change change;
    Names users;
    PieceMaker *maker;
    PartPiece *copies; /* for each extent; it has no bytes until it is read */
    LIST(Target) targets;
} Restore;

typedef struct {
    BackupTask *task;
    Archive *archive;
} Reading;

static bool creates_database(const Restore *restore, Str name)
{
    FOR_EACH (operation, restore->change.operations)
        if (operation->kind == CHANGE_CREATE_DATABASE && str_equal(operation->database, name))
            return true;
    return false;
}

static void restore_database(Restore *restore, const NamedText *database)
{
    Context *context = restore->task->context;
    CreationMode mode = restore->task->options->create_database;
    if (mode == CREATE_NEVER)
        lookup_need_database(context, database->name);
    if (mode != CREATE_ALWAYS && lookup_has_database(context, database->name))
        return;
    access_need(context, PRIVILEGE_CREATE_DATABASE, (TableName){ database->name });
    change_add(&restore->change, (Operation){ CHANGE_CREATE_DATABASE, mode != CREATE_ALWAYS, .database = database->name,
                                              .definition = database->text });
}

static void restore_function(Restore *restore, const NamedText *function)
{
    Context *context = restore->task->context;
    CreationMode mode = restore->task->options->create_function;
    access_need(context, PRIVILEGE_CREATE_FUNCTION, EVERYTHING);
    if (mode == CREATE_OR_REPLACE) {
        access_need(context, PRIVILEGE_DROP_FUNCTION, EVERYTHING);
        change_add(&restore->change, (Operation){ CHANGE_DROP_FUNCTION, true, .name = function->name });
    }
    change_add(&restore->change, (Operation){ CHANGE_CREATE_FUNCTION, mode == CREATE_IF_MISSING, .name = function->name,
                                              .definition = function->text });
}

static void check_definer(const Restore *restore, const Table *table)
{
    const Create *create = &table->definition->create;
    access_need_definer(restore->task->context, create);
    bool exists = !create->definer.size;
    FOR_EACH (user, restore->users)
        exists |= str_equal(*user, create->definer);
    if (!exists)
        fail(UNKNOWN_USER, "`%s` runs as the user `%s`, who must be created or restored too", table->stored.name.data,
             create->definer.data);
}

/* Such a table later reaches out on its creator's word. Its collection may not exist yet, so it is not looked up. */
static void check_reach(Context *context, const Table *table)
{
    static const struct {
        Engine engine;
        Privilege privilege;
    } sources[] = {
        { ENGINE_URL, PRIVILEGE_URL },
        { ENGINE_S3, PRIVILEGE_S3 },
        { ENGINE_KAFKA, PRIVILEGE_KAFKA },
        { ENGINE_POSTGRESQL, PRIVILEGE_POSTGRES },
        { ENGINE_DISTRIBUTED, PRIVILEGE_REMOTE },
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (table->engine != sources[i].engine)
            continue;
        access_need(context, sources[i].privilege, EVERYTHING);
        Nodes arguments = table->definition->create.storage.engine->arguments;
        if (table->engine != ENGINE_DISTRIBUTED && arguments.count && node_is_word(arguments.items[0]))
            access_need(context, PRIVILEGE_NAMED_COLLECTION, EVERYTHING);
    }
}

static void check_creation(const Restore *restore, const Table *table)
{
    Context *context = restore->task->context;
    const Statement *definition = table->definition;
    access_need(context,
                definition->create.dictionary ? PRIVILEGE_CREATE_DICTIONARY
                : definition->select          ? PRIVILEGE_CREATE_VIEW
                                              : PRIVILEGE_CREATE_TABLE,
                table_name(table));
    if (definition->create.to.name.size)
        access_need(context, PRIVILEGE_INSERT, definition->create.to);
    /* A view that cannot read its source would fail every insert into that. */
    CatalogName source = table_is_materialized_view(table) ? view_source(definition) : (CatalogName){ 0 };
    if (source.name.size)
        access_need(context, PRIVILEGE_SELECT, (TableName){ source.database, source.name });
    check_definer(restore, table);
    check_reach(context, table);
    if (!creates_database(restore, table->stored.database))
        check_new_table_name(context, table_name(table));
}

static void check_present(Restore *restore, const Table *saved, const Table *present)
{
    Context *context = restore->task->context;
    const BackupStatement *options = restore->task->options;
    const CatalogTable *stored = &present->stored;
    /* As users see them: the two may store their columns under different ids. */
    bool is_alike =
        str_equal(definition_text(context, saved->definition), definition_text(context, present->definition));
    if (!is_alike && !options->allow_different_table_def)
        fail(CANNOT_RESTORE_TABLE,
             "`%s`.`%s` has another definition than in the backup. Drop it, restore AS another name, or set "
             "allow_different_table_def = 1",
             stored->database.data, stored->name.data);
    if (!saved->stored.parts.count)
        return;
    bool can_convert = engine_is_merge_tree(saved->engine) && engine_is_merge_tree(present->engine);
    if (!can_convert && !str_equal(saved->stored.definition, stored->definition))
        fail(CANNOT_RESTORE_TABLE, "The %s table `%s`.`%s` stores its rows in another way than the backup's does",
             engine_name(present->engine), stored->database.data, stored->name.data);
    if (options->allow_non_empty_tables)
        return;
    if (stored->part_count)
        fail(CANNOT_RESTORE_TABLE, "`%s`.`%s` has rows. Empty it, or add to them with allow_non_empty_tables = 1",
             stored->database.data, stored->name.data);
    change_add_about(&restore->change, CHANGE_EXPECT_LAST_BLOCK, stored, stored->last_block);
}

static Target plan_table(Restore *restore, Table *saved)
{
    Context *context = restore->task->context;
    CreationMode mode = restore->task->options->create_table;
    TableName name = table_name(saved);
    if (saved->stored.parts.count)
        access_need(context, PRIVILEGE_INSERT, name);
    if (mode != CREATE_NEVER)
        check_creation(restore, saved);
    else
        access_need(context, PRIVILEGE_SHOW_TABLES, name);
    const Table *present = (mode == CREATE_NEVER ? lookup_table : lookup_optional)(context, name, WITHOUT_PARTS);
    if (present && mode == CREATE_ALWAYS)
        fail(TABLE_ALREADY_EXISTS, "Table `%s`.`%s` already exists", name.database.data, name.name.data);
    if (present)
        check_present(restore, saved, present);
    return (Target){ saved, present };
}

static const Extent *extent_of(const Restore *restore, const PartPiece *piece)
{
    return &restore->chain->manifest.extents.items[piece->file.number];
}

static void find_holders(const Restore *restore, const Table *table)
{
    FOR_EACH (part, table->stored.parts) {
        FOR_EACH (piece, part->pieces) {
            chain_holder(restore->chain, extent_of(restore, piece));
            restore->task->record->pieces++;
            restore->task->record->bytes += extent_of(restore, piece)->key.size;
        }
    }
}

static void read_next(void *data, void *into, size_t size)
{
    const Reading *reading = data;
    context_check(reading->task->context);
    archive_read(reading->archive, into, size);
    reading->task->record->copied_bytes += size;
}

static PartPiece verify_piece(Reading *reading, u64 size)
{
    Arena *scope = arena_child(reading->task->context->arena);
    void *buffer = arena_alloc(scope, MIN(size, VERIFY_BYTES));
    for (u64 offset = 0; offset < size; offset += VERIFY_BYTES)
        read_next(reading, buffer, MIN(size - offset, VERIFY_BYTES));
    arena_destroy(scope);
    return (PartPiece){ .bytes = size };
}

static PartPiece fetch_piece(Restore *restore, const PartPiece *saved)
{
    PartPiece *copy = &restore->copies[saved->file.number];
    if (!copy->bytes) {
        const Extent *extent = extent_of(restore, saved);
        Reading reading = { restore->task, chain_holder(restore->chain, extent) };
        archive_seek(reading.archive, extent);
        *copy = restore->task->options->verify_only ? verify_piece(&reading, extent->key.size)
                                                    : piece_copy(restore->maker, extent->key.size, read_next, &reading);
        restore->task->record->copied_pieces++;
    }
    PartPiece piece = *copy;
    piece.label = saved->label;
    return piece;
}

static void fetch_parts(Restore *restore, CatalogTable *table)
{
    Arena *shared = restore->task->context->shared;
    CatalogParts fetched = { 0 };
    FOR_EACH (saved, table->parts) {
        CatalogPart part = {
            .table_name = table->name, .partition = saved->partition, .rows = saved->rows, .summary = saved->summary
        };
        FOR_EACH (piece, saved->pieces)
            LIST_ADD(shared, &part.pieces, fetch_piece(restore, piece));
        LIST_ADD(shared, &fetched, part);
    }
    table->parts = fetched;
}

/* A copy would join its original's group, and take messages away from that. */
static void detach_kafka_table(Restore *restore, const CatalogTable *table)
{
    change_add(&restore->change, (Operation){ CHANGE_ATTACH_TABLE, .database = table->database, .name = table->name,
                                              .number = DETACHED_PERMANENTLY });
    log_warning("the Kafka table %s.%s is restored detached: ATTACH it to have it read", table->database.data,
                table->name.data);
}

static void add_table(Restore *restore, const Target *target)
{
    Context *context = restore->task->context;
    Table *saved = target->saved;
    if (!target->present)
        create_in_change(context, &restore->change, saved, false, false);
    if (!target->present && saved->engine == ENGINE_KAFKA)
        detach_kafka_table(restore, &saved->stored);
    const Table *table = target->present ? target->present : saved;
    if (!saved->stored.parts.count || str_equal(saved->stored.definition, table->stored.definition))
        partitions_add_parts(context, &restore->change, saved->stored.parts, table);
    else
        partitions_clone(context, &restore->change, saved, table);
}

static void plan_the_rest(Restore *restore)
{
    const BackupContents *contents = &restore->chain->manifest.contents;
    FOR_EACH (database, restore->selection.databases)
        restore_database(restore, database);
    for (u32 i = 0; restore->selection.classes & CLASS_FUNCTIONS && i < contents->functions.count; i++)
        restore_function(restore, &contents->functions.items[i]);
    restore->users = entities_restore(restore->task->context, &restore->change, contents->access,
                                      restore->selection.classes, restore->task->options->create_access);
}

static void restore_backup(BackupTask *task)
{
    Context *context = task->context;
    bool commits = !task->options->verify_only;
    Restore restore = { task, chain_open(context, &task->location), .change = commit_begin(context) };
    const Manifest *manifest = &restore.chain->manifest;
    if (task->base)
        chain_move_base(restore.chain, task->base);
    restore.selection = selection_make(context, context->query->statement, &manifest->contents);
    if (commits)
        plan_the_rest(&restore);
    FOR_EACH (chosen, restore.selection.tables) {
        Table *saved = selection_resolve(context, &restore.selection, chosen);
        LIST_ADD(context->arena, &restore.targets, commits ? plan_table(&restore, saved) : (Target){ saved });
        find_holders(&restore, saved);
    }

    restore.copies = ARENA_ZEROED(context->arena, PartPiece, manifest->extents.count);
    /* Tables may share a piece, so it is made for none in particular, and always synced. */
    restore.maker = piece_maker_create(context, context->arena, ARENA_ZEROED(context->arena, Table, 1));
    FOR_EACH (target, restore.targets)
        fetch_parts(&restore, &target->saved->stored);
    if (!commits)
        return;
    piece_maker_sync(restore.maker);
    FOR_EACH (target, restore.targets)
        add_table(&restore, target);
    commit_change(context, &restore.change);
    event_notify(context->host->mutation_news());
}

void run_restore(Context *context, const Statement *statement)
{
    report_run(context, statement, restore_backup);
}
