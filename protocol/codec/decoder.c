/* Decodes binary messages. Each is first read whole into a draft, and only then applied, which
 * cannot fail. So a damaged message changes nothing. */
#include "protocol/codec/decoder.h"

#include "core/base/list.h"
#include "core/base/maths.h"
#include "protocol/codec/reader.h"

#include <string.h>

/* An avatar's description and the poses that it lays out. A new description replaces both. */
typedef struct {
    anima_arena arena;
    anima_description description;
    anima_history history;
    float *steps, *values;
    unsigned depth;
} pose_state;

typedef struct {
    anima_decoded_avatar shown;
    pose_state *state; /* NULL while only the draft knows of the avatar */

    struct {
        pose_state *state;
        bool gone, posed;
        unsigned depth;
        int64_t tick, held;
    } draft;
} avatar_entry;

typedef struct {
    anima_message_head head;
    void *bytes;
    size_t size;
} early_message;

struct anima_decoder {
    anima_decoder_sink sink;
    anima_message_head newest;
    uint64_t last_event;
    ANIMA_LIST(avatar_entry *) entries; /* in order of handle */
    ANIMA_LIST(early_message) early;

    anima_arena draft_arena;
    anima_decoded_event *draft_events;
    uint32_t draft_event_count;
};

static void free_state(pose_state *old)
{
    if (!old)
        return;
    anima_history_free(&old->history);
    anima_arena_free(&old->arena);
    free(old);
}

static pose_state *read_state(anima_reader *reader)
{
    pose_state *made = calloc(1, sizeof *made);
    if (!anima_read_allocated(reader, made)) {
        free(made);
        return NULL;
    }
    anima_read_description(reader, &made->arena, &made->description);
    if (reader->status == ANIMA_OK) {
        uint32_t width = anima_layout_of(&made->description).width;
        made->steps = ANIMA_NEW(&made->arena, float, width);
        made->values = ANIMA_NEW(&made->arena, float, width);
        if (anima_read_allocated(reader, made->steps && made->values &&
                                             anima_history_init(&made->history, width))) {
            anima_steps_of(&made->description, made->steps);
            return made;
        }
    }
    free_state(made);
    return NULL;
}

