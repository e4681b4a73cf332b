/* Builds packs: cuts the curves at shared times, and fits a cubic to each stretch. */
#include "core/model/pack.h"

#include <math.h>
#include <stdlib.h>

/* A curve that needs more halving than this for each key has handles that bend time sharply. */
enum { SPANS_PER_KEY = 12, CELLS_PER_SPAN = 4 };

typedef ANIMA_LIST(double) time_list;

typedef struct {
    double c[4];
} cubic;

/* The cubic through four even samples: exact for every kind of segment but a free Bézier. */
static cubic fit(const anima_segment *segment, double start, double end)
{
    double y0 = anima_segment_value(segment, start), third = (end - start) / 3;
    if (isinf(end))
        return (cubic){{y0}};
    double y1 = anima_segment_value(segment, start + third) - y0;
    double y2 = anima_segment_value(segment, end - third) - y0;
    double y3 = anima_segment_value(segment, end) - y0;
    return (cubic){
        {y0, 9 * y1 - 4.5 * y2 + y3, -22.5 * y1 + 18 * y2 - 4.5 * y3, 13.5 * (y1 - y2) + 4.5 * y3}};
}

static bool fits(const anima_segment *segment, double start, double end, double tolerance)
{
    if (segment->to.kind != ANIMA_FREE_BEZIER || end - start < 1e-6)
        return true;
    cubic guess = fit(segment, start, end);
    static const double worst_places[] = {0.127, 0.5, 0.873};
    for (size_t i = 0; i < ANIMA_COUNT(worst_places); i++) {
        double u = worst_places[i];
        double value = guess.c[0] + u * (guess.c[1] + u * (guess.c[2] + u * guess.c[3]));
        if (fabs(value - anima_segment_value(segment, start + u * (end - start))) > tolerance)
            return false;
    }
    return true;
}

/* Takes one from *allowed for each span that the stretch needs. False if that is too few. */
static bool spend_spans(const anima_segment *segment, double start, double end, double tolerance,
                        uint64_t *allowed)
{
    if (*allowed == 0)
        return false;
    if (fits(segment, start, end, tolerance)) {
        *allowed -= 1;
        return true;
    }
    double middle = (start + end) / 2;
    return spend_spans(segment, start, middle, tolerance, allowed) &&
           spend_spans(segment, middle, end, tolerance, allowed);
}

bool anima_pack_suits(const anima_pack_source *source, double lap)
{
    uint64_t allowed = (uint64_t)source->curve->key_count * SPANS_PER_KEY;
    for (uint32_t i = 1; i < source->curve->key_count; i++) {
        anima_segment segment = anima_curve_segment(source->curve, i, lap);
        if (!spend_spans(&segment, segment.start, segment.to.time, source->tolerance, &allowed))
            return false;
    }
    return true;
}

static anima_segment segment_at(const anima_curve *curve, double time, double lap)
{
    return anima_curve_segment(curve, anima_curve_locate(curve, time), lap);
}

static int earlier_first(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Lists 0 and every later time at which some lane begins a segment, in order and without
 * repeats. */
static bool gather_key_times(const anima_pack_source *sources, double lap, time_list *times)
{
    if (!ANIMA_APPEND(times, 0))
        return false;
    for (int lane = 0; lane < ANIMA_PACK; lane++) {
        const anima_curve *curve = sources[lane].curve;
        if (!curve || anima_curve_is_constant(curve))
            continue;
        if (!ANIMA_RESERVE(times, curve->key_count + 1))
            return false;
        for (uint32_t i = 0; i < curve->key_count; i++)
            times->items[times->count++] = fmax(0, curve->keys[i].time);
        times->items[times->count++] = lap;
    }
    qsort(times->items, times->count, sizeof *times->items, earlier_first);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < times->count; i++)
        if (times->items[i] > times->items[kept - 1] + ANIMA_INSTANT / 4)
            times->items[kept++] = times->items[i];
    times->count = kept;
    return true;
}

/* Adds the stretch to `starts` as one span, or as several if some lane needs that. */
static anima_status cut_spans(const anima_pack_source *sources, double lap, double start,
                              double end, uint32_t budget, time_list *starts, anima_error *err)
{
    for (int lane = 0; lane < ANIMA_PACK && !isinf(end); lane++) {
        if (!sources[lane].curve)
            continue;
        double middle = (start + end) / 2;
        anima_segment segment = segment_at(sources[lane].curve, middle, lap);
        if (!fits(&segment, start, end, sources[lane].tolerance)) {
            ANIMA_TRY(cut_spans(sources, lap, start, middle, budget, starts, err));
            return cut_spans(sources, lap, middle, end, budget, starts, err);
        }
    }
    if (starts->count >= budget)
        return anima_fail(err, ANIMA_LIMIT, "too many keys to pack");
    return ANIMA_APPEND(starts, start) ? ANIMA_OK : anima_no_memory(err);
}

