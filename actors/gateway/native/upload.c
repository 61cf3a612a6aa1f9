#include "actors/gateway/native/upload.h"

#include "runtime/base/buffer.h"
#include "runtime/base/take.h"
#include "sql/formats/binary/exchange.h"

#define MOST_TABLES 1024

typedef struct {
    Str name;
    Buffer chunks;
} GatheredTable;

struct Upload {
    Request *request;
    size_t room; /* for more of the tables */
    LIST(GatheredTable) tables;
    GatheredTable *open_table;

    bool is_inside_block;
    bool ends_input;
    Buffer lead; /* what goes before the bytes that are due */
    size_t lead_written;
    size_t bytes_due;
};

Upload *upload_create(Request *request, size_t longest)
{
    Arena *arena = request_arena(request);
    return ARENA_NEW(arena, Upload, request, longest, .lead = { arena });
}

static void start_chunk(Buffer *out, size_t size)
{
    buffer_add(out, &(ChunkSize){ size }, sizeof(ChunkSize));
}

static GatheredTable *find_table(Upload *upload, Str name)
{
    FOR_EACH (table, upload->tables) {
        if (str_equal(table->name, name))
            return table;
    }
    if (upload->tables.count == MOST_TABLES)
        fail(BAD_ARGUMENTS, "A query takes at most %d external tables", MOST_TABLES);
    Arena *arena = request_arena(upload->request);
    LIST_ADD(arena, &upload->tables, (GatheredTable){ str_copy(arena, name), { arena } });
    return &upload->tables.items[upload->tables.count - 1];
}

void upload_add_to_tables(Upload *upload, const ClientPacket *packet)
{
    if (packet->kind == PACKET_BLOCK_BYTES) {
        size_t size = packet->bytes.size + sizeof(ChunkSize);
        if (size > upload->room)
            fail(TOO_MANY_BYTES, "The query's external tables are too large. Insert them into temporary tables");
        upload->room -= size;
        start_chunk(&upload->open_table->chunks, packet->bytes.size);
        buffer_add_str(&upload->open_table->chunks, packet->bytes);
        return;
    }
    if (upload->open_table)
        start_chunk(&upload->open_table->chunks, 0);
    if (packet->kind == PACKET_BLOCK) {
        upload->open_table = find_table(upload, packet->table.size ? packet->table : STR("_data"));
        return;
    }
    FOR_EACH (table, upload->tables)
        request_add_external_table(upload->request, table->name, buffer_finish(&table->chunks));
}

void upload_add_to_input(Upload *upload, const ClientPacket *packet)
{
    upload->lead.size = upload->lead_written = 0;
    if (packet->kind == PACKET_BLOCK_BYTES) {
        start_chunk(&upload->lead, packet->bytes.size);
        upload->bytes_due = packet->bytes.size;
        return;
    }
    if (upload->is_inside_block)
        start_chunk(&upload->lead, 0);
    upload->is_inside_block = true;
    if (packet->kind == PACKET_LAST_BLOCK) {
        start_chunk(&upload->lead, packet->bytes.size);
        buffer_add_str(&upload->lead, packet->bytes);
        start_chunk(&upload->lead, 0);
        upload->ends_input = true;
    }
}

bool upload_flush(Upload *upload, Str *input)
{
    size_t lead_left = upload->lead.size - upload->lead_written;
    if (lead_left)
        upload->lead_written +=
            request_write(upload->request, (Str){ upload->lead.data + upload->lead_written, lead_left });
    if (upload->lead_written < upload->lead.size)
        return false;
    if (upload->bytes_due)
        upload->bytes_due -=
            str_take(input, request_write(upload->request, str_slice(*input, 0, upload->bytes_due))).size;
    if (upload->ends_input)
        request_end_input(upload->request);
    upload->ends_input = false;
    return !upload->bytes_due;
}

size_t upload_bytes_due(const Upload *upload)
{
    return upload->bytes_due;
}
