/* CSV and TabSeparated. Text is classed 64 bytes at a time, a bit for each. */
#include "sql/formats/read/syntax.h"
#include "sql/formats/value/quoting.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#define STRIDE 64
#define WINDOW 2048

/* As bytes_equal_64(). */
typedef u64 Finder(const char *at, char byte);

/* It starts at the start of a row. */
typedef struct {
    Dialect dialect;
    const char *start;
    const char *end;
    bool is_hidden; /* the next byte is inside quotes, or follows a backslash */
    bool may_open;  /* a quote there would open a field, or be the second of a pair */
    char quote;     /* the last that opened, if the dialect `has_other_quotes` */
} Scanner;

typedef struct {
    u64 separators; /* delimiters and line ends */
    u64 newlines;
} Marks;

static bool starts_field(const Scanner *scanner, const char *at)
{
    char delimiter = scanner->dialect.delimiter;
    while (at > scanner->start && at[-1] != delimiter && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    return at == scanner->start || at[-1] == delimiter || at[-1] == scanner->dialect.newline;
}

/* A quote within a field that did not start with one is an ordinary byte, as in 5" disk. */
static u64 drop_stray_quotes(Scanner scanner, const char *at, u64 quotes)
{
    u64 kept = 0;
    for (; quotes; quotes &= quotes - 1) {
        u32 place = __builtin_ctzll(quotes);
        bool follows_quote = place ? kept >> (place - 1) & 1 : scanner.may_open;
        if (scanner.is_hidden || follows_quote || starts_field(&scanner, at + place)) {
            kept |= (u64)1 << place;
            scanner.is_hidden = !scanner.is_hidden;
        }
    }
    return kept;
}

static u64 find_quoted_slowly(Scanner *scanner, const char *at)
{
    u64 inside = 0;
    for (u32 i = 0; i < MIN(scanner->end - at, STRIDE); i++) {
        bool is_quote =
            at[i] == '"' ? scanner->dialect.has_double_quotes : at[i] == '\'' && scanner->dialect.has_single_quotes;
        bool is_same = is_quote && at[i] == scanner->quote;
        bool toggles = scanner->is_hidden
                           ? is_same
                           : (is_same && scanner->may_open) || (is_quote && starts_field(scanner, at + i));
        if (toggles)
            scanner->quote = at[i];
        scanner->is_hidden ^= toggles;
        scanner->may_open = toggles;
        inside |= (u64)scanner->is_hidden << i;
    }
    return inside;
}

INLINE u64 find_quoted(Scanner *scanner, const char *at, u64 quotes, u64 separators)
{
    u64 inside = running_parity(quotes) ^ -(u64)scanner->is_hidden;
    if (UNLIKELY(quotes & inside & ~((separators | quotes) << 1 | scanner->may_open))) {
        quotes = drop_stray_quotes(*scanner, at, quotes);
        inside = running_parity(quotes) ^ -(u64)scanner->is_hidden;
    }
    scanner->is_hidden = inside >> 63;
    scanner->may_open = (separators | quotes) >> 63;
    return inside;
}

INLINE u64 find_escaped(Scanner *scanner, u64 backslashes)
{
    u64 escaped = scanner->is_hidden;
    scanner->is_hidden = false;
    for (backslashes &= ~escaped; backslashes; backslashes &= ~escaped) {
        u64 first = backslashes & -backslashes;
        escaped |= first << 1;
        backslashes ^= first;
        scanner->is_hidden = first >> 63;
    }
    return escaped;
}

INLINE Marks scan(Scanner *scanner, const char *at, TextStyle style, Finder *find)
{
    u64 within = scanner->end - at >= STRIDE ? UINT64_MAX : ((u64)1 << (scanner->end - at)) - 1;
    u64 newlines = find(at, scanner->dialect.newline);
    u64 separators = newlines | find(at, scanner->dialect.delimiter);
    if (style == TEXT_CSV && UNLIKELY(scanner->dialect.has_other_quotes)) {
        /* The copy lets the scanner stay in registers. */
        Scanner copy = *scanner;
        within &= ~find_quoted_slowly(&copy, at);
        *scanner = copy;
    } else if (style == TEXT_CSV) {
        within &= ~find_quoted(scanner, at, find(at, '"') & within, separators);
    } else if (style == TEXT_ESCAPED) {
        within &= ~find_escaped(scanner, find(at, '\\') & within);
    }
    return (Marks){ separators & within, newlines & within };
}

bool cut_at_newline(const Dialect *dialect, Str text, bool is_last, size_t *size)
{
    *size = text.size;
    while (!is_last) {
        const char *newline = memrchr(text.data, dialect->newline, *size);
        if (!newline)
            return false;
        *size = newline - text.data;
        if (dialect->style != TEXT_ESCAPED || !quoting_is_escaped(text.data, newline)) {
            ++*size;
            break;
        }
    }
    return true;
}

/* The last quote that follows a delimiter or a line end and comes before a letter or a digit, or the text's start.
 * It opens a field unless the text is malformed, and then the piece ends in a quote that never closes. */
static size_t find_sure_start(const Dialect *dialect, Str text, size_t limit)
{
    for (const char *quote; (quote = memrchr(text.data, '"', limit)) && quote > text.data;) {
        limit = quote - text.data;
        if ((quote[-1] == dialect->delimiter || quote[-1] == dialect->newline) && quote[1] != dialect->delimiter &&
            (byte_is_letter(quote[1]) || byte_is_digit(quote[1])))
            return limit;
    }
    return 0;
}

/* Where the last row ends, if a field starts at `start`; 0 if none does. */
static size_t find_last_end(const Dialect *dialect, Str text, size_t start)
{
    size_t end = 0;
    Scanner scanner = { *dialect, text.data + start, str_end(text), .may_open = true };
    for (size_t at = start; at < text.size; at += STRIDE) {
        u64 newlines = scan(&scanner, text.data + at, TEXT_CSV, bytes_equal_64).newlines;
        end = newlines ? at + bit_width(newlines) : end;
    }
    return end;
}

static bool cut_csv(const Dialect *dialect, Str text, bool is_last, size_t *size)
{
    if (is_last || (!dialect->has_other_quotes && !memchr(text.data, '"', text.size)))
        return cut_at_newline(dialect, text, is_last, size);
    const char *newline = memrchr(text.data, dialect->newline, text.size);
    size_t start = newline && !dialect->has_other_quotes ? find_sure_start(dialect, text, newline - text.data) : 0;
    *size = find_last_end(dialect, text, start);
    if (!*size && start)
        *size = find_last_end(dialect, text, 0);
    return *size;
}

/* `last` is the row's last cell. A blank line is a row only where rows have one value. */
INLINE bool end_line(Tile *tile, Str *last, u32 count, const char *next)
{
    const char *start = tile->at;
    tile->at = next;
    while (UNLIKELY(last->size && last->data[last->size - 1] == '\r'))
        last->size--;
    if (UNLIKELY(count == 1 && tile->width != 1) && !bytes_trim(*last).size)
        return true;
    if (UNLIKELY(str_end(*last) - start == count - 1) && count > 1 && tile->dialect.is_spreadsheet)
        return true;
    return tile_end_row(tile, start, count);
}

/* Where the separators of a few strides lie, with room for what is written past the last. */
typedef struct {
    u32 count;
    u32 line_count;
    u16 places[WINDOW + STRIDE];
    u16 line_ends[WINDOW + 1]; /* how many places come up to and with each line end */
} Window;

/* How many a stride holds cannot be predicted, so most strides take no branch on that. */
INLINE void note_marks(Window *window, Marks marks, u32 offset)
{
    /* GCC would otherwise gather the eight into a vector, which is slower than storing each. */
    volatile u16 *out = window->places + window->count;
    u64 rest = marks.separators;
    do {
#pragma GCC unroll 8
        for (u32 i = 0; i < 8; i++, rest &= rest - 1)
            *out++ = offset + __builtin_ctzll(rest | (u64)1 << (STRIDE - 1));
    } while (rest);
    rest = marks.newlines;
    do {
        window->line_ends[window->line_count] =
            window->count + __builtin_popcountll(marks.separators & (rest ^ (rest - 1)));
        window->line_count += rest != 0;
        rest &= rest - 1;
    } while (rest);
    window->count += __builtin_popcountll(marks.separators);
}

/* The row that is being split. */
typedef struct {
    Str *cells;
    u32 count;
    const char *field; /* the next one's start */
} Row;

INLINE void add_cells(Row *row, u32 width, const char *base, const u16 *places, u32 count)
{
    for (u32 i = 0; i < count; i++, row->count++) {
        const char *end = base + places[i];
        row->cells[MIN(row->count, width)] = str_between(row->field, end);
        row->field = end + 1;
    }
}

/* Takes the window's lines from `line` on, for as long as each is simply a row and the tile has room for one more.
 * The row in hand has no cells yet. Returns the next line. */
INLINE u32 take_plain_lines(Tile *tile, const Window *window, u32 line, const char *base, Row *row)
{
    const u32 width = tile->width;
    const char **row_start = tile->row_starts + tile->rows;
    const char *field = row->field;
    Str *cell = row->cells;
    const u32 first = line;
    for (u32 end = MIN(window->line_count, line + tile->capacity - tile->rows - 1); line < end; line++) {
        const u16 *places = window->places + window->line_ends[line - 1];
        const char *line_end = base + window->places[window->line_ends[line] - 1];
        if (window->line_ends[line] != window->line_ends[line - 1] + width || line_end - field <= width)
            break;
        bool has_return = line_end[-1] == '\r';
        if (has_return && line_end[-2] == '\r')
            break;
        *row_start++ = field;
        for (u32 i = 0; i < width; i++) {
            *cell++ = str_between(field, base + places[i]);
            field = base + places[i] + 1;
        }
        cell[-1].size -= has_return;
    }
    tile->rows += line - first;
    tile->at = field;
    *row = (Row){ cell, 0, field };
    return line;
}

INLINE void split(Tile *tile, TextStyle style, Finder *find)
{
    Scanner scanner = { tile->dialect, tile->at, tile->end, .may_open = true };
    const u32 width = tile->width;
    /* A tile of a few rows would waste most of a long window. */
    const size_t window_size = tile->capacity > 8 ? WINDOW : STRIDE;
    Row row = { tile_cell(tile, 0), 0, tile->at };
    Window window;
    for (const char *base = tile->at; base < scanner.end; base += window_size) {
        window.count = window.line_count = 0;
        for (u32 offset = 0, size = MIN(window_size, (size_t)(scanner.end - base)); offset < size; offset += STRIDE)
            note_marks(&window, scan(&scanner, base + offset, style, find), offset);
        u32 taken = 0;
        for (u32 line = 0; line < window.line_count; taken = window.line_ends[line - 1]) {
            add_cells(&row, width, base, window.places + taken, window.line_ends[line] - taken);
            if (!end_line(tile, row.cells + MIN(row.count - 1, width), row.count, row.field))
                return;
            row = (Row){ tile_cell(tile, 0), 0, row.field };
            line = take_plain_lines(tile, &window, line + 1, base, &row);
        }
        add_cells(&row, width, base, window.places + taken, window.count - taken);
    }
    Str *last = row.cells + MIN(row.count, width);
    *last = str_between(row.field, scanner.end);
    if (style == TEXT_CSV && scanner.is_hidden) {
        tile->at = scanner.end;
        tile->is_problem_fatal = true;
        tile_report(tile, row.field, CANNOT_PARSE_QUOTED_STRING, "A quote opens value %u and never closes: %s",
                    row.count + 1, text_excerpt(tile->arena, *last).data);
    } else if (tile->at < scanner.end) {
        end_line(tile, last, row.count + 1, scanner.end);
    }
}

INLINE void split_by_style(Tile *tile, Finder *find)
{
    if (tile->dialect.style == TEXT_CSV)
        split(tile, TEXT_CSV, find);
    else if (tile->dialect.style == TEXT_ESCAPED)
        split(tile, TEXT_ESCAPED, find);
    else
        split(tile, TEXT_PLAIN, find);
}

#if HAVE_AVX2
AVX2 static inline u64 find_with_avx2(const char *at, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    u32 low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)at), wanted));
    u32 high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)at + 1), wanted));
    return low | (u64)high << 32;
}

