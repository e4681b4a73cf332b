/* An owner's end of the letters: it reads each relay's wishes, and sends it poses and events. */
#include "daemon/cluster/relay/internal.h"

#include <string.h>

/* Nothing more is sent while this much is unacknowledged. */
#define WINDOW_SECONDS 1.5
enum { LEAST_WINDOW_LETTERS = 8, WINDOW_BYTES = 8 << 20 };

/* A relay that has not written for this long is forgotten. */
#define ABANDON_SECONDS 10.0

/* Once a letter is this long, avatars that are new to the relay wait for the next. */
enum { FULL_LETTER_BYTES = 1 << 20 };

typedef struct {
    uint64_t handle;
    uint64_t since; /* of the tenure that the relay follows */
    anima_rates rates;
    anima_tick due;
    anima_sitter sitter;

    /* What the relay has been sent. */
    uint64_t serial;
    anima_presence presence;
    bool handed_on;     /* should it come back, that is another tenure */
    uint64_t avatar_id; /* of the one described; 0 for none */
    uint64_t revision;
    anima_history history;
    unsigned depth;
    char name[];
} export;

struct anima_outlet {
    anima_exchange *exchange;
    anima_node_id relay;
    anima_names exports;
    uint64_t serial; /* the lowest of its exports' */
    bool stirred;    /* the map has changed for one of them */

    uint64_t session;
    uint64_t received, sent, acknowledged;
    bool owes_answer; /* to a wish, with the next step */
    uint64_t sent_bytes, acknowledged_bytes;
    anima_tick sent_at, heard_at;
};

static void free_export(anima_exchange *exchange, export *old)
{
    if (!old)
        return;
    exchange->counts.exported--;
    anima_sitter_clear(&old->sitter);
    anima_history_free(&old->history);
    free(old);
}

static void remove_outlet(anima_exchange *exchange, uint32_t index)
{
    anima_outlet *outlet = exchange->outlets.items[index];
    ANIMA_REMOVE(&exchange->outlets, index);
    for (size_t i = 0; i < outlet->exports.capacity; i++)
        free_export(exchange, outlet->exports.cells[i].thing);
    anima_names_free(&outlet->exports);
    free(outlet);
}

void anima_outlets_close(anima_exchange *exchange, anima_node_id relay)
{
    for (uint32_t i = exchange->outlets.count; i-- > 0;)
        if (exchange->outlets.items[i]->relay == relay)
            remove_outlet(exchange, i);
}

void anima_outlets_free(anima_exchange *exchange)
{
    while (exchange->outlets.count > 0)
        remove_outlet(exchange, 0);
    free(exchange->outlets.items);
}

/* Letters to a relay --------------------------------------------------------------------------- */

static anima_presence presence_of(const anima_exchange *exchange, export *wanted)
{
    if (wanted->handed_on)
        return ANIMA_LEFT;
    const anima_avatar *here = anima_sitter_find(&wanted->sitter, exchange->world, wanted->name);
    if (here && here->id == wanted->avatar_id)
        return ANIMA_PRESENT;
    const anima_listing *listing = anima_map_avatar(exchange->map, wanted->name);
    bool superseded = listing && listing->since > wanted->since;
    if (here)
        return superseded && listing->owner == exchange->map->self ? ANIMA_LEFT : ANIMA_PRESENT;
    return superseded || !listing ? ANIMA_LEFT : ANIMA_AWAY;
}

/* If the avatar has been elsewhere and come back, the relay must first hear from there. */
static bool is_of_later_tenure(const anima_exchange *exchange, export *wanted,
                               const anima_recent_event *event)
{
    return wanted->handed_on ||
           (presence_of(exchange, wanted) == ANIMA_LEFT && wanted->sitter.avatar &&
            wanted->sitter.avatar->id == event->avatar_id);
}

static void write_events(const anima_outlet *outlet)
{
    const anima_recent *recent = &outlet->exchange->recent;
    anima_section *events = &outlet->exchange->events;
    for (size_t i = 0; outlet->serial < recent->forgotten && i < outlet->exports.capacity; i++) {
        const export *wanted = outlet->exports.cells[i].thing;
        if (wanted && wanted->serial < recent->forgotten) {
            anima_out *out = anima_section_add(events);
            anima_put_uint(out, wanted->handle);
            anima_put_uint(out, ANIMA_NEWS_LOST);
        }
    }
    for (const anima_recent_event *event = anima_recent_after(recent, outlet->serial); event;
         event = TAILQ_NEXT(event, link)) {
        export *wanted = anima_names_find(&outlet->exports, event->avatar);
        if (!wanted || event->serial <= wanted->serial ||
            is_of_later_tenure(outlet->exchange, wanted, event))
            continue;
        anima_out *out = anima_section_add(events);
        anima_put_uint(out, wanted->handle);
        anima_put_uint(out, event->news);
        anima_put_uint(out, event->serial);
        anima_put_uint(out, (uint64_t)event->notice->tick);
        anima_put_text(out, event->notice->text);
    }
}

