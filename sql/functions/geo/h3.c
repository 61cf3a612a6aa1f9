/* The functions of the H3 grid. */
#include <math.h>

#include "runtime/column/builder.h"
#include "sql/functions/digests/bytes.h"
#include "sql/functions/geo/h3_grid.h"
#include "sql/functions/numeric/operands.h"
#include "sql/functions/string_loops.h"
#include "sql/functions/text/characters.h"

#define EARTH_RADIUS_KM 6371.007180918475
#define MOST_CELLS ((u64)1 << 24)
#define WIDEST_RING 10000

/* H3's published means, by resolution. */
static const f64 side_metres[] = { 1281256.011, 483056.8391, 182512.9565, 68979.22179, 26071.75968, 9854.09099,
                                   3724.532667, 1406.475763, 531.4140101, 200.7861476, 75.86378287, 28.66389748,
                                   10.83018784, 4.092010473, 1.546099657, 0.58416863 };
static const f64 hexagon_square_metres[] = {
    4357449416078.39,  609788441794.1339, 86801780398.99731, 12393434655.08818,  1770347654.491309, 252903858.1819452,
    36129062.1644125,  5161293.359717198, 737327.5975944188, 105332.5134272069,  15047.50190766437, 2149.643129451882,
    307.0918756316063, 43.87026794728301, 6.267181135324322, 0.8953115907605802,
};

typedef enum {
    GIVES_BYTE,
    GIVES_INTEGER,
    GIVES_CELL,
    GIVES_REAL,
    GIVES_CELLS,
    GIVES_PLACE,
    GIVES_RING,
    GIVES_TEXT
} Gives;

typedef struct {
    const char *takes; /* a letter for each argument: c for a cell, r a resolution, k a count of steps, f a float */
    Gives gives;
    u64 (*word)(const Batch *batch, u32 row); /* for a number: its bits */
    f64 unit;                                 /* what a measure is divided by */
} Usage;

static u64 cell_of(const Batch *batch, u32 index, u32 row)
{
    u64 cell = batch_word(batch, index, row);
    if (!h3_is_valid(cell))
        fail(INCORRECT_DATA, "%s was given %lu, which is not an H3 cell", batch->call->function->name, cell);
    return cell;
}

static u32 resolution_of(const Batch *batch, u32 index, u32 row)
{
    u64 resolution = batch_word(batch, index, row);
    if (resolution > H3_FINEST)
        fail(ARGUMENT_OUT_OF_BOUND, "H3's resolutions are 0 to %d, and %s was given %lu", H3_FINEST,
             batch->call->function->name, resolution);
    return resolution;
}

static u64 measure(const Batch *batch, f64 value)
{
    value /= ((const Usage *)batch->call->data)->unit;
    return load_u64(&value);
}

static u64 cell_at(const Batch *batch, u32 row)
{
    Place place = { batch_double(batch, 0, row), batch_double(batch, 1, row) };
    if (!isfinite(place.latitude) || !isfinite(place.longitude))
        fail(INCORRECT_DATA, "geoToH3 needs a finite latitude and longitude, not %g and %g", place.latitude,
             place.longitude);
    return h3_cell_at(place, resolution_of(batch, 2, row));
}

static u64 is_valid(const Batch *batch, u32 row)
{
    return h3_is_valid(batch_word(batch, 0, row));
}

static u64 is_pentagon(const Batch *batch, u32 row)
{
    return h3_is_pentagon(cell_of(batch, 0, row));
}

static u64 is_turned(const Batch *batch, u32 row)
{
    return h3_resolution(cell_of(batch, 0, row)) % 2;
}

static u64 own_resolution(const Batch *batch, u32 row)
{
    return h3_resolution(cell_of(batch, 0, row));
}

static u64 base(const Batch *batch, u32 row)
{
    return h3_base(cell_of(batch, 0, row));
}

static u64 parent(const Batch *batch, u32 row)
{
    u32 wanted = resolution_of(batch, 1, row);
    u64 cell = cell_of(batch, 0, row);
    return wanted <= h3_resolution(cell) ? h3_at_resolution(cell, wanted) : 0;
}

static u64 central_child(const Batch *batch, u32 row)
{
    u32 wanted = resolution_of(batch, 1, row);
    u64 cell = cell_of(batch, 0, row);
    return wanted >= h3_resolution(cell) ? h3_at_resolution(cell, wanted) : 0;
}

