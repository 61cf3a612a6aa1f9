#include "sql/formats/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/clock.h"
#include "runtime/base/pulse.h"
#include "runtime/io/io.h"
#include "sql/formats/compression.h"
#include "sql/formats/paths.h"
#include "sql/formats/text_format.h"
#include "sql/formats/value/bytes.h"
#include "sql/host.h"
#include "sql/outside/web/upload.h"

#define MOST_LINKS 16
#define COPY_BYTES MIB
/* Smaller pieces wait to be written together. */
#define GATHERED_BYTES (128 * KIB)
#define WRITE_BEHIND_BYTES (2 * MIB)
/* Past its first bytes, a file keeps only a window in the cache: it then reuses warm pages, and evicts no table. */
#define CACHED_BYTES (128 * MIB)
#define CACHE_WINDOW_BYTES (32 * MIB)

struct Output {
    Str path; /* `data` is NULL for the client */
    Str folder;
    const char *name;
    const char *hidden_name;
    const Format *format;
    Compression compression;
    Compressor *compressor;
    bool replaces;
    bool continues;
    bool ends_in_newline; /* of the bytes so far */
    Buffer gathered;      /* its arena is that of whoever has the turn */
    u64 size;
    u64 size_on_its_way; /* to the disk */
    OutputExtras extras;
    Upload *upload; /* in place of a hidden file */
};

typedef struct {
    int folder;
    const char *name;
} HiddenFile;

Output *output_to_client(Context *context)
{
    return ARENA_NEW(context->shared, Output, .compressor = context->query->answer_compressor);
}

OutputExtras *output_extras(Output *output)
{
    return &output->extras;
}

bool output_is_client(const Output *output)
{
    return !output->name;
}

bool output_continues(const Output *output)
{
    return output->continues;
}

void output_count(Context *context, const Output *output, const Block *block)
{
    Progress *progress = &context->query->progress;
    *(output->name ? &progress->written_rows : &progress->result_rows) += block->rows;
    *(output->name ? &progress->written_bytes : &progress->result_bytes) += block_bytes(block);
}

static _Noreturn void fail_to_write(const Output *output)
{
    fail_errno(CANNOT_OPEN_FILE, "Cannot write file '%s'", output->path.data);
}

static int open_folder(Context *context, Arena *arena, const Output *output)
{
    int folder = path_open(context, arena, output->folder, O_RDONLY | O_DIRECTORY);
    if (folder < 0)
        fail_to_write(output);
    return folder;
}

static IoFile open_in(Arena *arena, const Output *output, int folder, const char *name, int flags)
{
    int descriptor = openat(folder, name, flags | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0)
        fail_to_write(output);
    arena_defer_close(arena, descriptor);
    return (IoFile){ descriptor, output->path.data };
}

static void remove_hidden(void *resource)
{
    const HiddenFile *file = resource;
    unlinkat(file->folder, file->name, 0);
}

static IoFile create_hidden(Context *context, Arena *arena, const Output *output, int folder, const char **name)
{
    *name = str_format(context->shared, ".%d-%lu" UNFINISHED_SUFFIX, getpid(), clock_now_ns()).data;
    arena_defer(arena, remove_hidden, ARENA_NEW(arena, HiddenFile, folder, *name));
    return open_in(arena, output, folder, *name, O_RDWR | O_CREAT | O_EXCL);
}

/* Finds the folder and name that the path comes to, so that a link stays a link. Returns the folder, open. */
static int locate(Context *context, Output *output)
{
    Arena *arena = context->arena;
    Str path = output->path;
    for (u32 links = 0; links < MOST_LINKS; links++) {
        const char *slash = memrchr(path.data, '/', path.size);
        output->name = slash ? slash + 1 : path.data;
        output->folder = str_between(path.data, output->name);
        if (path_open(context, arena, path, O_PATH) < 0 && errno == ENOENT)
            path_create_folders(context, arena, output->folder);
        int folder = open_folder(context, arena, output);
        char target[PATH_MAX];
        ssize_t size = readlinkat(folder, output->name, target, sizeof target);
        if (size < 0)
            return folder;
        path = str_format(context->shared, "%.*s%.*s", *target == '/' ? 0 : (int)output->folder.size, path.data,
                          (int)size, target);
    }
    errno = ELOOP;
    fail_to_write(output);
}

