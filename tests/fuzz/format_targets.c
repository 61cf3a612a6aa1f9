/* An input is four lines and then a file: its format, its structure or nothing, settings, and the way to read it.
 * Every format that can be read has seeds, from its own writer if it has one. */
#include "sql/formats/format.h"
#include "tests/fuzz/sandbox.h"
#include "tests/fuzz/sql_mutator.h"
#include "tests/fuzz/target.h"

#define LONGEST_DATA (8 * KIB)

typedef struct {
    Str format;
    Str structure;
    Str settings; /* each is followed by a comma */
    Str way;      /* a query, where @ is the file; or empty, to send the data after an INSERT */
    Str data;
} Reading;

static const char *const ways[] = {
    "SELECT * FROM @",       "SELECT * FROM @ FORMAT JSONEachRow",  "",
    "SELECT count() FROM @", "SELECT b FROM @ WHERE a > 1 LIMIT 3",
};

/* Few columns each, so that a mutation spoils little else. */
static const char *const structures[] = {
    "a UInt8, b String",
    "a Int64, b Nullable(String), c Float64",
    "a Nullable(Int16), b LowCardinality(Nullable(String)), c Bool, d Float32",
    "a Decimal(9, 2), b Decimal(38, 10), c Int128, d UInt256, e Decimal(76, 3)",
    "a Date, b Date32, c DateTime('Europe/Berlin'), d DateTime64(6)",
    "a UUID, b IPv4, c IPv6, d FixedString(3), e Enum8('x' = 1, 'y' = 2)",
    "a Array(Nullable(Int32)), b Array(Array(String))",
    "a Tuple(x UInt16, y Array(LowCardinality(String))), b Map(String, Nullable(Int8))",
    "a String",
};

/* generateRandom() cannot make these. */
static const struct {
    const char *structure;
    const char *rows;
} open_samples[] = {
    { "a Dynamic(max_types = 2), b Array(Dynamic)",
      "SELECT arrayJoin([2::Int64::Dynamic, 'x'::Dynamic, NULL, map(1, (1.5, today()))::Dynamic]) AS a, [a, a]" },
    { "a UInt8, b JSON(max_dynamic_paths = 2, t Nullable(UInt8))",
      "SELECT 2, arrayJoin(['{}', "
      "'{\"t\":1,\"n\":{\"x\":1.5,\"y\":[1,\"a\",null]},\"o\":[{\"p\":\"2024-02-29\"}]}'])" },
    { "a JSON(SKIP REGEXP 'x')", "SELECT '{\"b\":[[1],[]]}'" },
};

/* Each changes how those are written and read. */
static const char *const open_settings[] = {
    "",
    "output_format_native_use_flattened_dynamic_and_json_serialization = 1,",
    "output_format_native_write_json_as_string = 1, output_format_binary_write_json_as_string = 1,"
    "input_format_binary_read_json_as_string = 1,",
};

/* Each is tried with every format, and kept where it changes the file. */
static const struct {
    const char *file;
    const char *settings;
} variants[] = {
    { "seed", "" },
    { "seed", "output_format_parquet_compression_method = 'snappy', output_format_parquet_row_group_size = 2," },
    { "seed", "output_format_parquet_compression_method = 'lz4'," },
    { "seed", "output_format_parquet_compression_method = 'zstd'," },
    { "seed", "output_format_arrow_compression_method = 'lz4_frame', output_format_avro_codec = 'snappy'," },
    { "seed", "output_format_arrow_compression_method = 'zstd', output_format_avro_codec = 'deflate'," },
    { "seed", "output_format_arrow_low_cardinality_as_dictionary = 1, output_format_avro_codec = 'zstd'," },
    { "seed", "output_format_orc_dictionary_key_size_threshold = 1, output_format_bson_string_as_string = 1," },
    { "seed", "output_format_orc_compression_method = 'zlib'," },
    { "seed", "output_format_orc_compression_method = 'snappy'," },
    { "seed", "output_format_orc_compression_method = 'lz4', output_format_orc_compression_block_size = 20," },
    { "seed", "output_format_orc_compression_method = 'zstd'," },
    { "seed.gz", "" },
    { "seed.zst", "" },
    { "seed.lz4", "" },
    { "seed.xz", "" },
    { "seed.bz2", "" },
};