static u64 steps_between(const Batch *batch, u32 row)
{
    return h3_steps_between(cell_of(batch, 0, row), cell_of(batch, 1, row));
}

static u64 are_neighbours(const Batch *batch, u32 row)
{
    return h3_are_neighbours(cell_of(batch, 0, row), cell_of(batch, 1, row));
}

static u64 cell_count(const Batch *batch, u32 row)
{
    return h3_cell_count(resolution_of(batch, 0, row));
}

static u64 mean_side(const Batch *batch, u32 row)
{
    return measure(batch, side_metres[resolution_of(batch, 0, row)]);
}

/* The H3 library states these to the micrometre. */
static u64 mean_side_km(const Batch *batch, u32 row)
{
    return load_u64(&(f64){ round(side_metres[resolution_of(batch, 0, row)] * 1e6) / 1e9 });
}

static u64 mean_area(const Batch *batch, u32 row)
{
    return measure(batch, hexagon_square_metres[resolution_of(batch, 0, row)]);
}

static u64 area(const Batch *batch, u32 row)
{
    return measure(batch, h3_area(cell_of(batch, 0, row)));
}

static u64 arc_between(const Batch *batch, u32 row)
{
    f64 from = batch_double(batch, 0, row) * (M_PI / 180);
    f64 to = batch_double(batch, 2, row) * (M_PI / 180);
    f64 north = sin((to - from) / 2);
    f64 east = sin((batch_double(batch, 3, row) - batch_double(batch, 1, row)) * (M_PI / 360));
    f64 haversine = north * north + cos(from) * cos(to) * east * east;
    return measure(batch, 2 * atan2(sqrt(haversine), sqrt(1 - haversine)));
}

static const Vector *run_numbers(const Batch *batch)
{
    const Usage *usage = batch->call->data;
    u64 *words = ARENA_ARRAY(batch->arena, u64, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        words[row] = usage->word(batch, row);
    return batch_result_of(batch, words, usage->gives == GIVES_REAL ? LAYOUT_F64 : LAYOUT_U64);
}

static void check_room(const Batch *batch, const Cells *cells, u64 more)
{
    if (more > MOST_CELLS || cells->count + more > INT32_MAX)
        fail(TOO_LARGE_ARRAY_SIZE, "%s would give %lu cells, and at most %lu are allowed", batch->call->function->name,
             more, MOST_CELLS);
}

INLINE const Vector *list_cells(const Batch *batch, void add(const Batch *batch, u32 row, Cells *cells))
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    Cells cells = { ARENA_ARRAY(batch->arena, u64, 1) };
    for (u32 row = 0; row < batch->rows; row++) {
        u32 start = cells.count;
        add(batch, row, &cells);
        ((Span *)result->data)[row] = (Span){ start, cells.count - start };
    }
    result->children[0] = vector_over(batch->arena, type_of(TYPE_UINT64), cells.items, NULL, cells.count);
    return result;
}

static void add_children(const Batch *batch, u32 row, Cells *cells)
{
    u32 wanted = resolution_of(batch, 1, row);
    u64 cell = cell_of(batch, 0, row);
    if (wanted < h3_resolution(cell))
        return;
    check_room(batch, cells, h3_descendant_count(wanted - h3_resolution(cell)));
    h3_add_children(batch->arena, cells, cell, wanted);
}

static void add_rings(const Batch *batch, u32 row, Cells *cells, bool is_disc)
{
    u64 steps = batch_word(batch, 1, row);
    if (steps > WIDEST_RING)
        fail(PARAMETER_OUT_OF_BOUND, "%s goes at most %d steps", batch->call->function->name, WIDEST_RING);
    check_room(batch, cells, is_disc ? 3 * steps * (steps + 1) + 1 : 6 * steps);
    h3_add_rings(batch->context, batch->arena, cells, cell_of(batch, 0, row), is_disc ? 0 : steps, steps);
}

static void add_disc(const Batch *batch, u32 row, Cells *cells)
{
    add_rings(batch, row, cells, true);
}

static void add_ring(const Batch *batch, u32 row, Cells *cells)
{
    add_rings(batch, row, cells, false);
}

