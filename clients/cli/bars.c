/* Lays out the numbers of a scene in a grid, and draws each as a bar. */
#include "clients/cli/bars.h"

#include "clients/c/rpc.h"
#include "clients/cli/text.h"

#include <math.h>
#include <string.h>

#define PLAIN "\033[0m"
#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define REVERSED "\033[7m"

enum {
    NUMBER_WIDTH = 8,
    WIDEST_NAME = 24,
    NARROWEST_BAR = 6,
    WIDEST_BAR = 60,
    COLUMN_GAP = 2,
    ROWS_FOR_EVENTS = 16, /* a screen with fewer rows shows no events */
};

/* One avatar's title, or one of its numbers. */
typedef struct {
    const anima_client_pose *title;
    anima_client_value value;
    bool is_minor;
} cell;

static size_t cells_of(const anima_client_pose *pose)
{
    return 1 + pose->param_count + pose->part_count + pose->channel_count + pose->joint_count +
           pose->prop_count;
}

/* A channel shows its first number, and a joint or a prop how far it is turned, in degrees. */
static cell cell_of(const anima_client_pose *pose, size_t i)
{
    if (i-- == 0)
        return (cell){.title = pose, .value.id = ""};
    if (i < pose->param_count)
        return (cell){.value = pose->params[i]};
    i -= pose->param_count;
    if (i < pose->part_count)
        return (cell){.value = pose->parts[i], .is_minor = true};
    i -= pose->part_count;
    if (i < pose->channel_count)
        return (cell){.value = {pose->channels[i].name, pose->channels[i].value[0], 0, 1}};
    i -= pose->channel_count;
    const anima_client_node *node =
        i < pose->joint_count ? &pose->joints[i] : &pose->props[i - pose->joint_count];
    float degrees = (float)(acos(fmin(fabs((double)node->r[3]), 1)) * 360 / M_PI);
    return (cell){.value = {node->name, degrees, 0, 180}, .is_minor = true};
}

/* Finds a cell by its index among all the avatars' cells. Returns false past the last. */
static bool find_cell(const anima_client_scene *scene, size_t index, cell *found)
{
    for (size_t i = 0; i < scene->pose_count; i++) {
        if (index < cells_of(scene->poses[i])) {
            *found = cell_of(scene->poses[i], index);
            return true;
        }
        index -= cells_of(scene->poses[i]);
    }
    return false;
}

typedef struct {
    size_t cells, columns, rows; /* cells run down each column in turn */
    size_t name_width, bar_width, cell_width;
} grid;

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Plans as few columns as show every cell, or else as many as fit. */
static grid plan_grid(const anima_client_scene *scene, size_t width, size_t height)
{
    grid plan = {0};
    for (size_t i = 0; i < scene->pose_count; i++)
        plan.cells += cells_of(scene->poses[i]);
    enum { MEASURED_NAMES = 200 };
    cell each;
    for (size_t i = 0; i < MEASURED_NAMES && find_cell(scene, i, &each); i++) {
        size_t name = least(text_width(each.value.id), WIDEST_NAME);
        plan.name_width = name > plan.name_width ? name : plan.name_width;
    }
    size_t beside_bar = plan.name_width + 1 + NUMBER_WIDTH;
    size_t fitting = (width + COLUMN_GAP) / (beside_bar + NARROWEST_BAR + COLUMN_GAP);
    plan.columns = least(fitting, (plan.cells + height - 1) / height);
    plan.columns += plan.columns == 0;
    plan.rows = (plan.cells + plan.columns - 1) / plan.columns;
    plan.cell_width =
        least((width + COLUMN_GAP) / plan.columns - COLUMN_GAP, beside_bar + WIDEST_BAR);
    if (fitting > 0)
        plan.bar_width = plan.cell_width - beside_bar;
    else
        plan.name_width = width - least(width, NUMBER_WIDTH);
    return plan;
}

/* Filled from zero to the value, in halves of a column. */
static void draw_bar(FILE *out, const anima_client_value *value, size_t width)
{
    double low = isfinite(value->min) ? value->min : 0,
           high = isfinite(value->max) ? value->max : 1;
    double scale = high > low ? 2 * (double)width / (high - low) : 0;
    double zero = round((fmin(fmax(0, low), high) - low) * scale);
    double tip = round((value->value - low) * scale);
    double from = fmin(zero, tip), to = fmax(zero, tip);
    for (size_t column = 0; column < width; column++) {
        double half = 2 * (double)column;
        bool left = half >= from && half < to, right = half + 1 >= from && half + 1 < to;
        fputs(left ? (right ? "█" : "▌") : (right ? "▐" : "·"), out);
    }
}

