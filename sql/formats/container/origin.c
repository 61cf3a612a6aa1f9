#include "sql/formats/container/origin.h"

#include "sql/formats/input.h"
#include "sql/host.h"
#include "sql/outside/web/windows.h"

#define LARGEST_IN_MEMORY (8 * MIB)
#define SPILL_STEP (256 * KIB)
/* A compressed file may not fill the disk. */
#define ALWAYS_TAKEN GIB
#define LARGEST_GROWTH 200

static IoFile spill_file(Context *context)
{
    return (IoFile){ context->host->spill_file(context), "the file to which the query spills" };
}

/* No executor runs while the planner does, so the pieces lie end to end. */
static void spill(OriginFiller *filler)
{
    Origin *origin = &filler->origin;
    Buffer *pending = &filler->pending;
    u64 offset = atomic_fetch_add(&filler->context->query->spilled_bytes, pending->size);
    if (!origin->is_spilled)
        origin->start = offset;
    ENSURE(offset == origin->start + origin->size);
    io_write(spill_file(filler->context), pending->data, pending->size, offset);
    origin->is_spilled = true;
    origin->size += pending->size;
    pending->size = 0;
}

void origin_filler_add(OriginFiller *filler, Str bytes)
{
    buffer_add_str(&filler->pending, bytes);
    if (filler->pending.size > (filler->origin.is_spilled ? SPILL_STEP : filler->most_in_memory))
        spill(filler);
}

void origin_filler_clear(OriginFiller *filler)
{
    filler->origin = (Origin){ 0 };
    filler->pending.size = 0;
}

const Origin *origin_filler_finish(OriginFiller *filler, const InputFile *file)
{
    Arena *shared = filler->context->shared;
    if (!filler->origin.is_spilled)
        return ARENA_NEW(shared, Origin, file, filler->pending.size,
                         str_copy(shared, buffer_finish(&filler->pending)).data);
    if (filler->pending.size)
        spill(filler);
    filler->origin.file = file;
    return arena_copy(shared, &filler->origin, sizeof(Origin));
}

static const Origin *take_in(Context *context, const Input *input, const InputFile *file)
{
    Arena *arena = arena_child(context->arena);
    ByteReader *reader = input_bytes(context, arena, input, file);
    OriginFiller filler = { context, { arena }, LARGEST_IN_MEMORY };
    char *bytes = arena_alloc(arena, SPILL_STEP);
    for (size_t size = SPILL_STEP; size == SPILL_STEP;) {
        context_check(context);
        size = byte_reader_fill(reader, bytes, SPILL_STEP);
        if (file && filler.origin.size > ALWAYS_TAKEN && filler.origin.size / LARGEST_GROWTH > file->size)
            fail(TOO_MANY_BYTES,
                 "'%.*s' grows over %d-fold as it is decompressed. If that is right, decompress it first",
                 STR_ARG(file->path), LARGEST_GROWTH);
        origin_filler_add(&filler, (Str){ bytes, size });
    }
    const Origin *origin = origin_filler_finish(&filler, file);
    arena_destroy(arena);
    return origin;
}

Origin origin_stored(const InputFile *file)
{
    Origin origin = file->remote && file->remote->held ? *file->remote->held : (Origin){ .size = file->size };
    origin.file = file;
    return origin;
}

const Origin *origin_of(Context *context, const Input *input, u32 position)
{
    if (input->request)
        return input->request;
    const InputFile *file = input->file_count ? &input->files[position] : NULL;
    if (input_compression(input, file) || (!file && input->streams))
        return take_in(context, input, file);
    if (!file)
        return ARENA_NEW(context->shared, Origin, NULL, input->head.size, input->head.size ? input->head.data : "");
    if (file->remote)
        remote_file_keep_tails(context, input, position);
    const Origin stored = origin_stored(file);
    return arena_copy(context->shared, &stored, sizeof stored);
}

void origin_run(const Origin *origin, const Str *column, void body(void *), void *data)
{
    Error error;
    if (guard(body, data, &error))
        return;
    Str place = origin->file ? origin->file->path : STR("the request");
    if (column)
        fail(error.code, "%s (in column `%.*s` of %.*s)", error.message, STR_ARG(*column), STR_ARG(place));
    fail(error.code, "%s (in %.*s)", error.message, STR_ARG(place));
}

u32 origin_run_each(Context *context, const Input *input, const Origin **origin, void body(void *), void *data)
{
    u32 count = MAX(1, input->file_count);
    for (u32 i = 0; i < count; i++) {
        *origin = origin_of(context, input, i);
        /* A request without data has no rows, but an empty file is one that was cut short. */
        if ((*origin)->size || (*origin)->file)
            origin_run(*origin, NULL, body, data);
    }
    return count;
}

OriginReader origin_open(Context *context, Arena *arena, const Origin *origin)
{
    OriginReader reader = { origin };
    if (origin->is_spilled)
        reader.io = spill_file(context);
    else if (!origin->memory && origin->file->remote)
        reader.remote = windows_open(context, arena, origin->file->remote);
    else if (!origin->memory)
        reader.io = (IoFile){ input_open(context, arena, origin->file), str_copy(arena, origin->file->path).data };
    return reader;
}

static void expect_within(const Origin *origin, u64 offset, size_t size)
{
    if (offset > origin->size || size > origin->size - offset)
        fail(INCORRECT_DATA, "The data is damaged or cut short: it points past its own end");
}

void origin_read(const OriginReader *reader, void *out, u64 offset, size_t size)
{
    const Origin *origin = reader->origin;
    expect_within(origin, offset, size);
    if (size && reader->io.path)
        io_read(reader->io, out, size, origin->start + offset);
    else if (size && reader->remote)
        windows_read(reader->remote, out, size, offset);
    else if (size)
        memcpy(out, origin->memory + offset, size);
}

Str origin_load(const OriginReader *reader, Arena *arena, u64 offset, size_t size)
{
    expect_within(reader->origin, offset, size);
    char *bytes = arena_alloc(arena, size);
    origin_read(reader, bytes, offset, size);
    return (Str){ bytes, size };
}
