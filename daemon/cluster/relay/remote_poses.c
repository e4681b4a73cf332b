/* Fills a trail's mirror from its owner's reports, and the feeds of its streams from that. */
#include "daemon/cluster/relay/internal.h"

#include <string.h>

static void share_description(const anima_trail *trail)
{
    anima_subject *subject = trail->subject;
    if (!subject || !trail->mirror.described || subject->described == trail->mirror.described)
        return;
    anima_notice_release(subject->described);
    subject->described = anima_notice_retain(trail->mirror.described);
    subject->form++;
}

void anima_mirror_clear(anima_trail *trail)
{
    anima_notice_release(trail->mirror.described);
    anima_arena_free(&trail->arena);
    anima_history_free(&trail->history);
    trail->mirror = (anima_mirror){.tick = trail->mirror.tick, .revision = trail->mirror.revision};
    trail->followed = false;
}

/* Takes over the reference to `encoded`, which is what the reader holds. */
static void take_description(anima_trail *trail, anima_reader *reader, anima_notice *encoded)
{
    anima_mirror *mirror = &trail->mirror;
    anima_mirror_clear(trail);
    mirror->described = encoded;
    anima_read_allocated(reader, encoded);
    anima_read_description(reader, &trail->arena, &mirror->description);
    if (anima_read_expect(reader, reader->at == reader->size, "bytes are left over") &&
        anima_read_expect(reader, strcmp(mirror->description.avatar, trail->name) == 0,
                          "a description of another avatar")) {
        uint32_t width = anima_layout_of(&mirror->description).width;
        mirror->values = ANIMA_NEW(&trail->arena, float, width);
        anima_read_allocated(reader, mirror->values && anima_history_init(&trail->history, width));
    }
    if (reader->status != ANIMA_OK)
        anima_mirror_clear(trail);
    share_description(trail);
}

void anima_mirror_describe(anima_trail *trail, anima_reader *reader, bool anew)
{
    const char *bytes = (const char *)reader->bytes + reader->at;
    size_t size = reader->size - reader->at;
    if (anew || !anima_notice_is(trail->mirror.described, bytes, size))
        take_description(trail, reader, anima_notice_new(0, bytes, size));
    trail->followed = reader->status == ANIMA_OK;
    trail->depth = 0;
}

void anima_mirror_read_pose(anima_trail *trail, anima_reader *reader)
{
    if (!anima_read_expect(reader, trail->followed, "a pose with no description"))
        return;
    anima_read_numbers(reader, &trail->history, trail->depth);
    if (!anima_read_expect(reader, reader->at == reader->size, "bytes are left over"))
        return;
    anima_history_advance(&trail->history);
    trail->depth = anima_deeper(trail->depth);
    trail->exchange->counts.poses_received++;
}

static void fill_feeds(const anima_trail *trail)
{
    anima_streams *streams = trail->exchange->streams;
    const anima_subject *subject = trail->subject;
    double work = streams->tools.work;
    for (anima_feed *feed = subject->feeds; feed; feed = feed->next)
        if (feed->form != subject->form ||
            anima_next_step(feed->tick, feed->rate, streams->tick_rate) <= trail->mirror.tick)
            /* If memory runs out, the message that needs it tries again. */
            (void)anima_feed_sample_mirror(feed, &trail->mirror, subject->form, &streams->tools);
    streams->tools.work = work; /* streams cannot slow this down, so it could starve them */
}

static void publish(const anima_trail *trail)
{
    anima_exchange *exchange = trail->exchange;
    const anima_mirror *mirror = &trail->mirror;
    anima_origin origin = {trail->name, mirror->tick, exchange->streams->config.epoch,
                           mirror->revision};
    anima_out *out = &exchange->json;
    anima_out_clear(out);
    anima_figure_write_frame(&origin, &mirror->description, mirror->values, out);
    if (!out->failed)
        exchange->tap.on_frame(exchange->tap.context, trail->name, out->bytes, out->size);
}

void anima_mirror_show(anima_trail *trail, anima_tick tick)
{
    anima_mirror *mirror = &trail->mirror;
    if (tick <= mirror->tick || trail->depth == 0)
        return; /* a new owner's clock may be a little behind the last one's */
    anima_from_ordinals(trail->history.rows[1], trail->history.width, mirror->values);
    mirror->posed = true;
    mirror->tick = tick;
    mirror->revision = trail->revision;
    if (trail->subject)
        fill_feeds(trail);
    if (trail->published && trail->exchange->streams->tap &&
        !anima_world_find(trail->exchange->world, trail->name))
        publish(trail);
}

/* Keeps what renderers were last given of an avatar that has just left the world. */
static void inherit(anima_trail *trail, const anima_subject *subject)
{
    for (const anima_feed *feed = subject->feeds; feed; feed = feed->next)
        if (feed->form && feed->tick > trail->mirror.tick)
            trail->mirror.tick = feed->tick;
    anima_error err;
    anima_reader reader = {(const uint8_t *)subject->described->text, subject->described->size,
                           .err = &err};
    take_description(trail, &reader, anima_notice_retain(subject->described));
}

void anima_mirror_attach(anima_trail *trail, anima_subject *subject)
{
    trail->subject = subject;
    subject->mirror = &trail->mirror;
    anima_sitter_clear(&subject->sitter);
    if (subject->described)
        inherit(trail, subject);
    share_description(trail);
}

void anima_mirror_detach(anima_trail *trail)
{
    anima_subject *subject = trail->subject;
    if (!subject)
        return;
    /* A frame that is still owed cannot be written once the description has gone. */
    for (anima_feed *feed = subject->feeds; feed; feed = feed->next)
        if (!feed->binary && trail->mirror.described && feed->form == subject->form)
            anima_feed_mirrored_frame(feed, &trail->mirror.description,
                                      &trail->exchange->streams->tools);
    subject->mirror = NULL;
    trail->subject = NULL;
}

/* What the streams call ------------------------------------------------------------------------ */

void anima_mirror_on_change(anima_mirror *mirror)
{
    anima_trail_unsettle((anima_trail *)mirror);
}

void anima_mirror_on_new_watch(anima_mirror *mirror)
{
    ((anima_trail *)mirror)->newly_watched = true;
    anima_mirror_on_change(mirror);
}

void anima_mirror_on_unwatched(anima_mirror *mirror)
{
    ((anima_trail *)mirror)->subject = NULL;
    anima_mirror_on_change(mirror);
}

bool anima_mirror_is_expected(const anima_mirror *mirror)
{
    const anima_trail *trail = (const anima_trail *)mirror;
    if (trail->newly_watched)
        return true;
    if (trail->removed)
        return false;
    if (!trail->link)
        return trail->tenure.owner == trail->exchange->map->self;
    return !anima_link_is_silent(trail->link) && (trail->due == 0 || !mirror->posed);
}
