#include "tests/unit/format_rig.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "runtime/base/hash.h"
#include "runtime/column/builder.h"
#include "runtime/column/compare.h"
#include "sql/exec/program.h"
#include "sql/host.h"

#include <cmocka.h>

static u64 random_state;

u64 random_word(void)
{
    return hash_u64(++random_state);
}

u64 random_below(u64 limit)
{
    return random_word() % limit;
}

int rig_set_up(void **state)
{
    random_state = SEED;
    *state = arena_create();
    return 0;
}

int rig_tear_down(void **state)
{
    arena_destroy(*state);
    return 0;
}

/* A query in this process, whose request and response are in memory. */
typedef struct {
    Context context;
    Query query;
    Str request;
    Buffer response;
    int spill_file;
} Rig;

static void recruit_nobody(Context *context, u32 executors)
{
}

static size_t read_request(Context *context, void *buffer, size_t capacity)
{
    Rig *rig = context->actor;
    size_t size = MIN(capacity, rig->request.size);
    memcpy(buffer, rig->request.data, size);
    rig->request = str_slice(rig->request, size, rig->request.size - size);
    return size;
}

static void keep_response(Context *context, Str bytes)
{
    buffer_add_str(&((Rig *)context->actor)->response, bytes);
}

static int spill_file(Context *context)
{
    Rig *rig = context->actor;
    if (!rig->spill_file) {
        rig->spill_file = memfd_create("spill", MFD_CLOEXEC);
        arena_defer_close(context->arena, rig->spill_file);
    }
    return rig->spill_file;
}

static Rig *rig_create(Arena *arena)
{
    static const Host host = { .run = program_work,
                               .recruit = recruit_nobody,
                               .spill_file = spill_file,
                               .read_input = read_request,
                               .write_output = keep_response };
    Rig *rig = ARENA_NEW(arena, Rig, .query.settings = default_settings, .response = { arena });
    rig->context = (Context){ &rig->query, &rig->query.settings, arena_child(arena), arena, &host, rig };
    return rig;
}

static void add_random(Builder *builder, u64 distinct)
{
    const Type *type = builder->type;
    u64 seed = random_below(distinct);
    u64 words[] = { hash_u64(seed), hash_u64(seed + 1), hash_u64(seed + 2), hash_u64(seed + 3) };
    if (type->nullable && random_below(5) == 0) {
        builder_add_default(builder);
    } else if (type->layout == LAYOUT_ARRAY) {
        for (u64 size = random_below(4); size; size--)
            add_random(&builder->children[0], distinct);
        builder_end_array(builder);
    } else if (type->layout == LAYOUT_TUPLE) {
        builder_add(builder);
        for (u32 i = 0; i < type->child_count; i++)
            add_random(&builder->children[i], distinct);
    } else if (type->layout == LAYOUT_STRING) {
        builder_add_str(builder, (Str){ (const char *)words, type->length ? type->length : words[3] % sizeof words });
    } else if (type->id == TYPE_BOOL) {
        builder_add_integer(builder, words[0] & 1);
    } else {
        memcpy(builder_add(builder), words, type->width);
    }
}

SampleTable sample_table(Arena *arena, u32 rows, u64 distinct)
{
    const Type *text = type_of(TYPE_STRING);
    const Type *optional_number = type_nullable(arena, type_of(TYPE_INT64));
    const Type *parts[] = { type_nullable(arena, text), type_array(arena, type_of(TYPE_UINT16)) };
    const Type *types[] = {
        type_of(TYPE_INT8),
        type_of(TYPE_UINT32),
        type_of(TYPE_FLOAT64),
        type_nullable(arena, type_of(TYPE_BOOL)),
        optional_number,
        text,
        parts[0],
        type_nullable(arena, type_fixed_string(arena, 3)),
        type_with_flags(arena, text, true, true),
        type_of(TYPE_UUID),
        type_decimal(arena, 38, 4),
        type_array(arena, type_array(arena, optional_number)),
        type_map(arena, text, type_tuple(arena, parts, (Str[]){ STR("a"), STR("b") }, 2)),
    };
    SampleTable table = { .block = block_new(arena, COUNT_OF(types), rows) };
    for (u32 i = 0; i < COUNT_OF(types); i++) {
        LIST_ADD(arena, &table.fields, (Field){ i, str_format(arena, "c%u", i), types[i] });
        Builder builder = builder_start(arena, types[i], rows);
        for (u32 row = 0; row < rows; row++)
            add_random(&builder, distinct);
        table.block.columns[i] = builder_finish(&builder);
    }
    return table;
}

