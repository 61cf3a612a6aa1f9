#include "actors/gateway/console/console.h"

#define SCRIPT "text/javascript; charset=utf-8"

/* X(file in page/, its extension, its path, its content type) */
#define FILES(X)                                          \
    X(index, "html", "/play", "text/html; charset=utf-8") \
    X(style, "css", "/play/style.css", "text/css")        \
    X(icon, "svg", "/play/icon.svg", "image/svg+xml")     \
    X(activity, "js", "/play/activity.js", SCRIPT)        \
    X(chart, "js", "/play/chart.js", SCRIPT)              \
    X(dom, "js", "/play/dom.js", SCRIPT)                  \
    X(editor, "js", "/play/editor.js", SCRIPT)            \
    X(grid, "js", "/play/grid.js", SCRIPT)                \
    X(main, "js", "/play/main.js", SCRIPT)                \
    X(runner, "js", "/play/runner.js", SCRIPT)            \
    X(server, "js", "/play/server.js", SCRIPT)            \
    X(sidebar, "js", "/play/sidebar.js", SCRIPT)          \
    X(sql, "js", "/play/sql.js", SCRIPT)

/* The assembler finds the file as the compiler finds a header. */
#define EMBED(name, extension, path, type)                                                                         \
    __asm__(".pushsection .rodata\nconsole_" #name ":\n.incbin \"actors/gateway/console/page/" #name "." extension \
            "\"\n.byte 0\n.popsection");                                                                           \
    extern const char console_##name[] __attribute__((visibility("hidden")));
FILES(EMBED)

/* Prometheus's text format, under the names that ClickHouse exports. */
static const char metrics[] =
    "SELECT concat('# HELP ', name, ' ', help, '\\n# TYPE ', name, ' ', type, '\\n', name, ' ', reading) FROM ("
    " SELECT concat('ClickHouseProfileEvents_', event) AS name, description AS help, 'counter' AS type,"
    " toString(value) AS reading FROM system.events UNION ALL"
    " SELECT concat('ClickHouseMetrics_', metric), description, 'gauge', toString(value) FROM system.metrics UNION ALL"
    " SELECT concat('ClickHouseAsyncMetrics_', metric), description, 'gauge', toString(value)"
    " FROM system.asynchronous_metrics UNION ALL"
    " SELECT concat('ClickHouseErrorMetric_', name), 'Requests that have ended in this error.', 'counter',"
    " toString(value) FROM system.errors) FORMAT TabSeparatedRaw";

/* The page may load and ask nothing but this server, and can turn no text into markup or code. */
const ConsoleHeader console_headers[] = {
    { "Content-Security-Policy",
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
      "form-action 'none'; frame-ancestors 'none'; trusted-types 'none'; require-trusted-types-for 'script'" },
    { "X-Content-Type-Options", "nosniff" },
    { "Referrer-Policy", "no-referrer" },
    { "Cache-Control", "no-cache" },
    { 0 },
};

#define FILE_PAGE(name, extension, path, type) { path, { type, console_##name } },

static const struct {
    const char *path;
    ConsolePage page;
} pages[] = { { "/metrics", { "text/plain; version=0.0.4; charset=utf-8", .statement = metrics } }, FILES(FILE_PAGE) };

const ConsolePage *console_find_page(Str path)
{
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        if (str_is(path, pages[i].path))
            return &pages[i].page;
    return NULL;
}
