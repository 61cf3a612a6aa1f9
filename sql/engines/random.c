/* generateRandom(): endless random rows. A seed gives the same rows each time, though not those of ClickHouse. */
#include "runtime/base/clock.h"
#include "runtime/column/wide.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/table_functions.h"

/* The block shrinks until its values could not take more than this. */
#define LARGEST_BLOCK_BYTES (64 * MIB)
#define SECONDS_IN_A_CENTURY 3155760000
#define DAYS_IN_DATE32 120530

typedef struct {
    Relation relation;
    u64 seed;
    u64 longest_string;
    u64 longest_array;
    u32 block_rows;
} RandomRelation;

typedef struct {
    Source source;
    const RandomRelation *relation;
    const ScanColumn *columns;
    u32 column_count;
} RandomSource;

typedef struct {
    const RandomRelation *relation;
    Arena *arena;
    u64 state;
} Generator;

/* SplitMix64. */
static u64 next(Generator *generator)
{
    u64 bits = generator->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static u64 next_below(Generator *generator, u64 bound)
{
    return (u64)((u128)next(generator) * bound >> 64);
}

static u8 *random_bytes(Generator *generator, size_t size)
{
    size_t count = CEIL_DIV(size, sizeof(u64));
    u64 *words = ARENA_ARRAY(generator->arena, u64, count);
    for (size_t i = 0; i < count; i++)
        words[i] = next(generator);
    return (u8 *)words;
}

/* For the types in which not every pattern of bits is a value. */
static i64 next_bounded(Generator *generator, const Type *type)
{
    if (type->id == TYPE_BOOL)
        return (i64)next_below(generator, 2);
    if (type->id == TYPE_ENUM)
        return type->members[next_below(generator, type->length)].value;
    if (type->id == TYPE_DATE32)
        return (i64)next_below(generator, DAYS_IN_DATE32);
    if (type->id == TYPE_DATETIME64)
        return (i64)next_below(generator, SECONDS_IN_A_CENTURY * powers_of_ten[type->scale]);
    u64 largest = powers_of_ten[MIN(type->precision, 18)] - 1;
    return (i64)next_below(generator, 2 * largest + 1) - (i64)largest;
}

static void fill_bounded(Generator *generator, Vector *vector)
{
    size_t width = vector->type->width;
    for (u32 row = 0; row < vector->rows; row++) {
        i64 value = next_bounded(generator, vector->type);
        i64 sign = -(i64)(value < 0);
        memcpy((u8 *)vector->data + row * width, (i64[]){ value, sign, sign, sign }, width);
    }
}

static void fill_strings(Generator *generator, Vector *vector)
{
    bool is_fixed = vector->type->id == TYPE_FIXED_STRING;
    Str *strings = vector->data;
    size_t size = 0;
    for (u32 row = 0; row < vector->rows; row++) {
        strings[row].size =
            is_fixed ? vector->type->length : next_below(generator, generator->relation->longest_string + 1);
        size += strings[row].size;
    }
    u8 *bytes = random_bytes(generator, size);
    for (size_t i = 0; !is_fixed && i < size; i++)
        bytes[i] = ' ' + (bytes[i] * ('~' - ' ' + 1) >> 8);
    for (u32 row = 0; row < vector->rows; bytes += strings[row++].size)
        strings[row].data = (const char *)bytes;
}

static const Vector *generate(Generator *generator, const Type *type, u32 rows)
{
    Vector *vector = vector_new(generator->arena, type, rows);
    TypeId id = type->id;
    u32 child_rows = type->layout == LAYOUT_ARRAY ? 0 : rows;
    if (type->layout == LAYOUT_STRING) {
        fill_strings(generator, vector);
    } else if (type->layout == LAYOUT_ARRAY) {
        Span *spans = vector->data;
        for (u32 row = 0; row < rows; child_rows += spans[row++].size)
            spans[row] =
                (Span){ child_rows, id == TYPE_QBIT ? type->length
                                                    : next_below(generator, generator->relation->longest_array + 1) };
    } else if (id == TYPE_BOOL || id == TYPE_ENUM || id == TYPE_DATE32 || id == TYPE_DATETIME64 || id == TYPE_DECIMAL) {
        fill_bounded(generator, vector);
    } else if (id != TYPE_TUPLE) {
        vector->data = random_bytes(generator, (size_t)rows * type->width);
    }
    for (u32 row = 0; id == TYPE_BFLOAT16 && row < rows; row++)
        ((u32 *)vector->data)[row] <<= 16;
    for (u32 i = 0; i < type->child_count; i++)
        vector->children[i] = generate(generator, type->children[i], child_rows);
    if (type->nullable) {
        vector->nulls = random_bytes(generator, rows);
        for (u32 row = 0; row < rows; row++)
            vector->nulls[row] = vector->nulls[row] < 16;
    }
    return vector;
}

static bool read_random(void *state, u64 task, Pipe *pipe)
{
    const RandomSource *source = state;
    const RandomRelation *relation = source->relation;
    Block block = block_new(pipe_arena(pipe), source->column_count, relation->block_rows);
    for (u32 i = 0; i < block.count; i++) {
        /* A column's values must not depend on which others are read. */
        u32 position = source->columns[i].position;
        Generator generator = { relation, pipe_arena(pipe), relation->seed };
        generator.state = next(&generator) + task * relation->relation.fields.count + position;
        generator.state = next(&generator);
        block.columns[i] = generate(&generator, relation->relation.fields.items[position].type, block.rows);
    }
    pipe_push(pipe, &block);
    return true;
}

static Source *scan_random(Context *context, const Relation *relation, const ScanRequest *request)
{
    Source source = { .read = read_random, .task_count = INT64_MAX };
    return &ARENA_NEW(context->shared, RandomSource, source, (const RandomRelation *)relation, request->columns,
                      request->column_count)
                ->source;
}

/* Refuses a type that it cannot generate. */
static f64 largest_value_bytes(Context *context, const RandomRelation *relation, const Type *type)
{
    if (type->id == TYPE_NOTHING || type->id == TYPE_VARIANT || type_is_open(type) || type->id == TYPE_STATE)
        fail(NOT_IMPLEMENTED, "generateRandom() cannot make values of %s", type_name(context->arena, type));
    f64 inside = type->id == TYPE_STRING ? (f64)relation->longest_string : type->length;
    for (u32 i = 0; i < type->child_count; i++)
        inside += largest_value_bytes(context, relation, type->children[i]);
    if (type->id == TYPE_QBIT)
        return 1 + type->width + inside * type->length;
    return 1 + type->width + inside * (type->layout == LAYOUT_ARRAY ? (f64)relation->longest_array : 1);
}

const Relation *random_function(Context *context, Exprs arguments)
{
    const char *name = "generateRandom";
    const Expr *const *given = arguments.items;
    if (!arguments.count || arguments.count > 4)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH,
             "%s() takes a structure, and then perhaps a seed, the longest string and the longest array", name);
    if (!type_is_string(given[0]->type) || vector_is_null(given[0]->value, 0))
        fail(BAD_ARGUMENTS, "The first argument of %s() is a structure, such as 'a UInt8, b String'", name);
    bool has_seed = arguments.count > 1 && !vector_is_null(given[1]->value, 0);
    RandomRelation *relation =
        ARENA_NEW(context->shared, RandomRelation,
                  { .name = str_of(name),
                    .fields = structure_parse(context->shared, vector_str(given[0]->value, 0)),
                    .scan = scan_random },
                  .seed = has_seed ? count_argument(context, name, given[1]) : clock_now_ns(),
                  .longest_string = arguments.count > 2 ? count_argument(context, name, given[2]) : 10,
                  .longest_array = arguments.count > 3 ? count_argument(context, name, given[3]) : 10);
    f64 row_bytes = 0;
    FOR_EACH (field, relation->relation.fields)
        row_bytes += largest_value_bytes(context, relation, field->type);
    if (!(row_bytes <= LARGEST_BLOCK_BYTES))
        fail(TOO_LARGE_ARRAY_SIZE, "A row of %s() could take more than %lu bytes", name, (u64)LARGEST_BLOCK_BYTES);
    relation->block_rows =
        MIN((u64)(LARGEST_BLOCK_BYTES / row_bytes), MIN(context->settings->max_block_size, BLOCK_ROWS));
    return &relation->relation;
}