/* Writes the exchange's `description`, and starts the history again. */
static bool describe(anima_exchange *exchange, export *wanted)
{
    anima_arena arena = {0};
    anima_description description;
    anima_history_free(&wanted->history);
    anima_out_clear(&exchange->description);
    bool made = anima_figure_describe(wanted->sitter.avatar, &arena, &description);
    if (made) {
        uint32_t width = anima_layout_of(&description).width;
        anima_put_description(&exchange->description, &description);
        made = anima_history_init(&wanted->history, width) &&
               ANIMA_RESERVE(&exchange->streams->tools.values, width);
    }
    anima_arena_free(&arena);
    wanted->avatar_id = made ? wanted->sitter.avatar->id : 0;
    wanted->depth = 0;
    return made;
}

/* Writes the exchange's `numbers`, unless the relay has this very pose. */
static bool encode_pose(anima_exchange *exchange, export *wanted)
{
    anima_history *history = &wanted->history;
    float *values = exchange->streams->tools.values.items;
    anima_figure_gather(wanted->sitter.avatar, values);
    anima_to_ordinals(values, history->width, history->rows[0]);
    if (wanted->depth > 0 &&
        memcmp(history->rows[0], history->rows[1], history->width * sizeof(int64_t)) == 0)
        return false;
    anima_out_clear(&exchange->numbers);
    anima_encode_numbers(&exchange->numbers, history, wanted->depth);
    anima_history_advance(history);
    wanted->depth = anima_deeper(wanted->depth);
    exchange->counts.poses_sent++;
    return true;
}

static bool is_due(const anima_exchange *exchange, const export *wanted)
{
    if (wanted->rates.count == 0)
        return false;
    if (wanted->avatar_id == 0)
        return exchange->reports.bytes.size < FULL_LETTER_BYTES;
    return wanted->due <= anima_exchange_now(exchange);
}

/* Returns the flags of what there is to report. */
static unsigned look(anima_exchange *exchange, export *wanted)
{
    unsigned flags = 0;
    wanted->due = anima_rates_next(&wanted->rates, anima_exchange_now(exchange),
                                   exchange->streams->tick_rate);
    if (anima_sitter_has_changed(&wanted->sitter) || wanted->avatar_id == 0) {
        flags |= ANIMA_REPORT_DESCRIPTION;
        if (!describe(exchange, wanted)) {
            exchange->reports.bytes.failed = true;
            return 0;
        }
    }
    uint64_t revision = anima_revision_of(exchange->map, wanted->name);
    flags |= revision != wanted->revision ? ANIMA_REPORT_REVISION : 0;
    wanted->revision = revision;
    return flags | (encode_pose(exchange, wanted) ? ANIMA_REPORT_POSE : 0);
}

static void put_span(anima_out *out, const anima_out *span)
{
    anima_put_uint(out, span->size);
    anima_put_written(out, span);
}

/* Returns whether the avatar was due. */
static bool write_report(anima_exchange *exchange, export *wanted, bool stepped)
{
    anima_presence presence = presence_of(exchange, wanted);
    unsigned flags = presence != wanted->presence ? ANIMA_REPORT_PRESENCE : 0;
    wanted->presence = presence;
    wanted->handed_on |= presence == ANIMA_LEFT && anima_map_avatar(exchange->map, wanted->name);
    if (wanted->avatar_id &&
        (presence != ANIMA_PRESENT || wanted->sitter.avatar->id != wanted->avatar_id)) {
        flags |= ANIMA_REPORT_PRESENCE;
        wanted->avatar_id = 0;
    }
    bool due = stepped && presence == ANIMA_PRESENT && is_due(exchange, wanted);
    flags |= due ? look(exchange, wanted) : 0;
    if (!flags)
        return due;

    anima_out *out = anima_section_add(&exchange->reports);
    anima_put_uint(out, wanted->handle << ANIMA_REPORT_FLAG_BITS | flags);
    if (flags & ANIMA_REPORT_PRESENCE)
        anima_put_uint(out, presence);
    if (flags & ANIMA_REPORT_REVISION)
        anima_put_uint(out, wanted->revision);
    if (flags & ANIMA_REPORT_DESCRIPTION)
        put_span(out, &exchange->description);
    if (flags & ANIMA_REPORT_POSE)
        put_span(out, &exchange->numbers);
    return due;
}

