#include "sql/formats/read/sample.h"

#include "sql/analysis/analyze.h"
#include "sql/engines/merge_engine.h"
#include "sql/formats/read/guess.h"

#define SAMPLE_RECORDS 64

static void take_records(Sample *sample, u32 most)
{
    Dialect uneven = sample->dialect;
    uneven.may_be_uneven = true;
    Tile *counter = tile_create(sample->arena, sample->context->settings, &uneven, sample->text, 0, 1);
    Tile *tile = sample->tile = arena_copy(sample->arena, counter, sizeof *counter);
    sample->records.count = sample->records.capacity = 0;
    sample->end = sample->text.data;
    while (sample->records.count < most && tile_next(counter, sample->syntax) && counter->rows) {
        const char *start = tile->at = counter->row_starts[0];
        tile->width = counter->last_count;
        if (sample->structure->is_inferred && tile->width > MOST_INFERRED_COLUMNS)
            fail(CANNOT_EXTRACT_TABLE_STRUCTURE, "A row of %s has more than %d values. Give its structure",
                 sample->name, MOST_INFERRED_COLUMNS);
        tile->cells = ARENA_ARRAY(sample->arena, Str, tile->width + 1);
        tile_next(tile, sample->syntax);
        LIST_ADD(sample->arena, &sample->records, (Record){ start, tile->cells, tile->width });
        sample->end = counter->at;
    }
    sample->usual_count = sample->votes = 0;
    FOR_EACH (record, sample->records) {
        u32 votes = 0;
        FOR_EACH (other, sample->records)
            votes += other->count == record->count;
        if (votes > sample->votes || (votes == sample->votes && record->count > sample->usual_count)) {
            sample->votes = votes;
            sample->usual_count = record->count;
        }
    }
}

static Str cell_text(const Sample *sample, const Record *record, u32 position)
{
    Str cell = record->cells[position];
    cell_decode(sample->tile, position, NULL, &cell);
    return cell;
}

const Field *field_nearly_named(Fields fields, Str name)
{
    const Field *exact = field_named(fields, name);
    for (u32 i = 0; !exact && i < fields.count; i++) {
        if (str_equal_ignoring_case(bytes_trim(fields.items[i].name), bytes_trim(name)))
            return &fields.items[i];
    }
    return exact;
}

/* Whether the record holds only names of columns, or the names of all. In text, nearly a name may well be data. */
static bool names_columns(const Sample *sample, const Record *record, Fields fields)
{
    u32 exact = 0;
    u32 near = 0;
    bool is_all_text = true;
    for (u32 i = 0; i < record->count; i++) {
        Str name = cell_text(sample, record, i);
        const Field *field = field_nearly_named(fields, name);
        near += field != NULL;
        exact += field && str_equal(field->name, name);
        is_all_text &= !field || type_is_string(field->type);
    }
    u32 found = is_all_text ? exact : near;
    return found && (found == record->count || found >= fields.count);
}

typedef struct {
    Arena *arena;
    Str text;
    const Type *type;
} TypeAttempt;

static void attempt_type(void *state)
{
    TypeAttempt *attempt = state;
    attempt->type = type_parse(attempt->arena, attempt->text);
}

static bool names_types(const Sample *sample, u32 position)
{
    if (position >= sample->records.count ||
        sample->records.items[position].count != sample->records.items[position - 1].count)
        return false;
    const Record *record = &sample->records.items[position];
    for (u32 i = 0; i < record->count; i++) {
        TypeAttempt attempt = { sample->arena, cell_text(sample, record, i) };
        Error error;
        if (!attempt.text.size || !byte_is_letter(attempt.text.data[0]) || !guard(attempt_type, &attempt, &error) ||
            !str_is(attempt.text, type_name(sample->arena, attempt.type)))
            return false;
    }
    return true;
}

/* Text, above at least one column of something else. */
static bool looks_like_header(const Sample *sample, u32 position)
{
    Guesser guesser = { sample->arena, sample->arena, sample->context->settings,
                        sample->syntax->is_delimited && sample->structure->input->file_count, sample->ignores_quotes };
    const Record *first = &sample->records.items[position];
    bool has_typed_column = false;
    for (u32 i = 0; i < first->count; i++) {
        Guess name = { 0 };
        Guess values = { 0 };
        guess_cell(&guesser, &name, sample->tile, i, first->cells[i]);
        if (guess_is_typed(&name))
            return false;
        for (const Record *record = first + 1; record < sample->records.items + sample->records.count; record++) {
            if (record->count == first->count)
                guess_cell(&guesser, &values, sample->tile, i, record->cells[i]);
        }
        Str text = cell_text(sample, first, i);
        bool is_name = !text_means_null(text) && !str_is(text, "\\N");
        has_typed_column |= is_name && guess_is_typed(&values);
    }
    return has_typed_column || names_types(sample, position + 1);
}

