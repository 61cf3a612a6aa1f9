#include "tools/client/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/local/streams.h"
#include "sql/formats/output.h"
#include "sql/host.h"
#include "tools/client/interrupts.h"

struct OutFile {
    Context *context;
    const ClientFile *clause;
    Output *output;
    /* In its place, for a pipe or a device. */
    int descriptor;
    Compressor *compressor;
};

typedef struct {
    ByteReader reader;
    int descriptor;
    const char *name;
} InFile;

/* What sql/formats needs to reach any path that the user can. */
static Context *context_for_files(Arena *arena)
{
    static const Host host;
    Query *query = ARENA_ZEROED(arena, Query, 1);
    query->settings = default_settings;
    return ARENA_NEW(arena, Context, query, &query->settings, arena, arena, &host);
}

static Compression choose_compression(const ClientFile *file, Str path)
{
    bool is_named = file->compression.size && !str_equal_ignoring_case(file->compression, STR("auto"));
    return is_named ? compression_of_name(file->compression) : compression_of_path(&path);
}

static bool is_stream(Str path)
{
    struct stat status;
    return stat(path.data, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

static int open_stream(Arena *arena, Str path, int flags)
{
    int descriptor = open(path.data, flags | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        fail_errno(errno == ENOENT ? FILE_DOESNT_EXIST : CANNOT_OPEN_FILE, "Cannot open '%s'", path.data);
    arena_defer_close(arena, descriptor);
    return descriptor;
}

static void need_permission_to_change(const ClientFile *file)
{
    if (!file->appends && !file->truncates && access(file->path.data, F_OK) == 0)
        fail(FILE_ALREADY_EXISTS, "File '%s' exists. Put TRUNCATE after its name to replace it, or APPEND to add to it",
             file->path.data);
}

OutFile *out_file_open(Arena *arena, const ClientFile *clause, Str format)
{
    Context *context = context_for_files(arena);
    OutFile *file = ARENA_NEW(arena, OutFile, context, clause);
    Compression compression = choose_compression(clause, clause->path);
    if (is_stream(clause->path)) {
        file->compressor = compression ? compressor_create(arena, compression, clause->level) : NULL;
        file->descriptor = open_stream(arena, clause->path, O_WRONLY);
        return file;
    }
    need_permission_to_change(clause);
    const Format *chosen = format_find(context, format);
    if (clause->appends && !chosen->can_append)
        fail(CANNOT_APPEND_TO_FILE, "A file in the format %s cannot be appended to", chosen->name);
    context->query->settings.engine_file_truncate_on_insert = !clause->appends;
    file->output = output_to_file(context, clause->path, chosen, compression, clause->level);
    return file;
}

static void store(OutFile *file, Str bytes)
{
    if (file->output) {
        output_write(file->context, file->output, bytes);
        return;
    }
    while (bytes.size) {
        interrupts_check();
        stream_write(file->descriptor, file->clause->path.data, &bytes);
    }
}

void out_file_write(OutFile *file, Str bytes)
{
    if (!file->compressor) {
        store(file, bytes);
        return;
    }
    Arena *arena = arena_child(file->context->arena);
    Packed pieces = compressor_pack(arena, file->compressor, bytes);
    FOR_EACH (piece, pieces)
        store(file, compressor_add(arena, file->context->arena, file->compressor, *piece));
    arena_destroy(arena);
}

void out_file_publish(OutFile *file)
{
    if (file->compressor)
        store(file, compressor_end(file->context->arena, file->compressor));
    if (!file->output)
        return;
    need_permission_to_change(file->clause);
    output_publish(file->context, file->output);
}

InputFiles in_file_list(Arena *arena, const ClientFile *file)
{
    InputFiles files = { 0 };
    if (is_stream(file->path))
        LIST_ADD(arena, &files, (InputFile){ file->path });
    else
        files = path_list_files(context_for_files(arena), file->path);
    if (!files.count)
        fail(FILE_DOESNT_EXIST, "No file matches '%s'", file->path.data);
    return files;
}

static size_t read_some(ByteReader *reader, char *into, size_t capacity)
{
    const InFile *file = (const InFile *)reader;
    ssize_t size = -1;
    while (size < 0) {
        size = stream_read(file->descriptor, file->name, into, capacity);
        /* Ctrl-C also ends the program that writes to a pipe, which must not pass for the end of the data. */
        interrupts_check();
    }
    return size;
}

ByteReader *in_file_open(Arena *arena, const ClientFile *file, Str path)
{
    Compression compression = choose_compression(file, path);
    ByteReader *reader =
        &ARENA_NEW(arena, InFile, { read_some }, open_stream(arena, path, O_RDONLY), path.data)->reader;
    return compression ? byte_reader_decompress(arena, reader, compression, path.data) : reader;
}

ByteReader *in_file_of_standard_input(Arena *arena)
{
    return &ARENA_NEW(arena, InFile, { read_some }, STDIN_FILENO, "standard input")->reader;
}

Str path_of_descriptor(Arena *arena, int descriptor)
{
    struct stat opened, named;
    if (fstat(descriptor, &opened) || !S_ISREG(opened.st_mode))
        return STR("");
    Str link = str_format(arena, "/proc/self/fd/%d", descriptor);
    char path[PATH_MAX] = "";
    bool has_name = readlink(link.data, path, sizeof path - 1) > 0 && stat(path, &named) == 0 &&
                    named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
    return has_name ? str_copy(arena, str_of(path)) : link;
}