static bool is_congested(const anima_outlet *outlet)
{
    anima_tick letters = (anima_tick)(outlet->sent - outlet->acknowledged);
    return outlet->sent_bytes - outlet->acknowledged_bytes >= WINDOW_BYTES ||
           letters >= LEAST_WINDOW_LETTERS + anima_exchange_ticks(outlet->exchange, WINDOW_SECONDS);
}

/* Sends a letter if there is anything to say, or if `even_if_empty`. */
static void write_letter(anima_outlet *outlet, bool stepped, bool even_if_empty)
{
    anima_exchange *exchange = outlet->exchange;
    if (is_congested(outlet))
        return;
    anima_section_clear(&exchange->events);
    anima_section_clear(&exchange->reports);
    write_events(outlet);
    outlet->serial = exchange->recent.newest;
    outlet->stirred = false;
    for (size_t i = 0; i < outlet->exports.capacity; i++) {
        export *wanted = outlet->exports.cells[i].thing;
        if (wanted) {
            wanted->serial = outlet->serial;
            even_if_empty |= write_report(exchange, wanted, stepped);
        }
    }
    if (!even_if_empty && exchange->events.count + exchange->reports.count == 0)
        return;

    outlet->sent_at = anima_exchange_now(exchange);
    anima_out *out = anima_letter_begin(exchange, outlet->session, ++outlet->sent);
    anima_put_uint(out, outlet->received);
    anima_put_uint(out, stepped);
    anima_put_uint(out, (uint64_t)anima_frame_tick(exchange->world));
    anima_put_uint(out, outlet->serial);
    anima_put_section(out, &exchange->events);
    anima_put_section(out, &exchange->reports);
    outlet->sent_bytes += out->size;
    outlet->owes_answer &= !stepped;
    anima_letter_send(exchange, outlet->relay, ANIMA_TO_RELAY);
}

void anima_outlets_step(anima_exchange *exchange)
{
    anima_tick now = anima_exchange_now(exchange);
    anima_tick heartbeat = anima_exchange_ticks(exchange, ANIMA_HEARTBEAT_SECONDS);
    for (uint32_t i = exchange->outlets.count; i-- > 0;) {
        anima_outlet *outlet = exchange->outlets.items[i];
        if (now - outlet->heard_at > anima_exchange_ticks(exchange, ABANDON_SECONDS))
            remove_outlet(exchange, i);
        else
            write_letter(outlet, true, outlet->owes_answer || now - outlet->sent_at >= heartbeat);
    }
}

static bool has_lost_any(const anima_outlet *outlet)
{
    for (size_t i = 0; i < outlet->exports.capacity; i++) {
        export *wanted = outlet->exports.cells[i].thing;
        if (wanted && presence_of(outlet->exchange, wanted) > wanted->presence)
            return true;
    }
    return false;
}

void anima_outlets_flush(anima_exchange *exchange, bool search)
{
    for (uint32_t i = 0; i < exchange->outlets.count; i++) {
        anima_outlet *outlet = exchange->outlets.items[i];
        if ((search || outlet->stirred) && has_lost_any(outlet))
            write_letter(outlet, false, false);
        outlet->stirred = false;
    }
}

void anima_outlets_on_listing(anima_exchange *exchange, const char *name)
{
    for (uint32_t i = 0; i < exchange->outlets.count; i++) {
        anima_outlet *outlet = exchange->outlets.items[i];
        outlet->stirred |= anima_names_find(&outlet->exports, name) != NULL;
    }
}

/* Letters from a relay ------------------------------------------------------------------------- */

typedef struct {
    const char *name;
    uint64_t handle, since;
    anima_start start;
    anima_rates rates;
} wish;

static wish read_wish(anima_reader *reader, anima_arena *arena, double tick_rate)
{
    wish read = {.name = anima_read_text(reader, arena)};
    read.handle = anima_read_uint(reader);
    if (read.handle == 0)
        return read;
    read.since = anima_read_uint(reader);
    uint64_t kind = anima_read_uint(reader);
    if (anima_read_expect(reader, kind <= ANIMA_START_AFTER, "an unknown start"))
        read.start = (anima_start){(unsigned)kind, anima_read_uint(reader)};
    for (uint32_t left = anima_read_count(reader); left > 0; left--) {
        double rate = anima_read_double(reader);
        if (!anima_read_expect(reader, rate >= ANIMA_MIN_STREAM_RATE && rate <= tick_rate,
                               "a rate is out of range"))
            break;
        anima_rates_add(&read.rates, rate, tick_rate);
    }
    return read;
}

