/* Between cells and places on the Earth. */
#include <math.h>

#include "sql/functions/geo/h3_plane.h"
#include "sql/functions/text/characters.h"

#define VERTICES 12
#define PENTAGON_SIDES 5
#define RADIANS (M_PI / 180)
#define AT_CORNER 7
#define FARTHEST_BASE 3

typedef struct {
    f64 x, y, z;
} Ray;

static const Place northern_vertices[VERTICES / 2] = {
    { 64.70000012793486, 10.536199075467682 },  { 50.103201482241325, -143.47849001502516 },
    { 39.10000003397593, 122.30000040778704 },  { 23.71792527122296, -67.13232636643566 },
    { 10.447345187511033, 58.157705839572586 }, { 2.3008821116267475, -5.245390296777327 },
};

/* For each base cell, the corners of the face whose axes its digits follow, and then its place there: as a digit's
 * step from the middle, or AT_CORNER for the first corner. */
static const char base_homes[] =
    "0214 0136 0210 0134 0427 0216 0211 0130 0424 0132 0212 0213 0354 0356 1677 0544 0420 6122 0421 0133 7311 0131 "
    "0426 6121 2867 6120 0350 1674 0546 0352 0423 0540 8242 0422 7312 1676 7310 2864 3797 6125 7315 0541 0351 0353 "
    "0542 6124 1670 9531 8241 4a87 8240 3794 2866 0543 3796 7314 1672 2860 59a7 2861 1671 a452 9532 6127 9530 a451 "
    "4a84 8245 b763 9535 8244 3790 7317 3792 2862 a450 59a4 b761 b683 b682 b762 4a86 59a6 8247 9534 4a80 a455 4a81 "
    "b971 3791 b760 b973 b681 b765 a454 b680 59a0 9537 59a2 b975 b8a2 4a82 b8a3 b972 59a1 b970 b764 a457 b685 b684 "
    "ba93 ba91 b8a1 b974 b8a0 ba92 ba95 b8a7 b8a4 ba90 b8a5 ba94";

static const u8 digit_of_turn[DIRECTIONS] = { 4, 6, 2, 3, 1, 5 };
static const u8 turn_of_digit[] = { 0, 4, 2, 3, 0, 5, 1 };

/* A base cell, as one face sees it. */
typedef struct {
    bool is_known;
    u8 base;
    u8 turn; /* from this face's axes to those of its home */
} Sighting;

typedef struct {
    Ray vertices[VERTICES];
    u8 third_corner[VERTICES][VERTICES];
    Face faces[FACES];
    Ray middles[FACES];
    Spot homes[H3_BASE_CELLS];
    Plane steps[H3_FINEST + 1]; /* from a cell to the next, at each resolution */
    Sighting sightings[FACES][2 * FARTHEST_BASE + 1][2 * FARTHEST_BASE + 1];
} Grid;

static Grid grid;