static bool is_header(const Sample *sample, u32 position)
{
    const Structure *structure = sample->structure;
    const Record *record = &sample->records.items[position];
    return names_columns(sample, record, structure->fields) ||
           names_columns(sample, record, csv_flatten_fields(sample->arena, structure->fields)) ||
           (structure->is_inferred && looks_like_header(sample, position));
}

static bool may_be_title(const Sample *sample, const Record *record)
{
    u32 count = record->count;
    while (count && !cell_text(sample, record, count - 1).size)
        count--;
    return record->count < sample->usual_count || (count <= 1 && sample->usual_count > 1);
}

/* Short lines are titles only if a header follows them. */
static u32 count_titles(const Sample *sample)
{
    u32 titles = 0;
    while (titles < sample->records.count && may_be_title(sample, &sample->records.items[titles]))
        titles++;
    return titles && titles < sample->records.count && is_header(sample, titles) ? titles : 0;
}

static bool commas_lie_in_numbers(const Sample *sample)
{
    for (const char *at = sample->text.data; (at = memchr(at, ',', sample->end - at)); at++) {
        if (at == sample->text.data || at + 1 == sample->end || !byte_is_digit(at[-1]) || !byte_is_digit(at[1]))
            return false;
    }
    return true;
}

/* The comma, unless another gives more rows of one width. */
static void choose_delimiter(Sample *sample)
{
    const Structure *structure = sample->structure;
    take_records(sample, 1);
    bool has_given_width = !structure->is_inferred && structure->format->header == HEADER_NONE &&
                           sample->usual_count == csv_flatten_fields(sample->arena, structure->fields).count;
    if (!sample->records.count || has_given_width)
        return;
    take_records(sample, SAMPLE_RECORDS);
    u32 best_votes = sample->usual_count > 1 ? sample->votes - commas_lie_in_numbers(sample) : 0;
    for (const char *delimiter = "\t;|"; *delimiter; delimiter++) {
        if (!memchr(sample->text.data, *delimiter, sample->end - sample->text.data))
            continue;
        Sample other = *sample;
        other.dialect.delimiter = *delimiter;
        take_records(&other, SAMPLE_RECORDS);
        if (other.usual_count > 1 && other.votes > best_votes &&
            (other.records.items[0].count == other.usual_count || count_titles(&other))) {
            best_votes = other.votes;
            sample->dialect.delimiter = *delimiter;
        }
    }
}

static void skip_to(Sample *sample, const char *at)
{
    sample->text = str_between(at, str_end(sample->text));
}

/* False if the line does not end within the text. */
static bool skip_line(Sample *sample)
{
    const char *end = memchr(sample->text.data, sample->dialect.newline, sample->text.size);
    skip_to(sample, end ? end + 1 : str_end(sample->text));
    return end;
}

/* Lines end in CR alone if one stands outside quotes before the first LF there, and no LF follows it. */
static char find_newline(Str text, bool has_quotes)
{
    bool is_quoted = false;
    bool has_return = false;
    for (size_t i = 0; i < text.size; i++) {
        is_quoted ^= has_quotes && text.data[i] == '"';
        if (!is_quoted && text.data[i] == '\n')
            return '\n';
        has_return |= !is_quoted && text.data[i] == '\r';
    }
    return has_return && (!is_quoted || !memmem(text.data, text.size, "\r\n", 2)) ? '\r' : '\n';
}

bool text_has_lone_returns(const Format *format, Str start)
{
    const Syntax *syntax = format->write == rows_write ? ((const TextFormat *)format->data)->syntax : NULL;
    if (!syntax || !(syntax->is_delimited || syntax == &tskv_syntax))
        return false;
    /* The CR of a single line would become CR LF. */
    start.size -= str_ends_with(start, STR("\r"));
    return find_newline(start, syntax == &csv_syntax) == '\r';
}

