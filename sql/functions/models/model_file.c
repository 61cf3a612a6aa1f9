#include "sql/functions/models/model_file.h"

#include <fcntl.h>
#include <math.h>

#include "runtime/io/io.h"
#include "sql/access/access.h"
#include "sql/formats/paths.h"
#include "sql/functions/digests/json_values.h"

#define LARGEST_MODEL_BYTES GIB

ModelFile model_file_read(Context *context, Arena *scratch, Str name, ErrorCode code)
{
    access_need(context, PRIVILEGE_READ_ON_FILE, EVERYTHING);
    IoFile opened = { path_open(context, scratch, name, O_RDONLY | O_NONBLOCK), name.data };
    if (opened.descriptor < 0)
        fail_errno(FILE_DOESNT_EXIST, "Cannot open the model '%s'", name.data);
    ModelFile file = { context, scratch, name, .code = code };
    u64 size = io_size(opened);
    model_expect(&file, size > 0 && size <= LARGEST_MODEL_BYTES, "it is empty, or larger than 1 GiB");
    char *bytes = arena_alloc(scratch, size);
    io_read(opened, bytes, size, 0);
    file.root = json_find(scratch, (Str){ bytes, size }, NULL, 0);
    model_expect(&file, json_kind(file.root) == '{', "it is damaged, or was not saved as JSON");
    return file;
}

void model_expect(const ModelFile *file, bool holds, const char *problem)
{
    if (!holds)
        fail(file->code, "Cannot load the model '%s': %s", file->name.data, problem);
}

/* A library that is given the same text must not find another member of that name. */
Str model_find(const ModelFile *file, Str object, const char *key)
{
    context_check(file->context);
    Str found = JSON_NONE;
    for (JsonItems members = json_items(object); members.has_keys && json_next(&members);) {
        if (str_is(json_text(file->scratch, members.key), key)) {
            model_expect(file, !found.data, "an object has a key twice");
            found = members.value;
        }
    }
    return found;
}

Str model_member(const ModelFile *file, Str object, const char *key)
{
    Str found = model_find(file, object, key);
    if (!found.data)
        model_expect(file, false, str_format(file->scratch, "`%s` is missing", key).data);
    return found;
}

Str model_text(const ModelFile *file, Str object, const char *key)
{
    return json_text(file->scratch, model_member(file, object, key));
}

f64 model_number(const ModelFile *file, Str value)
{
    f64 number = 0;
    model_expect(file, json_read_number(file->scratch, type_of(TYPE_FLOAT64), value, &number), "a number is missing");
    return number;
}

u32 model_index(const ModelFile *file, Str object, const char *key, u32 end)
{
    f64 number = model_number(file, model_member(file, object, key));
    if (!(number >= 0 && number < end && number == floor(number)))
        model_expect(file, false, str_format(file->scratch, "`%s` is out of range", key).data);
    return (u32)number;
}

JsonValues model_values(const ModelFile *file, Str array)
{
    model_expect(file, !array.data || json_kind(array) == '[', "an array is missing");
    JsonValues values = { 0 };
    for (JsonItems items = json_items(array); json_next(&items);)
        LIST_ADD(file->scratch, &values, items.value);
    return values;
}

ModelNumbers model_numbers(const ModelFile *file, Str array)
{
    JsonValues values = model_values(file, array);
    ModelNumbers numbers = { ARENA_ARRAY(file->scratch, f64, values.count), values.count };
    for (u32 i = 0; i < values.count; i++)
        numbers.items[i] = model_number(file, values.items[i]);
    return numbers;
}