INLINE f64 dot(Ray a, Ray b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

INLINE Ray cross(Ray a, Ray b)
{
    return (Ray){ a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x };
}

INLINE Ray plus_times(Ray a, Ray b, f64 factor)
{
    return (Ray){ a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor };
}

static Ray ray_to(Place place)
{
    f64 across = cos(place.latitude * RADIANS);
    return (Ray){ across * cos(place.longitude * RADIANS), across * sin(place.longitude * RADIANS),
                  sin(place.latitude * RADIANS) };
}

static Place place_of(Ray ray)
{
    return (Place){ atan2(ray.z, sqrt(ray.x * ray.x + ray.y * ray.y)) / RADIANS, atan2(ray.y, ray.x) / RADIANS };
}

INLINE Plane digit_step(u32 digit)
{
    return digit ? turns[turn_of_digit[digit]] : 0;
}

Face h3_face_after(Face face)
{
    const u8 *corners = face.corners;
    return (Face){ { corners[0], grid.third_corner[corners[1]][corners[0]], corners[1] } };
}

static Face face_some_after(Face face, u32 count)
{
    for (u32 i = 0; i < count % PENTAGON_SIDES; i++)
        face = h3_face_after(face);
    return face;
}

static Ray ray_through(Spot spot)
{
    u8 *corners = spot.face.corners;
    f64 weights[] = { weight_of(spot.at, 0), weight_of(spot.at, 1), weight_of(spot.at, 2) };
    for (;;) {
        u32 far = weights[1] < weights[0];
        far = weights[2] < weights[far] ? 2 : far;
        if (weights[far] > -1e-13)
            break;
        /* Over the edge, the next face has the other two corners in the opposite order. */
        u32 next = (far + 1) % 3;
        u32 last = (far + 2) % 3;
        f64 moved[] = { weights[last] + weights[far], weights[next] + weights[far], -weights[far] };
        spot.face = (Face){ { corners[last], corners[next], grid.third_corner[corners[last]][corners[next]] } };
        memcpy(weights, moved, sizeof weights);
    }
    Ray ray = { 0 };
    for (u32 i = 0; i < 3; i++)
        ray = plus_times(ray, grid.vertices[corners[i]], weights[i]);
    return plus_times((Ray){ 0 }, ray, 1 / sqrt(dot(ray, ray)));
}

bool h3_base_is_pentagon(u32 base)
{
    return base_homes[base * sizeof "0000" + 3] == '0' + AT_CORNER;
}

static void make_grid(void)
{
    for (u32 i = 0; i < VERTICES / 2; i++) {
        grid.vertices[i] = ray_to(northern_vertices[i]);
        grid.vertices[VERTICES - 1 - i] = plus_times((Ray){ 0 }, grid.vertices[i], -1);
    }
    for (u32 base = 0, faces = 0; base < H3_BASE_CELLS; base++) {
        const char *home = base_homes + base * sizeof "0000";
        Face face = { { ascii_digit_value(home[0]), ascii_digit_value(home[1]), ascii_digit_value(home[2]) } };
        grid.homes[base] = (Spot){ face, h3_base_is_pentagon(base) ? 2 : digit_step(home[3] - '0') };
        if (home[3] != '0')
            continue;
        for (u32 i = 0; i < 3; i++)
            grid.third_corner[face.corners[i]][face.corners[(i + 1) % 3]] = face.corners[(i + 2) % 3];
        grid.middles[faces] = ray_through(grid.homes[base]);
        grid.faces[faces++] = face;
    }
    grid.steps[0] = 1;
    for (u32 i = 1; i <= H3_FINEST; i++)
        grid.steps[i] = grid.steps[i - 1] / (i % 2 ? 2 - turns[2] : 3 + turns[2]);
}

INLINE void need_grid(void)
{
    if (UNLIKELY(grid.steps[0] == 0))
        make_grid();
}

static u32 face_under(Ray ray)
{
    u32 nearest = 0;
    f64 most = -1;
    for (u32 i = 0; i < FACES; i++) {
        f64 closeness = dot(ray, grid.middles[i]);
        nearest = closeness > most ? i : nearest;
        most = MAX(most, closeness);
    }
    return nearest;
}

static Spot spot_on(Face face, Ray ray)
{
    Plane sum = 0;
    f64 total = 0;
    for (u32 i = 0; i < 3; i++) {
        f64 weight =
            dot(ray, cross(grid.vertices[face.corners[(i + 1) % 3]], grid.vertices[face.corners[(i + 2) % 3]]));
        sum += weight * turns[2 * (size_t)i];
        total += weight;
    }
    return (Spot){ face, sum * (2 / total) };
}

Spot h3_spot_of_cell(u64 cell, Plane *step)
{
    need_grid();
    Spot spot = grid.homes[h3_base(cell)];
    Plane offset = 0;
    for (u32 i = 1; i <= h3_resolution(cell); i++)
        offset += digit_step(digit_at(cell, i)) * grid.steps[i];
    /* Around a pentagon, each leading digit has a face of its own. */
    u32 sector = 0;
    if (h3_base_is_pentagon(h3_base(cell)) && h3_leading_digit(cell))
        sector = (INWARDS + DIRECTIONS - turn_of_digit[h3_leading_digit(cell)]) % DIRECTIONS;
    *step = turned(grid.steps[h3_resolution(cell)], (int)sector);
    return (Spot){ face_some_after(spot.face, sector), spot.at + turned(offset, (int)sector) };
}

static Ray ray_of_cell(u64 cell)
{
    Plane step;
    return ray_through(h3_spot_of_cell(cell, &step));
}

Spot h3_own_spot(u64 cell)
{
    Ray ray = ray_of_cell(cell);
    return spot_on(grid.faces[face_under(ray)], ray);
}

Lattice h3_nearest_point(Plane at, u32 resolution)
{
    Plane step = grid.steps[resolution];
    Plane scaled = at * conj(step) * (1 / creal(step * conj(step)));
    f64 b = cimag(scaled) / HALF_ROOT_3;
    f64 a = creal(scaled) + b / 2;
    Lattice point = { (i32)lrint(a), (i32)lrint(b) };
    i32 gap = (i32)lrint(b - a);
    /* Of three coordinates that must agree, the one that was rounded most follows the others. */
    f64 errors[] = { fabs(a - point.a), fabs(b - point.b), fabs(b - a - gap) };
    if (errors[0] > errors[1] && errors[0] > errors[2])
        point.a = point.b - gap;
    else if (errors[1] > errors[2])
        point.b = point.a + gap;
    return point;
}

INLINE i32 nearest_seventh(i32 value)
{
    const i32 lift = 1 << 27;
    return (value + 7 * lift + 3) / 7 - lift;
}

/* Moves to the parent, and returns the digit that leads back. */
INLINE u32 climb(Lattice *point, u32 resolution)
{
    static const u8 digits[3][3] = { { 1, 3 }, { 5, 0, 2 }, { 0, 4, 6 } };
    i32 a = point->a;
    i32 b = point->b;
    bool is_odd = resolution % 2;
    *point = is_odd ? (Lattice){ nearest_seventh(3 * a - b), nearest_seventh(a + 2 * b) }
                    : (Lattice){ nearest_seventh(2 * a + b), nearest_seventh(3 * b - a) };
    a -= is_odd ? 2 * point->a + point->b : 3 * point->a - point->b;
    b -= is_odd ? 3 * point->b - point->a : point->a + 2 * point->b;
    return digits[a + 1][b + 1];
}

/* As in adding numbers: the offset goes onto the last digit, and what is carried onto the one before. */
u64 h3_cell_moved(u64 cell, Lattice offset)
{
    static const Lattice of_digit[8] = { { 0, 0 }, { -1, -1 }, { 0, 1 }, { -1, 0 }, { 1, 0 }, { 0, -1 }, { 1, 1 } };
    if (h3_base_is_pentagon(h3_base(cell)))
        return 0;
    for (u32 i = h3_resolution(cell); i > 0 && (offset.a || offset.b); i--) {
        u32 digit = digit_at(cell, i);
        offset = (Lattice){ offset.a + of_digit[digit].a, offset.b + of_digit[digit].b };
        cell ^= (u64)(digit ^ climb(&offset, i)) << digit_shift(i);
    }
    return offset.a || offset.b ? 0 : cell;
}

static Sighting sight_base(Spot spot)
{
    const f64 aside = 0.2;
    const f64 same = 1 - 1e-9;
    Sighting sighting = { true };
    while (dot(ray_through(spot), ray_through(grid.homes[sighting.base])) < same)
        sighting.base++;
    Spot home = grid.homes[sighting.base];
    Ray beside = ray_through((Spot){ spot.face, spot.at + aside });
    while (!h3_base_is_pentagon(sighting.base) &&
           dot(beside, ray_through((Spot){ home.face, home.at + aside * turns[sighting.turn] })) < same)
        sighting.turn++;
    return sighting;
}

/* The turn that makes a leading digit, as `face` has it, that of its sector around the pentagon. */
static u32 turn_around_pentagon(Face face, u32 base, u32 digit)
{
    Face home = grid.homes[base].face;
    u32 corner = 0;
    while (face.corners[corner] != home.corners[0])
        corner++;
    u32 sector = 0;
    for (; home.corners[1] != face.corners[(corner + 1) % 3]; sector++)
        home = h3_face_after(home);
    u32 seen = (turn_of_digit[digit] + DIRECTIONS - 2 * corner) % DIRECTIONS;
    sector = (sector + PENTAGON_SIDES + INWARDS - seen) % PENTAGON_SIDES;
    return 2 * DIRECTIONS + INWARDS - sector - turn_of_digit[digit];
}

static u64 cell_on_ray(Ray ray, u32 resolution)
{
    u32 number = face_under(ray);
    Face face = grid.faces[number];
    Lattice point = h3_nearest_point(spot_on(face, ray).at, resolution);
    u8 digits[H3_FINEST + 1];
    u32 leading = 0;
    for (u32 i = resolution; i > 0; i--) {
        digits[i] = climb(&point, i);
        leading = digits[i] ? digits[i] : leading;
    }
    Sighting *sighting = &grid.sightings[number][point.a + FARTHEST_BASE][point.b + FARTHEST_BASE];
    if (!sighting->is_known)
        *sighting = sight_base((Spot){ face, point.a + point.b * turns[2] });
    u32 turn = h3_base_is_pentagon(sighting->base) && leading ? turn_around_pentagon(face, sighting->base, leading)
                                                              : sighting->turn;
    u64 cell = h3_at_resolution(h3_base_cell(sighting->base), resolution);
    for (u32 i = 1; i <= resolution; i++)
        cell |= (u64)(digits[i] ? digit_of_turn[(turn_of_digit[digits[i]] + turn) % DIRECTIONS] : 0) << digit_shift(i);
    return cell;
}

u64 h3_cell_at(Place place, u32 resolution)
{
    need_grid();
    return cell_on_ray(ray_to(place), resolution);
}

Place h3_centre(u64 cell)
{
    return place_of(ray_of_cell(cell));
}

/* Adds the start of a side, and its bend if it has one. */
static u32 trace_side(Ray *rays, Face face, Plane from, Plane to)
{
    f64 noise = 1e-6 * cabs(to - from);
    u32 count = 0;
    rays[count++] = ray_through((Spot){ face, from });
    for (u32 corner = 0; corner < 3 && count == 1; corner++) {
        f64 before = weight_of(from, corner);
        f64 after = weight_of(to, corner);
        if (MIN(before, after) < -noise && MAX(before, after) > noise)
            rays[count++] = ray_through((Spot){ face, from + (to - from) * (before / (before - after)) });
    }
    return count;
}

static u32 trace(u64 cell, Ray rays[H3_MOST_CORNERS])
{
    Spot spot = h3_own_spot(cell);
    Plane first = grid.steps[h3_resolution(cell)] * (1 + turns[1]) / 3;
    Spot home = grid.homes[h3_base(cell)];
    u32 count = 0;
    for (u32 i = 0; h3_is_pentagon(cell) && i < PENTAGON_SIDES; i++)
        count += trace_side(rays + count, face_some_after(home.face, PENTAGON_SIDES + 2 - i),
                            home.at + turned(first, 2), home.at + turned(first, 3));
    for (int i = 0; !h3_is_pentagon(cell) && i < DIRECTIONS; i++)
        count += trace_side(rays + count, spot.face, spot.at + turned(first, i), spot.at + turned(first, i + 1));
    return count;
}

u32 h3_corners(u64 cell, Place corners[H3_MOST_CORNERS])
{
    Ray rays[H3_MOST_CORNERS];
    u32 count = trace(cell, rays);
    for (u32 i = 0; i < count; i++)
        corners[i] = place_of(rays[i]);
    return count;
}

f64 h3_area(u64 cell)
{
    Ray rays[H3_MOST_CORNERS];
    u32 count = trace(cell, rays);
    f64 area = 0;
    for (u32 i = 2; i < count; i++) {
        Ray a = rays[0];
        Ray b = rays[i - 1];
        Ray c = rays[i];
        f64 volume = dot(a, cross(plus_times(b, a, -1), plus_times(c, a, -1)));
        area += 2 * atan2(volume, 1 + dot(a, b) + dot(b, c) + dot(c, a));
    }
    return area;
}

u64 h3_cell_beside(Spot spot, Plane offset, u32 resolution)
{
    return cell_on_ray(ray_through((Spot){ spot.face, spot.at + offset }), resolution);
}

Plane h3_step(u32 resolution)
{
    return grid.steps[resolution];
}

Face h3_face(u32 number)
{
    return grid.faces[number];
}
