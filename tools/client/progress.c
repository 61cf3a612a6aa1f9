#include "tools/client/progress.h"

#include "runtime/base/clock.h"
#include "tools/client/screen.h"

#define CLEAR_TO_END "\033[K"
#define FIRST_DRAW_NS (200 * NS_PER_MS)
#define REDRAW_NS (90 * NS_PER_MS)
#define NARROWEST_BAR 8
#define WIDEST_BAR 40

typedef struct {
    char text[128];
} Phrase;

static bool is_drawn;
static u64 drawn_ns;

static Phrase scaled(f64 amount, const char *const *units, size_t unit_count)
{
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < unit_count; unit++)
        amount /= 1000;
    Phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f%s", unit ? 2 : 0, amount, units[unit]);
    return phrase;
}

static Phrase rows_of(f64 rows)
{
    static const char *const units[] = { " rows", " thousand rows", " million rows", " billion rows" };
    return rows == 1 ? (Phrase){ "1 row" } : scaled(rows, units, COUNT_OF(units));
}

static Phrase bytes_of(f64 bytes)
{
    static const char *const units[] = { " B", " KB", " MB", " GB", " TB" };
    return scaled(bytes, units, COUNT_OF(units));
}

static f64 seconds_of(const Tally *tally)
{
    return (f64)MAX(tally->elapsed_ns, 1) / NS_PER_SECOND;
}

static Phrase work_of(const Tally *tally)
{
    f64 rows = (f64)(tally->read_rows ? tally->read_rows : tally->written_rows);
    Phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.30s%s%.20s (%.30s/s)", rows_of(rows).text,
             tally->read_bytes ? ", " : "", tally->read_bytes ? bytes_of((f64)tally->read_bytes).text : "",
             rows_of(rows / seconds_of(tally)).text);
    return phrase;
}

static void add_bar(Buffer *line, f64 share, size_t room)
{
    size_t cells = MIN(room, WIDEST_BAR);
    for (size_t cell = 0; room >= NARROWEST_BAR && cell < cells; cell++)
        buffer_add_text(line, (f64)cell < share * (f64)cells ? "█" : "░");
}

void progress_draw(const Tally *tally)
{
    u64 now = clock_now_ns();
    if (tally->elapsed_ns < FIRST_DRAW_NS || now < drawn_ns + REDRAW_NS)
        return;
    Buffer line = { arena_create() };
    /* A line that wrapped could not be drawn over. */
    size_t width = screen_width() - 1;
    buffer_printf(&line, "%.1f s, %s ", seconds_of(tally), work_of(tally).text);
    f64 share = tally->total_rows_to_read ? MIN(1, (f64)tally->read_rows / (f64)tally->total_rows_to_read) : -1;
    if (share >= 0)
        buffer_printf(&line, "%2.0f%% ", MIN(99, 100 * share));
    line.size = MIN(line.size, width);
    if (share >= 0)
        add_bar(&line, share, width - line.size);
    fprintf(stderr, "\r%s" CLEAR_TO_END, buffer_finish(&line).data);
    arena_destroy(line.arena);
    is_drawn = true;
    drawn_ns = now;
}

void progress_clear(void)
{
    if (is_drawn)
        fputs("\r" CLEAR_TO_END, stderr);
    is_drawn = false;
}

void progress_summarise(const Errand *errand)
{
    const Tally *tally = &errand->tally;
    u64 rows = errand->has_result ? tally->result_rows : tally->written_rows;
    const char *noun = rows == 1 ? "row" : "rows";
    if (errand->has_result)
        fprintf(stderr, "\n%lu %s in set.", rows, noun);
    else if (rows)
        fprintf(stderr, "Ok. %lu %s written.", rows, noun);
    else
        fputs("Ok.", stderr);
    fprintf(stderr, " Elapsed: %.3f sec.", seconds_of(tally));
    if (tally->read_rows >= 1000)
        fprintf(stderr, " Read %s.", work_of(tally).text);
    fputs("\n\n", stderr);
}