/* The index of the handle's entry, or the index at which to insert it. */
static uint32_t place_of(const anima_decoder *decoder, uint64_t handle)
{
    uint32_t low = 0, high = decoder->entries.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (decoder->entries.items[middle]->shown.handle < handle)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static avatar_entry *find(const anima_decoder *decoder, uint64_t handle)
{
    uint32_t at = place_of(decoder, handle);
    bool found = at < decoder->entries.count && decoder->entries.items[at]->shown.handle == handle;
    return found ? decoder->entries.items[at] : NULL;
}

static avatar_entry *find_or_add(anima_decoder *decoder, uint64_t handle)
{
    avatar_entry *avatar = find(decoder, handle);
    if (avatar || !ANIMA_RESERVE(&decoder->entries, 1))
        return avatar;
    avatar = calloc(1, sizeof *avatar);
    if (!avatar)
        return NULL;
    avatar->shown.handle = handle;
    uint32_t at = place_of(decoder, handle);
    for (uint32_t i = decoder->entries.count++; i > at; i--)
        decoder->entries.items[i] = decoder->entries.items[i - 1];
    decoder->entries.items[at] = avatar;
    return avatar;
}

static void draft_gone(anima_decoder *decoder, anima_reader *reader)
{
    for (uint32_t left = anima_read_count(reader); left > 0; left--) {
        avatar_entry *avatar = find(decoder, anima_read_uint(reader));
        if (avatar)
            avatar->draft.gone = true;
    }
}

static void draft_description(anima_decoder *decoder, anima_reader *reader)
{
    avatar_entry *avatar = find_or_add(decoder, anima_read_uint(reader));
    if (!anima_read_allocated(reader, avatar) ||
        !anima_read_expect(reader, !avatar->draft.state, "two descriptions of one avatar"))
        return;
    avatar->draft.state = read_state(reader);
    avatar->draft.gone = false;
}

/* A tick that is given as a count of ticks before another. */
static int64_t read_tick_before(anima_reader *reader, int64_t later)
{
    int64_t tick = later - (int64_t)anima_read_uint(reader);
    anima_read_expect(reader, tick >= 0, "a tick is below 0");
    return tick;
}

static void draft_pose(anima_decoder *decoder, anima_reader *reader, int64_t tick)
{
    uint64_t flags = anima_read_uint(reader);
    avatar_entry *avatar = find(decoder, flags >> ANIMA_POSE_FLAG_BITS);
    anima_read_expect(reader, avatar && !avatar->draft.gone, "a pose for an unknown avatar");
    if (!avatar || !anima_read_expect(reader, !avatar->draft.posed, "two poses of one avatar"))
        return;

    pose_state *current = avatar->draft.state ? avatar->draft.state : avatar->state;
    bool whole = flags & ANIMA_POSE_WHOLE;
    anima_read_expect(reader, whole || current->depth > 0, "a first pose that is not whole");
    if (flags & ANIMA_POSE_HAS_AGE)
        tick = read_tick_before(reader, tick);
    avatar->draft.posed = true;
    avatar->draft.depth = whole ? 0 : current->depth;
    avatar->draft.tick = tick;
    avatar->draft.held = flags & ANIMA_POSE_HAS_HELD ? read_tick_before(reader, tick) : -1;
    anima_read_numbers(reader, &current->history, avatar->draft.depth);
}

static void draft_events(anima_decoder *decoder, anima_reader *reader)
{
    uint32_t count = anima_read_count(reader);
    anima_decoded_event *events = ANIMA_NEW(&decoder->draft_arena, anima_decoded_event, count);
    if (!anima_read_allocated(reader, events))
        return;
    for (uint32_t i = 0; i < count; i++) {
        events[i].number = anima_read_uint(reader);
        anima_read_expect(reader, events[i].number > (i ? events[i - 1].number : 0),
                          "events are out of order");
        events[i].tick = (int64_t)anima_read_uint(reader);
        events[i].json = anima_read_text(reader, &decoder->draft_arena);
    }
    decoder->draft_events = events;
    decoder->draft_event_count = count;
}

static void draft_message(anima_decoder *decoder, anima_reader *reader, anima_message_head *head)
{
    unsigned flags = anima_read_head(reader, head);
    if (head->base == 0) {
        for (uint32_t i = 0; i < decoder->entries.count; i++)
            decoder->entries.items[i]->draft.gone = true;
    } else {
        head->stream = decoder->newest.stream;
        head->epoch = decoder->newest.epoch;
        head->tick_rate = decoder->newest.tick_rate;
    }

    if (flags & ANIMA_HAS_GONE)
        draft_gone(decoder, reader);
    uint32_t left = flags & ANIMA_HAS_DESCRIPTIONS ? anima_read_count(reader) : 0;
    for (; left > 0 && reader->status == ANIMA_OK; left--)
        draft_description(decoder, reader);
    for (left = anima_read_count(reader); left > 0 && reader->status == ANIMA_OK; left--)
        draft_pose(decoder, reader, head->tick);
    if (flags & ANIMA_HAS_EVENTS)
        draft_events(decoder, reader);

    anima_read_expect(reader, reader->at == reader->size, "bytes are left over");
    for (uint32_t i = 0; i < decoder->entries.count; i++) {
        const avatar_entry *avatar = decoder->entries.items[i];
        anima_read_expect(reader, !avatar->draft.state || avatar->draft.posed,
                          "a description has no pose");
    }
}

static void report(const anima_decoder *decoder, void (*to)(void *, anima_decoded_avatar *),
                   avatar_entry *avatar)
{
    if (to)
        to(decoder->sink.context, &avatar->shown);
}

static void remove_avatar(const anima_decoder *decoder, avatar_entry *avatar)
{
    report(decoder, decoder->sink.on_gone, avatar);
    free_state(avatar->state);
    avatar->state = NULL;
}

static void apply_description(const anima_decoder *decoder, avatar_entry *avatar)
{
    pose_state *old = avatar->state;
    avatar->state = avatar->draft.state;
    avatar->draft.state = NULL;
    avatar->shown.description = avatar->state->description;
    avatar->shown.layout = anima_layout_of(&avatar->shown.description);
    avatar->shown.values = avatar->state->values;
    report(decoder, decoder->sink.on_description, avatar);
    free_state(old);
}

static void apply_pose(const anima_decoder *decoder, avatar_entry *avatar)
{
    pose_state *current = avatar->state;
    for (uint32_t i = 0; i < current->history.width; i++)
        current->values[i] = (float)current->history.rows[0][i] * current->steps[i];
    for (uint32_t i = 0; i < current->description.param_count; i++) {
        const anima_described_param *param = &current->description.params[i];
        if (param->bounded)
            current->values[i] = anima_clamp(current->values[i], param->min, param->max);
    }
    anima_history_advance(&current->history);
    current->depth = anima_deeper(avatar->draft.depth);
    avatar->shown.tick = avatar->draft.tick;
    avatar->shown.held = avatar->draft.held;
    report(decoder, decoder->sink.on_pose, avatar);
}

static void apply_draft(anima_decoder *decoder, const anima_message_head *head)
{
    const anima_decoder_sink *sink = &decoder->sink;
    avatar_entry **entries = decoder->entries.items;
    decoder->newest = *head;
    if (sink->on_message)
        sink->on_message(sink->context, head);

    for (uint32_t i = 0; i < decoder->entries.count; i++)
        if (entries[i]->draft.gone)
            remove_avatar(decoder, entries[i]);
    for (uint32_t i = 0; i < decoder->entries.count; i++) {
        if (entries[i]->draft.state)
            apply_description(decoder, entries[i]);
        if (entries[i]->draft.posed)
            apply_pose(decoder, entries[i]);
    }
    for (uint32_t i = 0; i < decoder->draft_event_count; i++) {
        const anima_decoded_event *event = &decoder->draft_events[i];
        if (event->number <= decoder->last_event)
            continue;
        decoder->last_event = event->number;
        if (sink->on_event)
            sink->on_event(sink->context, event);
    }
}

static void clear_draft(anima_decoder *decoder)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < decoder->entries.count; i++) {
        avatar_entry *avatar = decoder->entries.items[i];
        free_state(avatar->draft.state);
        memset(&avatar->draft, 0, sizeof avatar->draft);
        if (avatar->state)
            decoder->entries.items[kept++] = avatar;
        else
            free(avatar);
    }
    decoder->entries.count = kept;
    anima_arena_free(&decoder->draft_arena);
    decoder->draft_event_count = 0;
}