static void add_bases(const Batch *batch, u32 row, Cells *cells)
{
    for (u32 number = 0; number < H3_BASE_CELLS; number++)
        LIST_ADD(batch->arena, cells, h3_base_cell(number));
}

static void add_pentagons(const Batch *batch, u32 row, Cells *cells)
{
    u32 resolution = resolution_of(batch, 0, row);
    for (u32 base = 0; base < H3_BASE_CELLS; base++)
        if (h3_base_is_pentagon(base))
            LIST_ADD(batch->arena, cells, h3_at_resolution(h3_base_cell(base), resolution));
}

#define CELLS_KERNEL(name)                              \
    static const Vector *run_##name(const Batch *batch) \
    {                                                   \
        return list_cells(batch, add_##name);           \
    }

CELLS_KERNEL(children)
CELLS_KERNEL(disc)
CELLS_KERNEL(ring)
CELLS_KERNEL(bases)
CELLS_KERNEL(pentagons)

static void add_place(Builder *places, Place place)
{
    builder_add(places);
    *(f64 *)builder_add(&places->children[0]) = place.latitude;
    *(f64 *)builder_add(&places->children[1]) = place.longitude;
}

static const Vector *run_centre(const Batch *batch)
{
    Builder places = builder_start(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        add_place(&places, h3_centre(cell_of(batch, 0, row)));
    return builder_finish(&places);
}

static const Vector *run_corners(const Batch *batch)
{
    Builder rings = builder_start(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Place corners[H3_MOST_CORNERS];
        for (u32 i = 0, count = h3_corners(cell_of(batch, 0, row), corners); i < count; i++)
            add_place(rings.children, corners[i]);
        builder_end_array(&rings);
    }
    return builder_finish(&rings);
}

static const Vector *run_to_text(const Batch *batch)
{
    enum { CELL_DIGITS = 15 };
    char *texts = arena_array(batch->arena, batch->rows, CELL_DIGITS);
    for (u32 row = 0; row < batch->rows; row++) {
        u64 cell = batch_word(batch, 0, row);
        if (!h3_is_valid(cell))
            fail(ILLEGAL_TYPE_OF_ARGUMENT, "h3ToString was given %lu, which is not an H3 cell", cell);
        for (u32 i = CELL_DIGITS; i--; cell >>= 4)
            texts[(size_t)row * CELL_DIGITS + i] = "0123456789abcdef"[cell & 15];
    }
    return strings_of_size(batch, texts, CELL_DIGITS);
}

/* As C's scanf reads it: after any blanks and 0x, and as far as the digits go. */
INLINE u64 cell_spelled(const Batch *batch, u32 row, Str text)
{
    size_t at = 0;
    while (at < text.size && ascii_is_space(text.data[at]))
        at++;
    at += at + 2 < text.size && text.data[at] == '0' && ascii_lower(text.data[at + 1]) == 'x' ? 2 : 0;
    size_t start = at;
    u64 cell = 0;
    for (; at < text.size && ascii_digit_value(text.data[at]) < 16; at++)
        cell = cell >> 60 ? UINT64_MAX : cell << 4 | ascii_digit_value(text.data[at]);
    if (at == start)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "'%.*s' is not an H3 cell in hex", STR_ARG(text));
    return cell;
}

static const Vector *run_from_text(const Batch *batch)
{
    return map_to_numbers(batch, sizeof(u64), cell_spelled);
}

static void bind_from_text(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_string(call->types[0]), "a string");
    call->result = type_of(TYPE_UINT64);
    call->can_fail = true;
}

static const Type *result_type(Arena *arena, Gives gives)
{
    static const TypeId plain[] = { [GIVES_BYTE] = TYPE_UINT8,
                                    [GIVES_INTEGER] = TYPE_INT64,
                                    [GIVES_CELL] = TYPE_UINT64,
                                    [GIVES_REAL] = TYPE_FLOAT64,
                                    [GIVES_TEXT] = TYPE_STRING };
    const Type *reals[] = { type_of(TYPE_FLOAT64), type_of(TYPE_FLOAT64) };
    if (gives == GIVES_PLACE)
        return type_tuple(arena, reals, (Str[]){ STR("latitude"), STR("longitude") }, 2);
    if (gives == GIVES_RING)
        return type_array(arena, type_tuple(arena, reals, NULL, 2));
    return gives == GIVES_CELLS ? type_array(arena, type_of(TYPE_UINT64)) : type_of(plain[gives]);
}

