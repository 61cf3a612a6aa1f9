#include "actors/replicator/ledger.h"

#include <stdlib.h>

#include "sql/engines/replicated/request.h"

static void transfer_pieces(Transfer *transfer, PartPieces *pieces)
{
    TRANSFER_EACH (transfer, piece, *pieces) {
        piece->label = transfer_number(transfer, piece->label);
        piece->bytes = transfer_number(transfer, piece->bytes);
        transfer_bytes(transfer, &piece->digest, sizeof piece->digest);
        bool has_file = piece->file.transaction;
        transfer_flag(transfer, &has_file);
        if (!transfer->out)
            piece->file.transaction = has_file;
    }
}

static void transfer_part(Transfer *transfer, AgreedPart *agreed)
{
    CatalogPart *part = &agreed->part;
    transfer_part_name(transfer, part);
    part->rows = transfer_number(transfer, part->rows);
    part->commit_time = transfer_number(transfer, part->commit_time);
    transfer_text(transfer, &part->summary);
    transfer_pieces(transfer, &part->pieces);
    agreed->since = transfer_number(transfer, agreed->since);
    agreed->epoch = transfer_number(transfer, agreed->epoch);
    agreed->copies = transfer_number(transfer, agreed->copies);
    transfer_text(transfer, &agreed->maker);
}

static void transfer_mutation(Transfer *transfer, AgreedMutation *agreed)
{
    CatalogMutation *mutation = &agreed->mutation;
    agreed->asker = transfer_number(transfer, agreed->asker);
    mutation->number = transfer_number(transfer, mutation->number);
    mutation->transaction = transfer_number(transfer, mutation->transaction);
    transfer_text(transfer, &mutation->command);
    transfer_text(transfer, &mutation->request);
    mutation->state = transfer_below(transfer, mutation->state, MUTATION_KILLED + 1);
    mutation->changed_rows = transfer_number(transfer, mutation->changed_rows);
    mutation->error_code = transfer_number(transfer, mutation->error_code);
    transfer_text(transfer, &mutation->error);
}

static void transfer_forgettings(Transfer *transfer, Forgettings *forgettings)
{
    TRANSFER_EACH (transfer, forgetting, *forgettings) {
        transfer_part_name(transfer, &forgetting->range);
        forgetting->from = transfer_number(transfer, forgetting->from);
        forgetting->to = transfer_number(transfer, forgetting->to);
        forgetting->lost_at = transfer_number(transfer, forgetting->lost_at);
    }
}

static Transfer reading(Arena *arena, const Entry *entry)
{
    return (Transfer){ arena, .in = cursor_over(entry->data, CORRUPTED_DATA, "A table's record in ZooKeeper") };
}

Str agreed_part_encode(Arena *arena, AgreedPart part)
{
    Buffer out = { arena };
    transfer_part(&(Transfer){ arena, &out }, &part);
    return buffer_finish(&out);
}

Str agreed_mutation_encode(Arena *arena, AgreedMutation mutation)
{
    Buffer out = { arena };
    transfer_mutation(&(Transfer){ arena, &out }, &mutation);
    return buffer_finish(&out);
}

Str forgettings_encode(Arena *arena, Forgettings forgettings)
{
    Buffer out = { arena };
    transfer_forgettings(&(Transfer){ arena, &out }, &forgettings);
    return buffer_finish(&out);
}

Str offer_encode(Arena *arena, PartPieces pieces)
{
    Buffer out = { arena };
    transfer_pieces(&(Transfer){ arena, &out }, &pieces);
    return buffer_finish(&out);
}

PartPieces offer_decode(Arena *arena, const Entry *offer)
{
    PartPieces pieces = { 0 };
    Transfer transfer = reading(arena, offer);
    transfer_pieces(&transfer, &pieces);
    return pieces;
}

const char *ledger_folder(Arena *arena, Str path)
{
    return str_format(arena, "%.*s/" LEDGER_FOLDER, STR_ARG(path)).data;
}

const char *ledger_tokens_folder(Arena *arena, Str path, u64 founded)
{
    return str_format(arena, "%.*s/@tokens-%lx", STR_ARG(path), founded).data;
}

const char *entry_path(Arena *arena, Str path, const Entry *entry)
{
    return str_format(arena, "%s/%s", ledger_folder(arena, path), entry->name.data).data;
}