/* Mutations of compressed bytes test only the libraries. */
#define WRITING_SETTINGS                                                                    \
    "output_format_parquet_compression_method = 'none', output_format_avro_codec = 'null'," \
    "output_format_arrow_compression_method = 'none', output_format_write_statistics = 0,"  \
    "output_format_orc_compression_method = 'none',"

static Reading decode(Str input)
{
    Reading reading;
    reading.format = str_take_until(&input, '\n');
    reading.structure = str_take_until(&input, '\n');
    reading.settings = str_take_until(&input, '\n');
    reading.way = str_take_until(&input, '\n');
    reading.data = input;
    return reading;
}

static Str encode(Arena *arena, const Reading *reading)
{
    Buffer out = { arena };
    buffer_printf(&out, "%.*s\n%.*s\n%.*s\n%.*s\n", STR_ARG(reading->format), STR_ARG(reading->structure),
                  STR_ARG(reading->settings), STR_ARG(reading->way));
    buffer_add_str(&out, reading->data);
    return buffer_finish(&out);
}

static const char *quoted(Arena *arena, Str text)
{
    Buffer out = { arena };
    buffer_add_quoted(&out, text, '\'');
    return buffer_finish(&out).data;
}

static bool run_statement(Str statement)
{
    return sandbox_run(statement, (Str){ 0 }, NULL);
}

static void start_session(Arena *arena, Str settings)
{
    sandbox_reset();
    if (settings.size)
        run_statement(str_format(arena, "SET %.*s max_threads = 1", STR_ARG(settings)));
}

static bool run(Arena *arena, Str input)
{
    Reading reading = decode(input);
    start_session(arena, reading.settings);
    const char *structure = quoted(arena, reading.structure.size ? reading.structure : STR("auto"));
    const char *place = memchr(reading.way.data, '@', reading.way.size);
    if (!place) {
        Str insert = str_format(arena, "INSERT INTO FUNCTION file('copy', TSV, %s) FORMAT %.*s\n", structure,
                                STR_ARG(reading.format));
        return sandbox_run(insert, reading.data, NULL);
    }
    sandbox_write_file("data", reading.data);
    Str file = str_format(arena, "file('data', %s, %s)", quoted(arena, reading.format), structure);
    return run_statement(str_splice(arena, reading.way, (Str){ place, 1 }, file));
}

/* The formats that the user lays out are nothing without these. */
static const char *needed_settings(const Format *format)
{
    if (strcmp(format->name, "Regexp") == 0)
        return "format_regexp = '.*?([0-9]+)(.*)',";
    if (str_starts_with(str_of(format->name), STR("Template")))
        return "format_template_row_format = '<${a:CSV};${b:JSON}>', format_template_resultset_format = '[${data}]',";
    return "";
}

/* Empty if the format cannot hold the structure. */
static Str write_sample(Arena *arena, const Format *format, const char *structure, u32 variant)
{
    start_session(arena,
                  str_format(arena, WRITING_SETTINGS "%s%s", needed_settings(format), variants[variant].settings));
    const char *file = variants[variant].file;
    /* Each row comes twice, so that writers use their dictionaries and runs. */
    Str insert =
        str_format(arena,
                   "INSERT INTO FUNCTION file('%s', %s) SELECT * FROM (SELECT * FROM generateRandom(%s, 1, 6, 3)"
                   " LIMIT 3) AS r WHERE arrayJoin([1, 2])",
                   file, format->write ? format->name : "JSONEachRow", quoted(arena, str_of(structure)));
    return run_statement(insert) ? sandbox_read_file(arena, file) : (Str){ 0 };
}

static void add_seeds(Arena *arena, Inputs *seeds, const Format *format, const char *structure, u32 variant_count)
{
    Str plain = { 0 };
    for (u32 variant = 0; variant < variant_count; variant++) {
        Str data = write_sample(arena, format, structure, variant);
        if (!data.size || str_equal(data, plain))
            continue;
        plain = variant ? plain : data;
        Reading reading = { str_of(format->name), str_of(structure), str_of(needed_settings(format)),
                            str_of(ways[seeds->count % 3]), data };
        LIST_ADD(arena, seeds, encode(arena, &reading));
        reading.structure = STR("");
        reading.way = str_of(ways[0]);
        if (format->infer)
            LIST_ADD(arena, seeds, encode(arena, &reading));
    }
}

