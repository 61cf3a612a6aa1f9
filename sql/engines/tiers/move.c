#include "sql/engines/tiers/move.h"

#include "sql/engines/merge_tree/damage.h"
#include "sql/engines/merge_tree/new_piece.h"
#include "sql/engines/tiers/disks.h"
#include "sql/engines/tiers/remote_piece.h"
#include "sql/host.h"
#include "sql/outside/web/object_writer.h"
#include "storage/catalog/folder.h"
#include "storage/catalog/stub.h"
#include "storage/encoding/checksum.h"

#define READ_BYTES MIB

/* Reads a piece from start to end. */
typedef struct {
    Context *context;
    PieceReader *reader;
    XXH3_state_t *checksum;
    u64 offset;
} Pass;

static void free_checksum(void *state)
{
    XXH3_freeState(state);
}

static Pass start_pass(Context *context, const PartPiece *piece)
{
    XXH3_state_t *checksum = XXH3_createState();
    if (!checksum)
        fail(MEMORY_LIMIT_EXCEEDED, "There is no memory for a checksum");
    arena_defer(context->arena, free_checksum, checksum);
    XXH3_64bits_reset(checksum);
    return (Pass){ context, piece_reader_open(context, context->arena, piece), checksum };
}

static void read_on(void *data, void *into, size_t size)
{
    Pass *pass = data;
    context_check(pass->context);
    piece_reader_read(pass->reader, into, size, pass->offset);
    XXH3_64bits_update(pass->checksum, into, size);
    pass->offset += size;
}

static PartPiece download(Context *context, const Table *table, const PartPiece *piece)
{
    Arena *arena = context->arena;
    Pass pass = start_pass(context, piece);
    PieceMaker *maker = piece_maker_create(context, arena, table);
    PartPiece copy = piece_copy(maker, piece->bytes, read_on, &pass);
    Stub stub = stub_read(arena, folder_part_path(arena, context->host->data_folder, piece->file));
    if (XXH3_64bits_digest(pass.checksum) != stub.checksum)
        fail(CHECKSUM_DOESNT_MATCH, "The object %.*s on the disk `%.*s` is not as it was written", STR_ARG(stub.object),
             STR_ARG(stub.disk));
    piece_maker_sync(maker);
    return copy;
}

static void read_body(void *reader, void *into, size_t size, u64 offset)
{
    piece_reader_read(reader, into, size, offset);
}

static PartPiece upload(Context *context, const PartPiece *piece, const Disk *disk)
{
    Arena *arena = context->arena;
    Query *query = context->query;
    Pass pass = start_pass(context, piece);
    for (char *bytes = arena_alloc(arena, MIN(READ_BYTES, piece->bytes)); pass.offset < piece->bytes;)
        read_on(&pass, bytes, MIN(READ_BYTES, piece->bytes - pass.offset));
    Stub stub = { disk->name, object_unique_name(arena), XXH3_64bits_digest(pass.checksum) };
    PartFileId file = { query->transaction, ++query->files_named };
    IoFile stub_file = stub_create(arena, context->host->data_folder, file, &stub);
    query->files_written++;
    /* No other process sees the writer, and the region never gives memory back. */
    Context own = *context;
    own.shared = arena;
    ObjectWriter *writer = object_writer_create(&own, disk->bucket, disk_key(arena, disk, stub.object), true);
    if (piece->bytes > object_writer_part_bytes(&own, writer))
        stub_add_upload(stub_file, object_writer_begin(&own, writer));
    if (!object_writer_finish(&own, writer, (HttpBody){ read_body, pass.reader, 0, piece->bytes }))
        fail(S3_ERROR, "The disk `%.*s` refuses a new object", STR_ARG(disk->name));
    return (PartPiece){ .bytes = piece->bytes, .file = file, .is_remote = true };
}

/* From one remote disk to another it goes by the data folder, where the commit discards it. */
static PartPiece move_piece(Context *context, const Table *table, const PartPiece *piece, Str disk)
{
    PartPiece moved = *piece;
    Context own = *context;
    own.arena = arena_child(context->arena);
    if (moved.is_remote && !str_equal(moved.disk, disk))
        moved = download(&own, table, &moved);
    if (!moved.is_remote && !str_is(disk, DEFAULT_DISK)) {
        const PartPiece local = moved;
        moved = upload(&own, &local, disk_need(disk));
    }
    arena_destroy(own.arena);
    moved.label = piece->label;
    moved.disk = disk;
    return moved;
}

void move_part(Context *context, Change *change, const Table *table, const CatalogPart *part, Str disk)
{
    damage_check_row(part);
    CatalogPart moved = *part;
    moved.pieces = (PartPieces){ 0 };
    FOR_EACH (piece, part->pieces)
        LIST_ADD(context->arena, &moved.pieces, move_piece(context, table, piece, disk));
    change_remove_part(change, &table->stored, part);
    change_put_part(change, &table->stored, &moved);
}
