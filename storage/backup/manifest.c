#include "storage/backup/manifest.h"

#include "runtime/base/transfer.h"

static void transfer_texts(Transfer *transfer, NamedTexts *texts)
{
    TRANSFER_EACH (transfer, named, *texts) {
        transfer_text(transfer, &named->name);
        transfer_text(transfer, &named->text);
    }
}

static void transfer_part(Transfer *transfer, CatalogPart *part, u32 extent_count)
{
    transfer_text(transfer, &part->partition);
    part->rows = transfer_number(transfer, part->rows);
    transfer_text(transfer, &part->summary);
    TRANSFER_EACH (transfer, piece, part->pieces) {
        piece->label = transfer_number(transfer, piece->label);
        piece->file.number = transfer_below(transfer, piece->file.number, extent_count);
    }
    cursor_expect(&transfer->in, transfer->out || (part->rows && part->pieces.count), "a part is empty");
}

static void transfer_manifest(Transfer *transfer, Manifest *manifest)
{
    TRANSFER_EACH (transfer, base, manifest->bases) {
        transfer_bytes(transfer, &base->id, sizeof base->id);
        transfer_text(transfer, &base->location);
    }
    TRANSFER_EACH (transfer, extent, manifest->extents) {
        transfer_bytes(transfer, &extent->key, sizeof extent->key);
        extent->holder = transfer_below(transfer, extent->holder, manifest->bases.count + 1);
        extent->offset = transfer_number(transfer, extent->offset);
        transfer_bytes(transfer, &extent->checksum, sizeof extent->checksum);
    }
    BackupContents *contents = &manifest->contents;
    transfer_texts(transfer, &contents->databases);
    TRANSFER_EACH (transfer, table, contents->tables) {
        transfer_text(transfer, &table->database);
        transfer_text(transfer, &table->name);
        transfer_text(transfer, &table->definition);
        TRANSFER_EACH (transfer, part, table->parts)
            transfer_part(transfer, part, manifest->extents.count);
    }
    contents->classes = transfer_number(transfer, contents->classes);
    transfer_texts(transfer, &contents->functions);
    transfer_text(transfer, &contents->access);
}

Str manifest_encode(Arena *arena, const Manifest *manifest)
{
    Buffer out = { arena };
    Manifest copy = *manifest;
    transfer_manifest(&(Transfer){ arena, &out }, &copy);
    return buffer_finish(&out);
}

Manifest manifest_decode(Arena *arena, Str bytes, const char *what)
{
    Transfer transfer = { arena, .in = cursor_over(bytes, BACKUP_DAMAGED, what) };
    Manifest manifest = { 0 };
    transfer_manifest(&transfer, &manifest);
    cursor_expect(&transfer.in, !cursor_left(&transfer.in), "bytes follow its manifest");
    return manifest;
}