static void add_open_seeds(Arena *arena, Inputs *seeds, const Format *format, const char *structure, const char *rows)
{
    Str plain = { 0 };
    for (u32 i = 0; i < COUNT_OF(open_settings); i++) {
        Str settings = str_format(arena, "%s%s", needed_settings(format), open_settings[i]);
        start_session(arena, str_format(arena, WRITING_SETTINGS "%s", settings.data));
        Str insert = str_format(arena, "INSERT INTO FUNCTION file('seed', %s, %s) %s",
                                format->write ? format->name : "JSONEachRow", quoted(arena, str_of(structure)), rows);
        Str data = run_statement(insert) ? sandbox_read_file(arena, "seed") : (Str){ 0 };
        if (!data.size || str_equal(data, plain))
            continue;
        plain = i ? plain : data;
        Reading reading = { str_of(format->name), str_of(structure), settings, str_of(ways[seeds->count % 3]), data };
        LIST_ADD(arena, seeds, encode(arena, &reading));
    }
}

static bool is_text(const Format *format)
{
    return strstr(format->content_type, "charset=");
}

static Inputs make_seeds(Arena *arena, bool of_text)
{
    Inputs seeds = { 0 };
    for (const Format *const *format = format_list(); *format; format++) {
        if (!(*format)->read || is_text(*format) != of_text)
            continue;
        for (u32 i = 0; i < COUNT_OF(structures); i++)
            add_seeds(arena, &seeds, *format, structures[i], i == 2 ? COUNT_OF(variants) : 1);
        for (u32 i = 0; i < COUNT_OF(open_samples); i++)
            add_open_seeds(arena, &seeds, *format, open_samples[i].structure, open_samples[i].rows);
    }
    return seeds;
}

static Inputs text_seeds(Arena *arena)
{
    return make_seeds(arena, true);
}

static Inputs binary_seeds(Arena *arena)
{
    return make_seeds(arena, false);
}

/* Some of the time, changes how the data is read and returns true. */
static bool mutate_header(Arena *arena, Reading *reading, Str other)
{
    switch (random_below(32)) {
    case 0:
        reading->format = other.size ? decode(other).format : STR("auto");
        return true;
    case 1:
        reading->structure = random_below(2) ? str_of(PICK(structures)) : STR("");
        return true;
    case 2:
    case 3:
        reading->structure = str_format(arena, "a %s, b %s", random_type_name(), random_type_name());
        return true;
    case 4:
    case 5:
        reading->settings = str_format(arena, "%.*s%s,", STR_ARG(reading->settings),
                                       random_setting(arena, random_below(2) ? "input_format" : "format_").data);
        return true;
    case 6:
        if (reading->settings.size)
            reading->settings = mutate_bytes(arena, reading->settings, reading->settings.size + 4);
        return reading->settings.size;
    case 7:
        reading->way = str_of(PICK(ways));
        return true;
    default:
        return false;
    }
}

static Str mutate_text(Arena *arena, Str input, Str other)
{
    // clang-format off
    static const char *const words[] = {
        "\n", "\r\n", "\t", ",", ";", "\"", "'", "\\", "\\N", "NULL", "null", "true", "[", "]", "{", "}", "(", ")", ":",
        "[[[[[[[[", "{\"a\":", "[]", "{}", "\\u", "\\ud83d", "\\x", "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff", "-", "1e999",
        "1,5", "007", "nan", "99999999999999999999", "2024-02-29", "31/12/1999", " 23:59:60.123456789+14:00", "Jan ",
    };
    // clang-format on
    Reading reading = decode(input);
    Str data = reading.data;
    if (mutate_header(arena, &reading, other))
        return encode(arena, &reading);
    size_t start = random_below(data.size + 1);
    Str old = str_slice(data, start, random_below(MIN(data.size - start, 8) + 1));
    reading.data = random_below(3) || data.size > LONGEST_DATA ? mutate_bytes(arena, data, LONGEST_DATA)
                                                               : str_splice(arena, data, old, str_of(PICK(words)));
    return encode(arena, &reading);
}

static Str mutate_binary(Arena *arena, Str input, Str other)
{
    Reading reading = decode(input);
    if (!mutate_header(arena, &reading, other))
        reading.data = mutate_binary_bytes(arena, reading.data);
    return encode(arena, &reading);
}

const FuzzTarget text_formats_target = { "text_formats", run, text_seeds, mutate_text };
const FuzzTarget binary_formats_target = { "binary_formats", run, binary_seeds, mutate_binary };
