#include "sql/formats/input.h"

#include "sql/formats/stream.h"
#include "sql/formats/value/bytes.h"
#include "sql/host.h"

Compression input_compression(const Input *input, const InputFile *file)
{
    if (input->compression.size)
        return compression_of_name(input->compression);
    Str path = file ? file->path : STR("");
    return compression_of_path(&path);
}

ByteReader *input_bytes(Context *context, Arena *arena, const Input *input, const InputFile *file)
{
    ByteReader *stored = stream_reader(context, arena, input, file, ARENA_NEW(arena, StreamPosition));
    Compression compression = input_compression(input, file);
    const char *name = file ? str_copy(arena, file->path).data : "the data";
    return compression ? byte_reader_decompress(arena, stored, compression, name) : stored;
}

void input_extend_head(Context *context, Input *input, size_t size)
{
    if (!input->streams || input->head.size >= size)
        return;
    Buffer head = { context->shared };
    buffer_reserve(&head, size + MIB);
    buffer_add_str(&head, input->head);
    while (input->streams && head.size < size) {
        size_t more = context->host->read_input(context, buffer_reserve(&head, MIB), MIB);
        head.size += more;
        input->streams = more;
    }
    input->head = buffer_finish(&head);
}

const Vector *input_file_column(Arena *arena, const InputFile *file, u32 which, u32 rows)
{
    if (which >= FILE_FIRST_FOLDER)
        return vector_repeat(arena, file->folder_values[which - FILE_FIRST_FOLDER], 0, rows);
    if (which >= FILE_SIZE) {
        const Type *type = type_nullable(arena, type_of(which == FILE_SIZE ? TYPE_UINT64 : TYPE_DATETIME));
        if (!file)
            return vector_defaults(arena, type, rows);
        u64 value = which == FILE_SIZE ? file->size : (u64)file->modified;
        return vector_repeat(arena, vector_of_integer(arena, type, value), 0, rows);
    }
    Str path = file ? file->path : STR("");
    const char *slash = which == FILE_NAME ? memrchr(path.data, '/', path.size) : NULL;
    const Vector *text = vector_of_str(arena, slash ? str_between(slash + 1, str_end(path)) : path);
    return vector_repeat(arena, vector_retype(arena, text, type_with_flags(arena, text->type, false, true)), 0, rows);
}