static double end_of(const time_list *starts, uint32_t index)
{
    return index + 1 < starts->count ? starts->items[index + 1] : INFINITY;
}

static void fill_lane(const anima_pack_source *source, int lane, double lap,
                      const time_list *starts, anima_pack_lanes *lanes, anima_cubics *cubics)
{
    const anima_curve *curve = source->curve;
    const anima_key *last = &curve->keys[curve->key_count - 1];
    lanes->weighted[lane] = source->direct ? 0 : 1;
    lanes->direct[lane] = source->direct ? 1 : 0;
    lanes->fade_in[lane] = (float)curve->fade_in;
    lanes->fade_out[lane] = (float)curve->fade_out;
    lanes->last_value[lane] = (float)last->value;
    bool closes = curve->closes_loop && last->value != curve->keys[0].value;
    for (uint32_t span = starts->count; span-- > 0;) {
        double start = starts->items[span], end = end_of(starts, span);
        double inside = isinf(end) ? start + 1 : (start + end) / 2;
        anima_segment segment = segment_at(curve, inside, lap);
        cubic piece = fit(&segment, start, end);
        for (int power = 0; power < 4; power++)
            cubics[span].c[power][lane] = (float)piece.c[power];
        if (closes && inside >= last->time)
            lanes->closing_span[lane] = (float)span;
    }
}

/* Each cell's entry is the last span to start in an earlier cell, found with the very product that
 * anima_pack_locate uses, so that rounding cannot put a time outside its cell's bounds. */
static void fill_cells(anima_pack *pack, uint32_t *cells)
{
    double last_start = pack->spans[pack->span_count - 1].start;
    pack->cells_per_second = last_start > 0 ? pack->cell_count / last_start : 0;
    uint32_t span = 0;
    for (uint32_t cell = 0; cell <= pack->cell_count; cell++) {
        while (span + 1 < pack->span_count &&
               pack->spans[span + 1].start * pack->cells_per_second < cell)
            span++;
        cells[cell] = span;
    }
    cells[(size_t)pack->cell_count + 1] = pack->span_count - 1;
    pack->cells = cells;
}

static anima_status fill_pack(const anima_pack_source *sources, double lap, const time_list *starts,
                              anima_arena *arena, anima_pack *pack, anima_error *err)
{
    uint32_t count = starts->count, cell_count = (count - 1) * CELLS_PER_SPAN;
    anima_pack_lanes *lanes = ANIMA_NEW(arena, anima_pack_lanes, 1);
    anima_cubics *cubics = ANIMA_NEW(arena, anima_cubics, count);
    anima_span *spans = ANIMA_NEW(arena, anima_span, count);
    uint32_t *cells = ANIMA_NEW(arena, uint32_t, cell_count + 2);
    if (!lanes || !cubics || !spans || !cells)
        return anima_no_memory(err);
    *pack = (anima_pack){.lanes = lanes,
                         .cubics = cubics,
                         .spans = spans,
                         .span_count = count,
                         .cell_count = cell_count,
                         .first_closing_span = count};

    for (uint32_t i = 0; i < count; i++)
        spans[i] = (anima_span){starts->items[i], 1 / (end_of(starts, i) - starts->items[i])};
    fill_cells(pack, cells);
    for (int lane = 0; lane < ANIMA_PACK; lane++) {
        lanes->closing_span[lane] = (float)count;
        if (sources[lane].curve)
            fill_lane(&sources[lane], lane, lap, starts, lanes, cubics);
        if ((uint32_t)lanes->closing_span[lane] < pack->first_closing_span)
            pack->first_closing_span = (uint32_t)lanes->closing_span[lane];
    }
    return ANIMA_OK;
}

anima_status anima_pack_bake(const anima_pack_source sources[ANIMA_PACK], double lap,
                             anima_arena *arena, uint32_t *span_budget, anima_pack *pack,
                             anima_error *err)
{
    time_list keys = {0}, starts = {0};
    anima_status status = gather_key_times(sources, lap, &keys) ? ANIMA_OK : anima_no_memory(err);
    for (uint32_t i = 0; status == ANIMA_OK && i < keys.count; i++)
        status =
            cut_spans(sources, lap, keys.items[i], end_of(&keys, i), *span_budget, &starts, err);
    if (status == ANIMA_OK)
        status = fill_pack(sources, lap, &starts, arena, pack, err);
    *span_budget -= starts.count;
    free(keys.items);
    free(starts.items);
    return status;
}