/* Such as A-5f3a-5f01@r1. Zeros at the end are left out. */
Entry entry_named(Arena *arena, Entry entry)
{
    Buffer name = { arena };
    buffer_add_byte(&name, (char)entry.kind);
    u32 count = ENTRY_NUMBERS;
    while (count && !entry.numbers[count - 1])
        count--;
    for (u32 i = 0; i < count; i++)
        buffer_printf(&name, "-%lx", entry.numbers[i]);
    if (entry.replica.size)
        buffer_printf(&name, "@%.*s", STR_ARG(entry.replica));
    entry.name = buffer_finish(&name);
    return entry;
}

static Entry entry_parse(Arena *arena, Str name)
{
    Entry entry = { (u8)name.data[0], .name = str_copy(arena, name) };
    char *at = (char *)entry.name.data + 1;
    for (u32 i = 0; i < ENTRY_NUMBERS && *at == '-'; i++)
        entry.numbers[i] = strtoull(at + 1, &at, 16);
    entry.replica = str_of(at + (*at == '@'));
    return entry;
}

Entry entry_copy(Arena *arena, const Entry *entry)
{
    Entry copy = entry_parse(arena, entry->name);
    copy.data = str_copy(arena, entry->data);
    return copy;
}

bool entry_is_ephemeral(const Entry *entry)
{
    return entry->kind == ENTRY_PRESENCE || entry->kind == ENTRY_OFFER || entry->kind == ENTRY_RECEIPT ||
           entry->kind == ENTRY_LACK || entry->kind == ENTRY_PAUSE;
}

static bool has_lasting_data(const Entry *entry)
{
    return entry->kind == ENTRY_DEFINITION || entry->kind == ENTRY_PART || entry->kind == ENTRY_MUTATION ||
           entry->kind == ENTRY_FORGETTINGS || entry->kind == ENTRY_PRESENCE || entry->kind == ENTRY_OFFER;
}

static int compare_entries(const void *a, const void *b)
{
    return str_compare(((const Entry *)a)->name, ((const Entry *)b)->name);
}

static int compare_numbers(u64 a, u64 b)
{
    return (a > b) - (a < b);
}

static int compare_parts(const void *left, const void *right)
{
    const CatalogPart *a = left;
    const CatalogPart *b = right;
    int order = str_compare(a->partition, b->partition);
    return order ? order : compare_numbers(a->first_block, b->first_block);
}

static int compare_mutations(const void *a, const void *b)
{
    return compare_numbers(((const CatalogMutation *)a)->number, ((const CatalogMutation *)b)->number);
}

static void take_entry(Arena *arena, Ledger *ledger, const Entry *entry)
{
    Transfer transfer = reading(arena, entry);
    if (entry->kind == ENTRY_HEAD) {
        memcpy(&ledger->head, entry->numbers, sizeof ledger->head);
    } else if (entry->kind == ENTRY_DEFINITION) {
        ledger->schema_version = entry->numbers[1];
        ledger->definition = entry->data;
    } else if (entry->kind == ENTRY_PART) {
        AgreedPart part = { .entry = entry };
        transfer_part(&transfer, &part);
        LIST_ADD(arena, &ledger->parts, part);
    } else if (entry->kind == ENTRY_MUTATION) {
        AgreedMutation mutation = { .entry = entry };
        transfer_mutation(&transfer, &mutation);
        LIST_ADD(arena, &ledger->mutations, mutation);
    } else if (entry->kind == ENTRY_FORGETTINGS) {
        transfer_forgettings(&transfer, &ledger->forgettings);
    } else if (entry->kind == ENTRY_FORMAT && entry->numbers[0] != LEDGER_FORMAT) {
        fail(NOT_IMPLEMENTED, "The table at %s in ZooKeeper has format %lu, and this Stoa reads format %d",
             ledger->path.data, entry->numbers[0], LEDGER_FORMAT);
    }
}

static void sort_entries(Entries entries)
{
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(Entry), compare_entries);
}

Ledger ledger_of(Arena *arena, Str path, Entries entries)
{
    Ledger ledger = { str_copy(arena, path), entries };
    sort_entries(entries);
    FOR_EACH (entry, entries)
        take_entry(arena, &ledger, entry);
    if (ledger.parts.count)
        qsort(ledger.parts.items, ledger.parts.count, sizeof(AgreedPart), compare_parts);
    if (ledger.mutations.count)
        qsort(ledger.mutations.items, ledger.mutations.count, sizeof(AgreedMutation), compare_mutations);
    return ledger;
}