static const ScanRequest *scan_all(Arena *arena, u32 count)
{
    ScanColumn *columns = ARENA_ZEROED(arena, ScanColumn, count);
    for (u32 i = 0; i < count; i++)
        columns[i].position = i;
    return ARENA_NEW(arena, ScanRequest, columns, count);
}

Str rig_write(Arena *arena, const char *format, const SampleTable *table, u32 block_rows, const char *settings)
{
    Rig *rig = rig_create(arena);
    Context *context = &rig->context;
    for (Str rest = str_of(settings); rest.size;) {
        Str value = str_take_until(&rest, ',');
        Str name = str_take_until(&value, '=');
        settings_set(&rig->query.settings, name, value);
    }
    LIST(Block) blocks = { 0 };
    for (u32 first = 0; first < table->block.rows; first += block_rows)
        LIST_ADD(arena, &blocks, block_slice(arena, &table->block, first, MIN(block_rows, table->block.rows - first)));
    const Relation *rows = relation_of_blocks(context, STR("rows"), table->fields, blocks.items, blocks.count);
    const Format *writer = format_find(context, str_of(format));
    program_run_pipeline(context, rows->scan(context, rows, scan_all(arena, table->fields.count)), table->fields.count,
                         writer->write(context, writer, table->fields, output_to_client(context)));
    return buffer_finish(&rig->response);
}

typedef struct {
    Sink sink;
    Arena *arena;
    const char *format;
    Str file;
    Fields fields; /* inferred if there are none */
    LIST(Block) blocks;
} Reading;

static void *open_reading(Context *context, Sink *sink)
{
    return sink;
}

static void keep_block(void *state, Pipe *pipe, const Block *block)
{
    Reading *reading = state;
    LIST_ADD(reading->arena, &reading->blocks, block_copy(reading->arena, block));
}

static void read_file(void *data)
{
    Reading *reading = data;
    Rig *rig = rig_create(reading->arena);
    Context *context = &rig->context;
    rig->request = reading->file;
    rig->query.settings.max_threads = 4;
    const Format *format = format_find(context, str_of(reading->format));
    Input input = { .head = STR(""), .streams = true };
    Fields fields = reading->fields.count ? reading->fields : format->infer(context, format, &input);
    ReadRequest request = { &input, fields, scan_all(reading->arena, fields.count) };
    reading->sink = (Sink){ open_reading, keep_block };
    program_run_pipeline(context, format->read(context, format, &request), fields.count, &reading->sink);
}

void assert_reads_as(Arena *arena, const char *format, Str file, const SampleTable *table, bool infers)
{
    Reading reading = { .arena = arena, format, file, infers ? (Fields){ 0 } : table->fields };
    read_file(&reading);
    u32 first = 0;
    FOR_EACH (block, reading.blocks) {
        assert_in_range(block->rows, 1, MIN(BLOCK_ROWS, table->block.rows - first));
        for (u32 column = 0; column < table->block.count; column++) {
            const Vector *written = table->block.columns[column];
            assert_true(
                type_equal(type_with_flags(arena, block->columns[column]->type, block->columns[column]->type->nullable,
                                           written->type->low_cardinality),
                           written->type));
            for (u32 row = 0; row < block->rows; row++)
                assert_true(value_identical(block->columns[column], row, written, first + row));
        }
        first += block->rows;
    }
    assert_int_equal(first, table->block.rows);
}

bool is_refused(Arena *arena, const char *format, Str file, const char *cause)
{
    Reading reading = { .arena = arena_child(arena), format, file };
    Error error;
    bool refused = !guard(read_file, &reading, &error);
    arena_destroy(reading.arena);
    if (refused) {
        assert_non_null(strstr(error.message, cause));
        assert_int_not_equal(error.code, MEMORY_LIMIT_EXCEEDED);
    }
    return refused;
}