bool sample_find_dialect(Sample *sample, bool is_whole)
{
    const Settings *settings = sample->context->settings;
    Dialect *dialect = &sample->dialect;
    bool is_csv = dialect->style == TEXT_CSV;
    dialect->newline = find_newline(sample->text, is_csv);
    u64 lines = is_csv ? settings->input_format_csv_skip_first_lines : settings->input_format_tsv_skip_first_lines;
    for (; lines; lines--) {
        if (!skip_line(sample))
            return is_whole;
    }
    Str text = sample->text;
    bool is_free = is_csv && !settings->format_csv_delimiter[0];
    if (is_csv && text.size > 5 && str_is_one_of(str_slice(text, 0, 4), "sep=") && text.data[4] &&
        strchr(",;|\t :", text.data[4]) && (text.data[5] == '\r' || text.data[5] == '\n')) {
        dialect->delimiter = is_free ? text.data[4] : dialect->delimiter;
        skip_line(sample);
    } else if (is_free) {
        choose_delimiter(sample);
    }
    return true;
}

/* A program that quotes every value says nothing by it. */
static bool quotes_everything(const Sample *sample)
{
    FOR_EACH (record, sample->records) {
        for (u32 i = 0; i < record->count; i++) {
            if (record->cells[i].size && record->cells[i].data[0] != '"')
                return false;
        }
    }
    return sample->syntax == &csv_syntax && sample->structure->input->file_count;
}

/* A delimiter that ends every line makes no column. */
static bool last_column_is_blank(const Sample *sample, const Record *first)
{
    if (first->count <= 1 || !sample->syntax->is_delimited)
        return false;
    for (const Record *record = first; record < sample->records.items + sample->records.count; record++) {
        if (record->count >= first->count && record->cells[first->count - 1].size)
            return false;
    }
    return true;
}

static void read_header(Sample *sample, Shape *shape, u32 position, bool has_types)
{
    Arena *shared = sample->context->shared;
    const Record *names = &sample->records.items[position];
    shape->width = names->count - last_column_is_blank(sample, names);
    shape->dialect.may_end_in_delimiter |= shape->width < names->count;
    if (has_types && (position + 1 == sample->records.count || names[1].count != names->count))
        fail(INCORRECT_DATA, "A line of %u types must follow the line of names in %s", names->count, sample->name);
    for (u32 i = 0; i < shape->width; i++) {
        Str name = cell_text(sample, names, i);
        name = name.size ? str_copy(shared, name) : str_format(shared, "c%u", i + 1);
        const Type *type = has_types ? type_parse(shared, cell_text(sample, names + 1, i)) : NULL;
        LIST_ADD(shared, &shape->header, (Field){ i, name, type });
    }
    /* In TabSeparated, a line of tabs is how programs write a row of empty strings. */
    bool is_all_text = sample->dialect.style != TEXT_CSV;
    FOR_EACH (field, sample->structure->fields)
        is_all_text &= type_is_string(field->type);
    shape->dialect.is_spreadsheet =
        sample->syntax->is_delimited && !is_all_text && sample->structure->input->file_count;
    position += 1 + has_types;
    /* Blank lines after the header are rows if a row has one value. */
    Tile *tile = tile_create(sample->arena, sample->context->settings, &sample->tile->dialect,
                             str_between(sample->records.items[position - 1].start, str_end(sample->text)), 0, 1);
    tile_next(tile, sample->syntax);
    skip_to(sample, tile->at);
}

void sample_find_header(Sample *sample, Shape *shape)
{
    const Structure *structure = sample->structure;
    Header header = structure->format->header;
    bool is_delimited = sample->syntax->is_delimited;
    bool may_detect = sample->dialect.may_have_header;
    take_records(sample, is_delimited || may_detect ? SAMPLE_RECORDS : 2);
    if (!sample->records.count)
        return;
    shape->ignores_quotes = sample->ignores_quotes = quotes_everything(sample);
    shape->width = sample->records.items[0].count;
    u32 titles = is_delimited && may_detect ? count_titles(sample) : 0;
    if (header == HEADER_NAMES || header == HEADER_NAMES_AND_TYPES)
        read_header(sample, shape, titles, header == HEADER_NAMES_AND_TYPES);
    else if (may_detect && is_header(sample, titles))
        read_header(sample, shape, titles, names_types(sample, titles + 1));
}