AVX2 static void split_with_avx2(Tile *tile)
{
    split_by_style(tile, find_with_avx2);
}
#endif

static void split_any(Tile *tile)
{
#if HAVE_AVX2
    if (cpu_has_avx2()) {
        split_with_avx2(tile);
        return;
    }
#endif
    split_by_style(tile, bytes_equal_64);
}

static void open_csv(Opening *opening)
{
    const Settings *settings = opening->context->settings;
    Dialect *dialect = opening->dialect;
    dialect->delimiter = text_csv_delimiter(settings);
    dialect->may_have_header = settings->input_format_csv_detect_header;
    dialect->may_be_uneven = settings->input_format_csv_allow_variable_number_of_columns;
    dialect->ignores_last_blanks = settings->input_format_csv_skip_trailing_empty_lines;
    dialect->may_end_in_delimiter = true;
    dialect->has_double_quotes = settings->format_csv_allow_double_quotes;
    dialect->has_single_quotes = settings->format_csv_allow_single_quotes;
    dialect->has_other_quotes = !dialect->has_double_quotes || dialect->has_single_quotes;
}

static void open_tab_separated(Opening *opening)
{
    const Settings *settings = opening->context->settings;
    Dialect *dialect = opening->dialect;
    dialect->delimiter = '\t';
    dialect->may_have_header = settings->input_format_tsv_detect_header;
    dialect->may_be_uneven = settings->input_format_tsv_allow_variable_number_of_columns;
    dialect->ignores_last_blanks = settings->input_format_tsv_skip_trailing_empty_lines;
}

const Syntax csv_syntax = { .is_delimited = true, .open = open_csv, cut_csv, split_any };
const Syntax tab_separated_syntax = { .is_delimited = true, .open = open_tab_separated, cut_at_newline, split_any };