/* A mode of 0 says that there is none. */
static struct stat examine_target(const Output *output, int folder)
{
    struct stat status = { 0 };
    if (fstatat(folder, output->name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0 && errno != ENOENT)
        fail_to_write(output);
    if (status.st_mode && !S_ISREG(status.st_mode))
        fail(CANNOT_OPEN_FILE, "Cannot write '%s': it is not a regular file", output->path.data);
    if (status.st_mode && faccessat(folder, output->name, W_OK, AT_EACCESS) < 0)
        fail_to_write(output);
    if (status.st_size && !output->replaces && !output->format->can_append)
        fail(CANNOT_APPEND_TO_FILE,
             "File '%s' exists, and %s cannot be appended to. To replace it, set "
             "engine_file_truncate_on_insert = 1",
             output->path.data, output->format->name);
    return status;
}

static bool is_text(const Format *format)
{
    return strcmp(format->content_type, BINARY_CONTENT) != 0;
}

Output *output_to_file(Context *context, Str path, const Format *format, Compression compression, u32 level)
{
    Output *output = ARENA_NEW(context->shared, Output, str_copy(context->shared, path), .format = format, compression,
                               .replaces = context->settings->engine_file_truncate_on_insert);
    if (compression)
        output->compressor = compressor_create(context->shared, compression, level);
    int folder = locate(context, output);
    struct stat target = examine_target(output, folder);
    output->continues = target.st_size && !output->replaces;
    IoFile hidden = create_hidden(context, context->arena, output, folder, &output->hidden_name);
    if (target.st_mode)
        fchmod(hidden.descriptor, (target.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR);
    return output;
}

Output *output_to_upload(Context *context, Str path, Upload *upload, Compression compression)
{
    path = str_copy(context->shared, path);
    return ARENA_NEW(context->shared, Output, path, .name = path.data, .upload = upload,
                     .compressor = compression ? compressor_create(context->shared, compression, 0) : NULL);
}

static void write_behind(Output *output, IoFile file)
{
    io_write_behind(file, output->size_on_its_way, output->size - output->size_on_its_way);
    output->size_on_its_way = output->size;
    if (output->size > CACHED_BYTES + CACHE_WINDOW_BYTES)
        io_forget(file, CACHED_BYTES, output->size - CACHE_WINDOW_BYTES - CACHED_BYTES);
}

static void write_gathered(Output *output, IoFile file)
{
    io_write(file, output->gathered.data, output->gathered.size, output->size);
    output->size += output->gathered.size;
    output->gathered.size = 0;
}

static void write_to_file(Context *context, Output *output, Str bytes)
{
    if (output->gathered.size + bytes.size < GATHERED_BYTES) {
        output->gathered.arena = context->shared;
        buffer_add_str(&output->gathered, bytes);
        return;
    }
    Arena *arena = arena_child(context->arena);
    IoFile file = open_in(arena, output, open_folder(context, arena, output), output->hidden_name, O_WRONLY);
    if (output->gathered.size)
        write_gathered(output, file);
    io_write(file, bytes.data, bytes.size, output->size);
    output->size += bytes.size;
    if (output->size - output->size_on_its_way >= WRITE_BEHIND_BYTES)
        write_behind(output, file);
    arena_destroy(arena);
}

static void write_as_it_is(Context *context, Output *output, Str bytes)
{
    if (!output->name)
        context->host->write_output(context, bytes);
    else if (output->upload)
        upload_write(context, output->upload, bytes);
    else
        write_to_file(context, output, bytes);
}

Packed output_pack(Arena *arena, const Output *output, Str bytes)
{
    if (output->compressor)
        return compressor_pack(arena, output->compressor, bytes);
    return (Packed){ ARENA_NEW(arena, PackedPiece, bytes, bytes), 1 };
}

static void note_ending(Output *output, Str bytes)
{
    if (bytes.size)
        output->ends_in_newline = bytes.data[bytes.size - 1] == '\n';
}

void output_write_packed(Context *context, Output *output, Packed pieces)
{
    Compressor *compressor = output->compressor;
    FOR_EACH (piece, pieces) {
        note_ending(output, piece->plain);
        Arena *arena = arena_child(context->arena);
        write_as_it_is(context, output,
                       compressor ? compressor_add(arena, context->shared, compressor, *piece) : piece->packed);
        arena_destroy(arena);
    }
}

void output_write(Context *context, Output *output, Str bytes)
{
    if (!output->compressor) {
        note_ending(output, bytes);
        write_as_it_is(context, output, bytes);
        return;
    }
    Arena *arena = arena_child(context->arena);
    output_write_packed(context, output, output_pack(arena, output, bytes));
    arena_destroy(arena);
}

static void append_file(Context *context, Arena *arena, IoFile from, IoFile to)
{
    char *buffer = arena_alloc(arena, COPY_BYTES);
    u64 start = io_size(to);
    for (u64 done = 0, size = io_size(from); done < size; done += COPY_BYTES) {
        context_check(context);
        size_t part = MIN(COPY_BYTES, size - done);
        io_read(from, buffer, part, done);
        io_write(to, buffer, part, start + done);
    }
}

typedef struct {
    ByteReader reader;
    IoFile file;
    u64 offset;
    u64 size;
} FileReader;

static size_t read_file(ByteReader *reader, char *into, size_t capacity)
{
    FileReader *self = (FileReader *)reader;
    size_t size = MIN(capacity, self->size - self->offset);
    if (size)
        io_read(self->file, into, size, self->offset);
    self->offset += size;
    return size;
}

/* A reader takes the encoding and the line ends from the start of a text, and would misread rows that had others. */
static void refuse_other_dialect(Arena *arena, IoFile file, const Format *format, Compression compression)
{
    FileReader stored = { { read_file }, file, .size = io_size(file) };
    ByteReader *text = byte_reader_decompress(arena, &stored.reader, compression, file.path);
    Str start;
    if (byte_reader_decode(arena, text, file.path, &start) != text)
        fail(CANNOT_APPEND_TO_FILE,
             "Cannot append to '%s': it is UTF-16 or UTF-32, or compressed though its name does not say so", file.path);
    Buffer sample = { arena };
    buffer_add_str(&sample, start);
    size_t more = byte_reader_fill(text, buffer_reserve(&sample, COPY_BYTES), COPY_BYTES);
    sample.size += more;
    if (text_has_lone_returns(format, buffer_finish(&sample)))
        fail(CANNOT_APPEND_TO_FILE,
             "Cannot append to '%s': its lines end in CR alone, and the new ones would end in LF", file.path);
}

/* Only the whole of a compressed file tells what its last byte is. */
static bool lacks_line_end(Context *context, Arena *arena, IoFile file, Compression compression)
{
    u64 size = io_size(file);
    FileReader stored = { { read_file }, file, .offset = compression ? 0 : size - 1, size };
    ByteReader *text = byte_reader_decompress(arena, &stored.reader, compression, file.path);
    char *buffer = arena_alloc(arena, COPY_BYTES);
    char last = '\n';
    for (size_t part; (part = text->read(text, buffer, COPY_BYTES));) {
        context_check(context);
        last = buffer[part - 1];
    }
    return last != '\n';
}

/* A client does not know the delimiters that its server used, so the bytes have to tell. */
static bool starts_on_new_line(const Output *output)
{
    return text_has_given_delimiters(output->format) ? output->ends_in_newline : is_text(output->format);
}

static void append_line_end(Arena *arena, IoFile file, Compression compression)
{
    Str bytes = compression_pack(arena, compression, STR("\n"));
    io_write(file, bytes.data, bytes.size, io_size(file));
}

static void publish_file(Context *context, Output *output)
{
    Arena *arena = arena_child(context->arena);
    int folder = open_folder(context, arena, output);
    /* Two queries that append at once must not both start from the old contents. */
    pulse_rest();
    if (!output->replaces)
        TEMP_FAILURE_RETRY(flock(folder, LOCK_EX));
    pulse_resume();
    struct stat target = examine_target(output, folder);
    const char *name = output->hidden_name;
    IoFile file = open_in(arena, output, folder, name, O_RDWR);
    if (output->gathered.size)
        write_gathered(output, file);
    if (target.st_size && !output->replaces) {
        IoFile joined = create_hidden(context, arena, output, folder, &name);
        fchmod(joined.descriptor, target.st_mode & ACCESSPERMS);
        IoFile old = open_in(arena, output, folder, output->name, O_RDONLY);
        if (is_text(output->format))
            refuse_other_dialect(arena, old, output->format, output->compression);
        append_file(context, arena, old, joined);
        if (starts_on_new_line(output) && lacks_line_end(context, arena, old, output->compression))
            append_line_end(arena, joined, output->compression);
        append_file(context, arena, file, joined);
        file = joined;
    }
    io_sync(file);
    context_check(context);
    if (renameat(folder, name, folder, output->name) < 0)
        fail_to_write(output);
    io_sync((IoFile){ folder, output->path.data });
    arena_destroy(arena);
}

void output_publish(Context *context, Output *output)
{
    if (output->compressor)
        write_as_it_is(context, output, compressor_end(context->arena, output->compressor));
    if (!output->upload)
        publish_file(context, output);
    else if (!upload_finish(context, output->upload))
        fail(BAD_ARGUMENTS, "Another writer has made the object '%s' meanwhile", output->path.data);
}