/* False if an amendment took away an entry before it could be read. */
static bool read_entries(Arena *arena, Zk *zk, Str path, ZkWatch *watch, Entries known, Entries *found)
{
    Arena *scratch = arena_child(arena);
    ZkNames names;
    zk_children(zk, scratch, ledger_folder(scratch, path), watch, &names);
    bool is_whole = true;
    *found = (Entries){ 0 };
    FOR_EACH (name, names) {
        Entry entry = entry_parse(arena, *name);
        const Entry *old =
            known.count ? bsearch(&entry, known.items, known.count, sizeof entry, compare_entries) : NULL;
        if (old)
            entry.data = str_copy(arena, old->data);
        if (old || !has_lasting_data(&entry) || zk_get(zk, arena, entry_path(scratch, path, &entry), &entry.data))
            LIST_ADD(arena, found, entry);
        else
            is_whole = false;
    }
    arena_destroy(scratch);
    return is_whole;
}

Ledger ledger_read(Arena *arena, Zk *zk, Str path, ZkWatch *watch, const Ledger *known)
{
    Entries entries = known ? known->entries : (Entries){ 0 };
    while (!read_entries(arena, zk, path, watch, entries, &entries))
        sort_entries(entries);
    return ledger_of(arena, path, entries);
}

/* A write, even one that fails, passes through ZooKeeper's leader, which its `sync` need not. */
void ledger_barrier(Arena *scratch, Zk *zk, Str path)
{
    zk_set(zk, ledger_folder(scratch, path), STR(""));
}

Entries ledger_entries(const Ledger *ledger, EntryKind kind)
{
    Entries all = ledger->entries;
    u32 first = 0;
    for (u32 end = all.count; first < end;) {
        u32 middle = (first + end) / 2;
        if (all.items[middle].kind < kind)
            first = middle + 1;
        else
            end = middle;
    }
    u32 count = 0;
    while (first + count < all.count && all.items[first + count].kind == kind)
        count++;
    return (Entries){ count ? all.items + first : NULL, count };
}

const Entry *ledger_find(const Ledger *ledger, EntryKind kind, Str replica)
{
    Entries entries = ledger_entries(ledger, kind);
    FOR_EACH (entry, entries)
        if (str_equal(entry->replica, replica))
            return entry;
    return NULL;
}

u32 ledger_count_present(const Ledger *ledger)
{
    Entries members = ledger_entries(ledger, ENTRY_MEMBER);
    u32 count = 0;
    FOR_EACH (member, members)
        count += ledger_find(ledger, ENTRY_PRESENCE, member->replica) != NULL;
    return count;
}

u64 ledger_copies_to_rewrite(const Ledger *ledger, u64 copies)
{
    return MIN(copies, ledger_entries(ledger, ENTRY_MEMBER).count / 2 + 1);
}

bool parts_overlap(const CatalogPart *a, const CatalogPart *b)
{
    return a->first_block <= b->last_block && b->first_block <= a->last_block && str_equal(a->partition, b->partition);
}

AgreedPart *ledger_first_overlap(const Ledger *ledger, const CatalogPart *part)
{
    u32 first = 0;
    for (u32 end = ledger->parts.count; first < end;) {
        u32 middle = (first + end) / 2;
        const CatalogPart *other = &ledger->parts.items[middle].part;
        int order = str_compare(other->partition, part->partition);
        if (order < 0 || (order == 0 && other->last_block < part->first_block))
            first = middle + 1;
        else
            end = middle;
    }
    bool overlaps = first < ledger->parts.count && parts_overlap(&ledger->parts.items[first].part, part);
    return overlaps ? &ledger->parts.items[first] : NULL;
}

AgreedPart *ledger_match(const Ledger *ledger, const CatalogPart *part)
{
    AgreedPart *agreed = part->is_damaged ? NULL : ledger_first_overlap(ledger, part);
    if (!agreed)
        return NULL;
    const CatalogPart *other = &agreed->part;
    bool is_same = other->first_block == part->first_block && other->last_block == part->last_block &&
                   other->level == part->level && other->mutation == part->mutation &&
                   str_equal(other->summary, part->summary) && other->pieces.count == part->pieces.count;
    for (u32 i = 0; is_same && i < part->pieces.count; i++)
        is_same = other->pieces.items[i].label == part->pieces.items[i].label &&
                  digests_compare(&other->pieces.items[i].digest, &part->pieces.items[i].digest) == 0;
    return is_same ? agreed : NULL;
}

const AgreedMutation *ledger_next_mutation(const Ledger *ledger)
{
    FOR_EACH (agreed, ledger->mutations)
        if (agreed->mutation.state == MUTATION_PENDING)
            return agreed;
    return NULL;
}
