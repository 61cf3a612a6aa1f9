#include "actors/local/input_table.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/data_folder.h"
#include "actors/spill_files.h"
#include "runtime/io/io.h"
#include "sql/analysis/analyze.h"
#include "sql/formats/detect.h"
#include "sql/formats/file.h"
#include "sql/formats/input.h"

static char spool_path[64];

bool input_table_is_spooled(void)
{
    return spool_path[0];
}

/* The file has no name, and lasts as long as the planner. */
static void spool(Context *context)
{
    IoFile file = { spill_files_open_nameless(data_folder_temporary_parent()), "the copy of standard input" };
    if (file.descriptor < 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot create a file in %s", data_folder_temporary_parent());
    char *buffer = arena_alloc(context->arena, MIB);
    u64 offset = 0;
    for (size_t size; (size = context->host->read_input(context, buffer, MIB)); offset += size) {
        context_check(context);
        io_write(file, buffer, size, offset);
    }
    snprintf(spool_path, sizeof spool_path, "/proc/%d/fd/%d", getpid(), file.descriptor);
}

/* Empty if it is to be detected. For no data, any format will do. */
static Str format_name(const InputTable *table, bool is_empty)
{
    if (table->format.size || format_of_path(table->path))
        return table->format;
    return !table->likely_format.size && is_empty ? STR("TabSeparated") : table->likely_format;
}

static const Relation *open_file(Context *context, const InputTable *table, Str path, Fields fields)
{
    struct stat status;
    bool is_empty = stat(path.data, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size;
    return file_relation(context, (FileArguments){ path, format_name(table, is_empty), fields });
}

const Relation *input_table_open(Context *context, const InputTable *table)
{
    Fields fields = table->structure.size ? structure_parse(context->shared, table->structure) : (Fields){ 0 };
    if (table->path.size)
        return open_file(context, table, table->path, fields);
    if (table->may_be_read_twice && !input_table_is_spooled())
        spool(context);
    if (input_table_is_spooled())
        return open_file(context, table, str_of(spool_path), fields);
    Input *input = ARENA_NEW(context->shared, Input, .head = STR(""), .streams = true);
    input_extend_head(context, input, 1);
    Str format = format_name(table, !input->head.size);
    return format_relation(context, format.size ? format_find(context, format) : format_detect(context, input), input,
                           fields);
}
