/* Greiner and Hormann's method: the result follows one ring, and changes to the other at each crossing. */
#include "sql/functions/geo/clipping.h"

#include "sql/functions/geo/plane.h"

#define MOST_CORNERS 64
#define MOST_CROSSINGS 64

/* Clockwise, with its first corner again at the end. */
typedef struct {
    Point corners[MOST_CORNERS + 1];
    u32 sides;
} Outline;

/* Each pair has an entry for each outline. */
typedef struct {
    Point point;
    u32 side[2];
    f64 share[2]; /* of that side which comes before the point */
    u32 next[2];  /* crossing */
    u32 entering; /* the outline that goes into the other here */
    bool is_used;
} Crossing;

typedef struct {
    Outline outlines[2];
    Crossing crossings[MOST_CROSSINGS];
    u32 count;
    bool wants_union;
} Clipping;

/* With its first point again at the end. */
typedef struct {
    Point points[2 * MOST_CORNERS + MOST_CROSSINGS + 1];
    u32 count;
} Trail;

static f64 cross_product(Point origin, Point a, Point b)
{
    return (a.x - origin.x) * (b.y - origin.y) - (a.y - origin.y) * (b.x - origin.x);
}

static bool is_clockwise(const Point *corners, u32 sides)
{
    f64 twice_area = 0;
    for (u32 i = 1; i + 1 < sides; i++)
        twice_area += cross_product(corners[0], corners[i], corners[i + 1]);
    return twice_area < 0;
}

static bool is_simple(const Outline *outline)
{
    const Point *corners = outline->corners;
    if (outline->sides <= 3)
        return outline->sides == 3 && side_of(corners, corners[2]);
    for (u32 i = 0; i < outline->sides; i++)
        for (u32 j = i + 2; j < outline->sides - (i == 0); j++)
            if (sides_meeting(corners + i, corners + j) != SURELY_APART)
                return false;
    return true;
}

static bool read_outline(Outline *outline, const Shapes *shapes, Span shape)
{
    if (shape.size != 1 || shapes->polygons[shape.start].size != 1)
        return false;
    Span ring = shapes->rings[shapes->polygons[shape.start].start];
    if (!ring.size || ring.size > MOST_CORNERS)
        return false;
    Point *corners = outline->corners;
    for (u32 i = 0; i <= ring.size; i++)
        corners[i] = corner_of(shapes, ring, i);
    bool is_closed = corners[ring.size - 1].x == corners[0].x && corners[ring.size - 1].y == corners[0].y;
    outline->sides = ring.size - is_closed;
    if (!is_clockwise(corners, outline->sides))
        for (u32 i = 0; i <= outline->sides; i++)
            corners[i] = corner_of(shapes, ring, outline->sides - i);
    return is_simple(outline);
}

static f64 share_before(const Point side[2], const Point other[2])
{
    f64 start = cross_product(other[0], other[1], side[0]);
    return start / (start - cross_product(other[0], other[1], side[1]));
}

static Crossing crossing_of(const Point a[2], const Point b[2])
{
    Crossing crossing = { .share = { share_before(a, b), share_before(b, a) }, .entering = side_of(b, a[1]) > 0 };
    /* A side along an axis gives its coordinate exactly. */
    crossing.point.x = b[0].x == b[1].x ? b[0].x : a[0].x + crossing.share[0] * (a[1].x - a[0].x);
    crossing.point.y = b[0].y == b[1].y ? b[0].y : a[0].y + crossing.share[0] * (a[1].y - a[0].y);
    return crossing;
}

static bool find_crossings(Clipping *clipping)
{
    const Outline *outlines = clipping->outlines;
    clipping->count = 0;
    for (u32 i = 0; i < outlines[0].sides; i++) {
        for (u32 j = 0; j < outlines[1].sides; j++) {
            Meeting meeting = sides_meeting(outlines[0].corners + i, outlines[1].corners + j);
            if (meeting == SURELY_APART)
                continue;
            if (meeting == MAY_MEET || clipping->count == MOST_CROSSINGS)
                return false;
            Crossing *crossing = &clipping->crossings[clipping->count++];
            *crossing = crossing_of(outlines[0].corners + i, outlines[1].corners + j);
            crossing->side[0] = i;
            crossing->side[1] = j;
            if (!isfinite(crossing->share[0] + crossing->share[1]))
                return false;
        }
    }
    return clipping->count > 0;
}

