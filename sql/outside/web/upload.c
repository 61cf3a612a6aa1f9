#include "sql/outside/web/upload.h"

#include "runtime/io/io.h"
#include "sql/host.h"

#define SLAB_BYTES MIB
#define WAITING_PARTS 4

struct Upload {
    ObjectWriter *writer; /* NULL for a URL */
    HttpCall request;
    LIST(u64) slabs; /* their offsets in the spill file. They are used again once their bytes are sent */
    u64 size;
};

typedef struct {
    const Upload *upload;
    IoFile file;
} Waiting;

Upload *upload_to_object(Context *context, ObjectWriter *writer)
{
    return ARENA_NEW(context->shared, Upload, writer);
}

Upload *upload_to_url(Context *context, HttpCall request)
{
    request.is_once_only = true;
    return ARENA_NEW(context->shared, Upload, NULL, request);
}

static Waiting waiting_of(Context *context, const Upload *upload)
{
    return (Waiting){ upload, { context->host->spill_file(context), "the file in which an upload waits" } };
}

static void read_waiting(void *data, void *into, size_t size, u64 offset)
{
    const Waiting *waiting = data;
    for (size_t done = 0, step; done < size; done += step) {
        u64 at = offset + done;
        step = MIN(size - done, SLAB_BYTES - at % SLAB_BYTES);
        io_read(waiting->file, (char *)into + done, step,
                waiting->upload->slabs.items[at / SLAB_BYTES] + at % SLAB_BYTES);
    }
}

void upload_write(Context *context, Upload *upload, Str bytes)
{
    Waiting waiting = waiting_of(context, upload);
    for (size_t done = 0, step; done < bytes.size; done += step) {
        if (upload->size / SLAB_BYTES == upload->slabs.count)
            LIST_ADD(context->shared, &upload->slabs, atomic_fetch_add(&context->query->spilled_bytes, SLAB_BYTES));
        step = MIN(bytes.size - done, SLAB_BYTES - upload->size % SLAB_BYTES);
        io_write(waiting.file, bytes.data + done, step,
                 upload->slabs.items[upload->size / SLAB_BYTES] + upload->size % SLAB_BYTES);
        upload->size += step;
        if (upload->writer && upload->size >= WAITING_PARTS * object_writer_part_bytes(context, upload->writer)) {
            object_writer_add(context, upload->writer, (HttpBody){ read_waiting, &waiting, 0, upload->size });
            upload->size = 0;
        }
    }
}

bool upload_finish(Context *context, Upload *upload)
{
    Waiting waiting = waiting_of(context, upload);
    HttpBody body = { read_waiting, &waiting, 0, upload->size };
    if (upload->writer)
        return object_writer_finish(context, upload->writer, body);
    HttpCall call = upload->request;
    call.body = body;
    http_run(context, context->arena, &call, 1);
    http_need_success(context->arena, &call);
    return true;
}