static void draw_cell(FILE *out, const cell *shown, const grid *plan)
{
    char text[BARS_LINE_BYTES];
    if (shown->title) {
        snprintf(text, sizeof text, "%s (%s)", shown->title->avatar, shown->title->model);
        fputs(BOLD, out);
        text_print_fitted(out, text, plan->cell_width);
    } else {
        fputs(shown->is_minor ? FAINT : "", out);
        text_print_fitted(out, shown->value.id, plan->name_width);
        fputs(plan->bar_width ? " " : "", out);
        draw_bar(out, &shown->value, plan->bar_width);
        double number = round(shown->value.value * 100.0) / 100 + 0.0; /* no "-0.00" */
        snprintf(text, sizeof text, fabs(number) < 1000 ? "%8.2f" : "%8.2g", number);
        text_print_fitted(out, text, least(NUMBER_WIDTH, plan->cell_width));
    }
    fputs(PLAIN, out);
}

static void begin_row(FILE *out, size_t row)
{
    fprintf(out, "\033[%zu;1H\033[2K", row + 1);
}

static void draw_line(FILE *out, size_t row, const char *style, const char *text, size_t width)
{
    begin_row(out, row);
    fputs(style, out);
    text_print_fitted(out, text, width);
    fputs(PLAIN, out);
}

static void draw_status(FILE *out, const bars_view *view, const anima_client_scene *scene,
                        bool scrolls, size_t width)
{
    char text[sizeof scene->error->message + BARS_LINE_BYTES];
    if (scene->state == ANIMA_CLIENT_LIVE)
        snprintf(text, sizeof text,
                 " %stick %.0f · q quits%s · buffer %.0f ms · round trip %.0f ms",
                 scene->pose_count ? "" : "no avatars yet · ", fmax(0, scene->tick),
                 scrolls ? " · ↑↓ scroll" : "", scene->buffer * 1000, scene->round_trip * 1000);
    else if (scene->error)
        snprintf(text, sizeof text, " refused: %s", scene->error->message);
    else
        snprintf(text, sizeof text, " %s · q quits",
                 view->was_live ? "the daemon is gone; waiting for it" : "connecting");
    bool alarming = scene->state != ANIMA_CLIENT_LIVE && view->was_live;
    draw_line(out, 0, alarming ? REVERSED "\033[31m" : REVERSED, text, width);
}

void bars_draw(FILE *out, bars_view *view, const anima_client_scene *scene, terminal_size size)
{
    size_t event_rows = size.rows >= ROWS_FOR_EVENTS ? BARS_EVENT_LINES : 0;
    size_t height = size.rows - 1 - event_rows;
    grid plan = plan_grid(scene, size.columns, height + (height == 0));
    size_t hidden_rows = plan.rows - least(plan.rows, height);
    size_t top = view->scroll > 0 ? least((size_t)view->scroll, hidden_rows) : 0;
    view->scroll = (long)top;
    view->page = (long)height;
    view->was_live |= scene->state == ANIMA_CLIENT_LIVE;

    draw_status(out, view, scene, hidden_rows > 0, size.columns);
    for (size_t row = 0; row < height; row++) {
        begin_row(out, 1 + row);
        cell shown;
        for (size_t column = 0; top + row < plan.rows && column < plan.columns &&
                                find_cell(scene, column * plan.rows + top + row, &shown);
             column++) {
            fprintf(out, "%*s", column ? COLUMN_GAP : 0, "");
            draw_cell(out, &shown, &plan);
        }
    }
    for (size_t i = 0; i < event_rows; i++)
        draw_line(out, 1 + height + i, "\033[36m", view->events[i], size.columns);
}

void bars_note_event(bars_view *view, const anima_client_event *event)
{
    cJSON *fields = cJSON_Parse(event->json);
    const char *subject = anima_json_text(fields, "channel", NULL);
    memmove(view->events[0], view->events[1], (BARS_EVENT_LINES - 1) * sizeof *view->events);
    snprintf(view->events[BARS_EVENT_LINES - 1], BARS_LINE_BYTES, "%lld %s %s %s %s",
             (long long)event->tick, event->avatar, event->name,
             subject ? subject : anima_json_text(fields, "motion", ""),
             anima_json_text(fields, "value", ""));
    cJSON_Delete(fields);
}