static anima_status apply(anima_decoder *decoder, const void *bytes, size_t size, anima_error *err)
{
    anima_reader reader = {.bytes = bytes, .size = size, .err = err};
    anima_message_head head;
    draft_message(decoder, &reader, &head);
    if (reader.status == ANIMA_OK)
        apply_draft(decoder, &head);
    clear_draft(decoder);
    return reader.status;
}

static anima_status keep_early(anima_decoder *decoder, const anima_message_head *head,
                               const void *bytes, size_t size, anima_error *err)
{
    if (decoder->early.count == ANIMA_MAX_EARLY_MESSAGES)
        return ANIMA_OK;
    void *copy = ANIMA_RESERVE(&decoder->early, 1) ? malloc(size) : NULL;
    if (!copy)
        return anima_no_memory(err);
    decoder->early.items[decoder->early.count++] =
        (early_message){*head, memcpy(copy, bytes, size), size};
    return ANIMA_OK;
}

/* Applies or drops the early messages that no longer wait for anything. */
static anima_status catch_up(anima_decoder *decoder, anima_error *err)
{
    for (uint32_t i = 0; i < decoder->early.count;) {
        early_message message = decoder->early.items[i];
        if (message.head.base > decoder->newest.seq) {
            i++;
            continue;
        }
        ANIMA_REMOVE(&decoder->early, i);
        bool stale = message.head.seq <= decoder->newest.seq;
        anima_status status = stale ? ANIMA_OK : apply(decoder, message.bytes, message.size, err);
        free(message.bytes);
        ANIMA_TRY(status);
        i = 0;
    }
    return ANIMA_OK;
}

anima_status anima_decode_head(const void *bytes, size_t size, anima_message_head *head,
                               anima_error *err)
{
    anima_reader reader = {.bytes = bytes, .size = size, .err = err};
    anima_read_head(&reader, head);
    return reader.status;
}

anima_status anima_decoder_feed(anima_decoder *decoder, const void *bytes, size_t size,
                                anima_error *err)
{
    anima_message_head head;
    ANIMA_TRY(anima_decode_head(bytes, size, &head, err));
    const anima_message_head *newest = &decoder->newest;
    if (head.base == 0 && newest->seq > 0 &&
        (head.stream != newest->stream || head.epoch != newest->epoch))
        return anima_fail(err, ANIMA_BAD_MESSAGE, "the message belongs to another stream");
    if (head.seq <= newest->seq)
        return ANIMA_OK;
    if (head.base > newest->seq)
        return keep_early(decoder, &head, bytes, size, err);
    ANIMA_TRY(apply(decoder, bytes, size, err));
    return catch_up(decoder, err);
}

uint64_t anima_decoder_after(const anima_decoder *decoder)
{
    return decoder->newest.seq;
}

bool anima_decoder_has_gap(const anima_decoder *decoder)
{
    return decoder->early.count > 0;
}

anima_decoded_avatar *anima_decoder_avatar_at(const anima_decoder *decoder, size_t index)
{
    return index < decoder->entries.count ? &decoder->entries.items[index]->shown : NULL;
}

anima_decoder *anima_decoder_new(const anima_decoder_sink *sink)
{
    anima_decoder *decoder = calloc(1, sizeof *decoder);
    if (decoder)
        decoder->sink = *sink;
    return decoder;
}

void anima_decoder_free(anima_decoder *decoder)
{
    if (!decoder)
        return;
    for (uint32_t i = 0; i < decoder->entries.count; i++) {
        remove_avatar(decoder, decoder->entries.items[i]);
        free(decoder->entries.items[i]);
    }
    for (uint32_t i = 0; i < decoder->early.count; i++)
        free(decoder->early.items[i].bytes);
    free(decoder->entries.items);
    free(decoder->early.items);
    free(decoder);
}
