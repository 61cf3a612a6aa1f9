#include "actors/gateway/native/server_packets.h"

#include "actors/gateway/names.h"
#include "runtime/base/version.h"
#include "sql/formats/binary/revisions.h"

void write_hello(Buffer *out, u32 revision)
{
    buffer_add_varint(out, SERVER_HELLO);
    buffer_add_sized(out, STR("Stoa"));
    buffer_add_varint(out, COMPATIBLE_VERSION_MAJOR);
    buffer_add_varint(out, COMPATIBLE_VERSION_MINOR);
    buffer_add_varint(out, SERVED_REVISION);
    if (revision >= SINCE_SERVER_ZONE)
        buffer_add_sized(out, str_of(gateway_zone_name()));
    if (revision >= SINCE_DISPLAY_NAME)
        buffer_add_sized(out, str_of(gateway_host_name()));
    if (revision >= SINCE_VERSION_PATCH)
        buffer_add_varint(out, COMPATIBLE_VERSION_PATCH);
}

void write_exception(Buffer *out, const Error *error)
{
    Str name = STR("DB::Exception"), separator = STR(": "), message = str_of(error->message);
    buffer_add_varint(out, SERVER_EXCEPTION);
    buffer_add(out, &(i32){ error->code }, sizeof(i32));
    buffer_add_sized(out, name);
    buffer_add_varint(out, name.size + separator.size + message.size);
    buffer_add_str(out, name);
    buffer_add_str(out, separator);
    buffer_add_str(out, message);
    buffer_add_sized(out, STR("")); /* no stack, */
    buffer_add_byte(out, false);    /* and no exception inside it */
}

/* A query that runs again counts from zero. */
static void add_growth(Buffer *out, u64 now, u64 *reported)
{
    buffer_add_varint(out, now - MIN(now, *reported));
    *reported = MAX(now, *reported);
}

void write_progress(Buffer *out, u32 revision, const RequestStatus *status, Reported *reported, bool is_owed)
{
    const Progress *progress = &status->progress;
    if (!is_owed && progress->read_rows <= reported->read_rows && progress->written_rows <= reported->written_rows)
        return;
    buffer_add_varint(out, SERVER_PROGRESS);
    add_growth(out, progress->read_rows, &reported->read_rows);
    add_growth(out, progress->read_bytes, &reported->read_bytes);
    add_growth(out, progress->total_rows_to_read, &reported->total_rows_to_read);
    if (revision >= SINCE_WRITTEN_ROWS) {
        add_growth(out, progress->written_rows, &reported->written_rows);
        add_growth(out, progress->written_bytes, &reported->written_bytes);
    }
    if (revision >= SINCE_ELAPSED_TIME)
        add_growth(out, status->elapsed_ns, &reported->elapsed_ns);
    reported->written_rows = progress->written_rows;
    reported->elapsed_ns = status->elapsed_ns;
}

void write_table_status(Buffer *out, AskedNames names)
{
    buffer_add_varint(out, SERVER_TABLE_STATUS);
    buffer_add_varint(out, names.count / 2);
    for (u32 i = 0; i < names.count; i += 2) {
        buffer_add_sized(out, names.items[i]);
        buffer_add_sized(out, names.items[i + 1]);
        buffer_add_byte(out, false);
    }
}

void write_block_answer(Buffer *out, u32 revision)
{
    if (revision < SINCE_ANSWERED_BLOCKS)
        return;
    buffer_add_varint(out, SERVER_PROFILE_EVENTS);
    buffer_add_sized(out, STR(""));
    buffer_add_str(out, STR(LAST_BLOCK));
}