static bool comes_before(const Crossing *a, const Crossing *b, u32 along)
{
    return a->side[along] != b->side[along] ? a->side[along] < b->side[along] : a->share[along] < b->share[along];
}

/* False if rounding has put two in the wrong order, so that an outline would go into the other twice running. */
static bool link_crossings(Clipping *clipping, u32 along)
{
    Crossing *crossings = clipping->crossings;
    u32 order[MOST_CROSSINGS];
    for (u32 i = 0; i < clipping->count; i++) {
        u32 at = i;
        for (; at > 0 && comes_before(&crossings[i], &crossings[order[at - 1]], along); at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
    bool alternates = true;
    for (u32 i = 0; i < clipping->count; i++) {
        Crossing *crossing = &crossings[order[i]];
        crossing->next[along] = order[(i + 1) % clipping->count];
        alternates &= crossing->entering != crossings[crossing->next[along]].entering;
    }
    return alternates;
}

static void follow(Clipping *clipping, Crossing *from, Trail *trail)
{
    trail->count = 0;
    while (!from->is_used) {
        u32 along = from->entering ^ clipping->wants_union;
        const Outline *outline = &clipping->outlines[along];
        Crossing *to = &clipping->crossings[from->next[along]];
        u32 last_side = to->side[along] + (comes_before(to, from, along) ? outline->sides : 0);
        trail->points[trail->count++] = from->point;
        for (u32 side = from->side[along]; side < last_side; side++)
            trail->points[trail->count++] = outline->corners[side % outline->sides + 1];
        from->is_used = true;
        from = to;
    }
    trail->points[trail->count++] = from->point;
}

static void add_trail(Builder *rings, const Trail *trail)
{
    Builder *points = rings->children;
    for (u32 i = 0; i < trail->count; i++) {
        builder_add(points);
        *(f64 *)builder_add(&points->children[0]) = trail->points[i].x;
        *(f64 *)builder_add(&points->children[1]) = trail->points[i].y;
    }
    builder_end_array(rings);
}

/* A union is one polygon, whose holes run the other way and come after its outer ring. */
static Crossing *find_outer_crossing(Clipping *clipping)
{
    Crossing *outer = clipping->crossings;
    Trail trail;
    for (u32 i = 0; i < clipping->count; i++) {
        if (clipping->crossings[i].is_used)
            continue;
        follow(clipping, &clipping->crossings[i], &trail);
        if (is_clockwise(trail.points, trail.count - 1))
            outer = &clipping->crossings[i];
    }
    for (u32 i = 0; i < clipping->count; i++)
        clipping->crossings[i].is_used = false;
    return outer;
}

bool shapes_try_clipping(Builder *out, const Shapes shapes[2], const Span chosen[2], bool wants_union)
{
    Clipping clipping;
    clipping.wants_union = wants_union;
    if (!read_outline(&clipping.outlines[0], &shapes[0], chosen[0]) ||
        !read_outline(&clipping.outlines[1], &shapes[1], chosen[1]) || !find_crossings(&clipping) ||
        !link_crossings(&clipping, 0) || !link_crossings(&clipping, 1))
        return false;
    Builder *polygons = out->children;
    Trail trail;
    if (wants_union) {
        follow(&clipping, find_outer_crossing(&clipping), &trail);
        add_trail(polygons->children, &trail);
    }
    for (u32 i = 0; i < clipping.count; i++) {
        if (clipping.crossings[i].is_used)
            continue;
        follow(&clipping, &clipping.crossings[i], &trail);
        add_trail(polygons->children, &trail);
        if (!wants_union)
            builder_end_array(polygons);
    }
    if (wants_union)
        builder_end_array(polygons);
    builder_end_array(out);
    return true;
}