static export *add_export(anima_outlet *outlet, const wish *asked)
{
    anima_exchange *exchange = outlet->exchange;
    size_t size = strlen(asked->name) + 1;
    export *wanted = malloc(sizeof *wanted + size);
    if (!wanted)
        return NULL;
    *wanted = (export){.handle = asked->handle, .since = asked->since};
    memcpy(wanted->name, asked->name, size);
    if (!anima_names_put(&outlet->exports, wanted->name, wanted)) {
        free(wanted);
        return NULL;
    }
    exchange->counts.exported++;
    bool arrived = presence_of(exchange, wanted) != ANIMA_AWAY ||
                   anima_recent_has_seen(&exchange->recent, wanted->name, wanted->since);
    wanted->serial = anima_recent_find(&exchange->recent, wanted->name, asked->start, arrived);
    if (wanted->serial < outlet->serial)
        outlet->serial = wanted->serial;
    return wanted;
}

/* False when memory runs out. */
static bool grant(anima_outlet *outlet, const wish *asked)
{
    export *wanted = anima_names_find(&outlet->exports, asked->name);
    if (wanted && wanted->handle != asked->handle) {
        anima_names_remove(&outlet->exports, asked->name);
        free_export(outlet->exchange, wanted);
        wanted = NULL;
    }
    if (asked->handle == 0)
        return true;
    if (!wanted && !(wanted = add_export(outlet, asked)))
        return false;
    wanted->rates = asked->rates;
    wanted->due = 0;
    outlet->owes_answer = true; /* NOLINT(clang-analyzer-unix.Malloc): `exports` holds it */
    return true;
}

/* Returns whether a client waits for the answer. */
static bool read_letter(anima_outlet *outlet, anima_reader *reader)
{
    outlet->acknowledged = anima_read_uint(reader);
    outlet->acknowledged_bytes = anima_read_uint(reader);
    anima_read_expect(reader,
                      outlet->acknowledged <= outlet->sent &&
                          outlet->acknowledged_bytes <= outlet->sent_bytes,
                      "it acknowledges what was not sent");
    anima_arena arena = {0};
    bool urgent = false;
    for (uint32_t left = anima_read_count(reader); left > 0 && reader->status == ANIMA_OK; left--) {
        wish asked = read_wish(reader, &arena, outlet->exchange->streams->tick_rate);
        if (reader->status == ANIMA_OK)
            anima_read_allocated(reader, grant(outlet, &asked));
        urgent |= asked.handle && asked.start.kind == ANIMA_START_BY_TICK;
    }
    anima_arena_free(&arena);
    anima_read_expect(reader, reader->at == reader->size, "bytes are left over");
    return urgent;
}

/* NULL if the letter neither starts a session nor is the next of one. */
static anima_outlet *outlet_for(anima_exchange *exchange, const anima_letter *letter)
{
    for (uint32_t i = 0; i < exchange->outlets.count; i++) {
        anima_outlet *outlet = exchange->outlets.items[i];
        if (outlet->relay == letter->from && outlet->session == letter->session &&
            outlet->received + 1 == letter->seq)
            return outlet;
    }
    anima_outlets_close(exchange, letter->from);
    anima_outlet *outlet =
        letter->seq == 1 && ANIMA_RESERVE(&exchange->outlets, 1) ? malloc(sizeof *outlet) : NULL;
    if (!outlet)
        return NULL;
    *outlet = (anima_outlet){.exchange = exchange,
                             .relay = letter->from,
                             .session = letter->session,
                             .serial = exchange->recent.newest};
    return exchange->outlets.items[exchange->outlets.count++] = outlet;
}

void anima_outlets_receive(anima_exchange *exchange, anima_letter *letter)
{
    anima_outlet *outlet = outlet_for(exchange, letter);
    if (!outlet) {
        anima_letter_begin(exchange, letter->session, 0);
        anima_letter_send(exchange, letter->from, ANIMA_TO_RELAY);
        return;
    }
    outlet->received++;
    outlet->heard_at = anima_exchange_now(exchange);
    bool urgent = read_letter(outlet, &letter->reader);
    if (letter->reader.status != ANIMA_OK || outlet->exports.count == 0)
        anima_outlets_close(exchange, letter->from);
    else if (urgent)
        write_letter(outlet, false, true);
}