static void bind_h3(Context *context, Call *call)
{
    const Usage *usage = call->data;
    for (u32 i = 0; i < call->count; i++) {
        const Type *type = call->types[i];
        char kind = usage->takes[i];
        if (kind == 'k')
            call_expect(context, call, i, type_is_integer(type) && type->layout <= LAYOUT_U64, "an unsigned integer");
        else if (kind == 'f')
            call_expect(context, call, i, type->id == TYPE_FLOAT64, "a Float64");
        else
            call_expect(context, call, i,
                        kind == 'c' ? type->id == TYPE_UINT64 : type->id == TYPE_UINT8 || type->id == TYPE_BOOL,
                        kind == 'c' ? "a UInt64" : "a UInt8");
        if (kind != 'f')
            call_cast_argument(context, call, i, type_of(TYPE_UINT64));
    }
    call->result = result_type(context->shared, usage->gives);
    call->takes_constants = true;
    call->can_fail = true;
}

// clang-format off
#define H3(name, takes, kernel, ...) \
    name, sizeof(takes) - 1, sizeof(takes) - 1, bind_h3, kernel, &(const Usage){ takes, __VA_ARGS__ }
#define CELL "599686042433355775"

const Function h3_functions[] = {
    { H3("geoToH3", "ffr", run_numbers, GIVES_CELL, cell_at),
      .doc = "The H3 cell at a latitude and a longitude, at a resolution from 0 to 15.",
      .example = { "geoToH3(37.35, -121.98, 5)", CELL } },
    { H3("h3ToGeo", "c", run_centre, GIVES_PLACE),
      .doc = "The latitude and longitude of a cell's centre.", .example = { "round(h3ToGeo(" CELL ").1, 3)", "37.346" } },
    { H3("h3ToGeoBoundary", "c", run_corners, GIVES_RING),
      .doc = "The latitudes and longitudes of a cell's corners.", .example = { "length(h3ToGeoBoundary(" CELL "))", "6" } },
    { H3("h3IsValid", "c", run_numbers, GIVES_BYTE, is_valid),
      .doc = "Whether a number is an H3 cell.", .example = { "h3IsValid(" CELL ")", "1" } },
    { H3("h3IsPentagon", "c", run_numbers, GIVES_BYTE, is_pentagon),
      .doc = "Whether a cell is one of the twelve pentagons.", .example = { "h3IsPentagon(" CELL ")", "0" } },
    { H3("h3IsResClassIII", "c", run_numbers, GIVES_BYTE, is_turned),
      .doc = "Whether a cell's resolution is odd.", .example = { "h3IsResClassIII(" CELL ")", "1" } },
    { H3("h3GetResolution", "c", run_numbers, GIVES_BYTE, own_resolution),
      .doc = "A cell's resolution.", .example = { "h3GetResolution(" CELL ")", "5" } },
    { H3("h3GetBaseCell", "c", run_numbers, GIVES_BYTE, base),
      .doc = "The number of a cell's ancestor at resolution 0.", .example = { "h3GetBaseCell(" CELL ")", "20" } },
    { H3("h3ToParent", "cr", run_numbers, GIVES_CELL, parent),
      .doc = "A cell's ancestor at a resolution, or 0.", .example = { "h3ToParent(" CELL ", 0)", "577199624117288959" } },
    { H3("h3ToCenterChild", "cr", run_numbers, GIVES_CELL, central_child),
      .doc = "A cell's central descendant at a resolution, or 0.",
      .example = { "h3ToCenterChild(" CELL ", 6)", "604189641121202175" } },
    { H3("h3ToChildren", "cr", run_children, GIVES_CELLS),
      .doc = "A cell's descendants at a resolution.", .example = { "length(h3ToChildren(" CELL ", 7))", "49" } },
    { H3("h3kRing", "ck", run_disc, GIVES_CELLS),
      .doc = "The cells within some steps of a cell.", .example = { "length(h3kRing(" CELL ", 2))", "19" } },
    { H3("h3HexRing", "ck", run_ring, GIVES_CELLS),
      .doc = "The cells exactly so many steps from a cell.", .example = { "length(h3HexRing(" CELL ", 2))", "12" } },
    { H3("h3Distance", "cc", run_numbers, GIVES_INTEGER, steps_between),
      .doc = "The fewest steps between two cells; -1 if they differ in resolution or are thousands of kilometres apart.",
      .example = { "h3Distance(" CELL ", geoToH3(37.8, -122.4, 5))", "4" } },
    { H3("h3IndexesAreNeighbors", "cc", run_numbers, GIVES_BYTE, are_neighbours),
      .doc = "Whether two cells share a side.", .example = { "h3IndexesAreNeighbors(" CELL ", " CELL ")", "0" } },
    { H3("h3GetRes0Indexes", "", run_bases, GIVES_CELLS),
      .doc = "The cells of resolution 0.", .example = { "length(h3GetRes0Indexes())", "122" } },
    { H3("h3GetPentagonIndexes", "r", run_pentagons, GIVES_CELLS),
      .doc = "The pentagons of a resolution.", .example = { "length(h3GetPentagonIndexes(3))", "12" } },
    { H3("h3NumHexagons", "r", run_numbers, GIVES_INTEGER, cell_count),
      .doc = "How many cells a resolution has.", .example = { "h3NumHexagons(1)", "842" } },
    { H3("h3EdgeLengthM", "r", run_numbers, GIVES_REAL, mean_side, 1),
      .doc = "The mean side at a resolution, in metres.", .example = { "h3EdgeLengthM(5)", "9854.09099" } },
    { H3("h3EdgeLengthKm", "r", run_numbers, GIVES_REAL, mean_side_km),
      .doc = "The mean side at a resolution, in kilometres.", .example = { "round(h3EdgeLengthKm(5), 3)", "9.854" } },
    { H3("h3EdgeAngle", "r", run_numbers, GIVES_REAL, mean_side, EARTH_RADIUS_KM * 1e3 * M_PI / 180),
      .doc = "The mean side at a resolution, in degrees.", .example = { "round(h3EdgeAngle(0), 3)", "11.523" } },
    { H3("h3HexAreaM2", "r", run_numbers, GIVES_REAL, mean_area, 1),
      .doc = "The mean hexagon at a resolution, in square metres.", .example = { "round(h3HexAreaM2(13))", "44" } },
    { H3("h3HexAreaKm2", "r", run_numbers, GIVES_REAL, mean_area, 1e6),
      .doc = "The mean hexagon at a resolution, in square kilometres.", .example = { "round(h3HexAreaKm2(5))", "253" } },
    { H3("h3CellAreaM2", "c", run_numbers, GIVES_REAL, area, 1e-6 / EARTH_RADIUS_KM / EARTH_RADIUS_KM),
      .doc = "A cell's area in square metres.", .example = { "round(h3CellAreaM2(" CELL ") / 1e6)", "265" } },
    { H3("h3CellAreaRads2", "c", run_numbers, GIVES_REAL, area, 1),
      .doc = "A cell's area on the unit sphere.", .example = { "round(h3CellAreaRads2(" CELL ") * 1e7)", "65" } },
    { H3("h3PointDistM", "ffff", run_numbers, GIVES_REAL, arc_between, 1e-3 / EARTH_RADIUS_KM),
      .doc = "The metres between two places, each a latitude and a longitude.",
      .example = { "round(h3PointDistM(0., 0., 1., 0.))", "111195" } },
    { H3("h3PointDistKm", "ffff", run_numbers, GIVES_REAL, arc_between, 1 / EARTH_RADIUS_KM),
      .doc = "As h3PointDistM, in kilometres.", .example = { "round(h3PointDistKm(0., 0., 1., 0.))", "111" } },
    { H3("h3PointDistRads", "ffff", run_numbers, GIVES_REAL, arc_between, 1),
      .doc = "As h3PointDistM, in radians.", .example = { "round(h3PointDistRads(0., 0., 90., 0.), 3)", "1.571" } },
    { H3("h3ToString", "c", run_to_text, GIVES_TEXT),
      .doc = "A cell in hex.", .example = { "h3ToString(" CELL ")", "85283473fffffff" } },
    { "stringToH3", 1, 1, bind_from_text, run_from_text,
      .doc = "The cell that hex digits spell.", .example = { "stringToH3('85283473fffffff')", CELL } },
    { 0 },
};
// clang-format on
