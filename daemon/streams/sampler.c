#include "daemon/streams/sampler.h"

#include "daemon/streams/figure.h"
#include "protocol/codec/encoder.h"

#include <string.h>

anima_feed *anima_feed_join(anima_feed **list, double rate, bool binary)
{
    anima_feed *feed = *list;
    while (feed && (feed->rate != rate || feed->binary != binary))
        feed = feed->next;
    if (!feed) {
        feed = malloc(sizeof *feed);
        if (!feed)
            return NULL;
        *feed = (anima_feed){.next = *list, .rate = rate, .binary = binary};
        *list = feed;
    }
    feed->users++;
    return feed;
}

static void free_rows(anima_feed *feed)
{
    free(feed->values);
    feed->values = NULL;
    feed->form = 0;
    anima_history_free(&feed->history);
}

void anima_feed_leave(anima_feed **list, anima_feed *feed)
{
    if (!feed || --feed->users > 0)
        return;
    while (*list != feed)
        list = &(*list)->next;
    *list = feed->next;
    free_rows(feed);
    for (size_t i = 0; i < ANIMA_COUNT(feed->encodings); i++)
        anima_out_free(&feed->encodings[i].bytes);
    free(feed);
}

static bool make_rows(anima_feed *feed, const anima_description *description,
                      anima_feed_tools *tools)
{
    feed->width = anima_layout_of(description).width;
    feed->values = calloc(feed->width, 2 * sizeof *feed->values);
    if (!feed->values || !ANIMA_RESERVE(&tools->values, feed->width) ||
        !ANIMA_RESERVE(&tools->row, feed->width))
        return false;
    feed->steps = feed->values + feed->width;
    anima_steps_of(description, feed->steps);
    return !feed->binary || anima_history_init(&feed->history, feed->width);
}

static bool lay_out(anima_feed *feed, const anima_avatar *avatar, anima_feed_tools *tools)
{
    anima_arena arena = {0};
    anima_description description;
    free_rows(feed);
    bool made =
        anima_figure_describe(avatar, &arena, &description) && make_rows(feed, &description, tools);
    anima_arena_free(&arena);
    tools->work += ANIMA_WORK_TO_DESCRIBE * feed->width;
    return made;
}

/* Adds the values to the history, unless they round to the pose that is there. */
static bool push_row(anima_feed *feed, bool even_if_same, anima_feed_tools *tools)
{
    int64_t *row = tools->row.items;
    size_t size = feed->width * sizeof *row;
    anima_quantise(feed->values, feed->steps, feed->width, row);
    if (!even_if_same && memcmp(row, feed->history.rows[0], size) == 0)
        return false;
    anima_history_advance(&feed->history);
    memcpy(feed->history.rows[0], row, size);
    return true;
}

static void take(anima_feed *feed, const float *values, uint64_t form, anima_tick tick,
                 uint64_t revision, anima_feed_tools *tools)
{
    size_t size = feed->width * sizeof *feed->values;
    bool reformed = feed->form != form;
    bool changed =
        reformed || feed->revision != revision || memcmp(values, feed->values, size) != 0;
    feed->form = form;
    feed->tick = tick;
    feed->revision = revision;
    tools->work += feed->width;

    if (changed)
        memcpy(feed->values, values, size);
    if (changed && feed->binary)
        changed = push_row(feed, reformed, tools);
    feed->version += changed;
    if (changed || !feed->binary)
        for (size_t i = 0; i < ANIMA_COUNT(feed->encodings); i++)
            feed->encodings[i].current = false;
}

bool anima_feed_sample(anima_feed *feed, const anima_avatar *avatar, uint64_t form, anima_tick tick,
                       anima_feed_tools *tools)
{
    if (feed->form != form && !lay_out(feed, avatar, tools))
        return false;
    const anima_map *map = tools->config->map;
    anima_figure_gather(avatar, tools->values.items);
    take(feed, tools->values.items, form, tick, map ? anima_revision_of(map, avatar->name) : 0,
         tools);
    return true;
}

bool anima_feed_sample_mirror(anima_feed *feed, const anima_mirror *mirror, uint64_t form,
                              anima_feed_tools *tools)
{
    if (feed->form != form) {
        free_rows(feed);
        if (!make_rows(feed, &mirror->description, tools))
            return false;
    }
    take(feed, mirror->values, form, mirror->tick, mirror->revision, tools);
    return true;
}

const anima_out *anima_feed_numbers(anima_feed *feed, unsigned depth, anima_feed_tools *tools)
{
    anima_text_encoding *encoding = &feed->encodings[depth];
    if (!encoding->current) {
        anima_out_clear(&encoding->bytes);
        anima_encode_numbers(&encoding->bytes, &feed->history, depth);
        encoding->current = !encoding->bytes.failed;
        tools->work += ANIMA_WORK_TO_ENCODE * feed->width;
        tools->encodings++;
    }
    return &encoding->bytes;
}

const anima_out *anima_feed_frame(anima_feed *feed, const anima_avatar *avatar,
                                  anima_feed_tools *tools)
{
    anima_text_encoding *encoding = &feed->encodings[0];
    if (avatar && !encoding->current) {
        anima_out_clear(&encoding->bytes);
        tools->config->write_frame(tools->config->context, avatar, &encoding->bytes);
        encoding->current = !encoding->bytes.failed;
        tools->work += (double)encoding->bytes.size;
        tools->encodings++;
    }
    return &encoding->bytes;
}

const anima_out *anima_feed_mirrored_frame(anima_feed *feed, const anima_description *description,
                                           anima_feed_tools *tools)
{
    anima_text_encoding *encoding = &feed->encodings[0];
    if (!encoding->current) {
        anima_origin origin = {description->avatar, feed->tick, tools->config->epoch,
                               feed->revision};
        anima_out_clear(&encoding->bytes);
        anima_figure_write_frame(&origin, description, feed->values, &encoding->bytes);
        encoding->current = !encoding->bytes.failed;
        tools->work += (double)encoding->bytes.size;
        tools->encodings++;
    }
    return &encoding->bytes;
}
