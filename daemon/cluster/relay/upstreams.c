/* A relay's end of the letters: it sends wishes to each owner, and reads what comes back. */
#include "daemon/cluster/relay/internal.h"

#include <string.h>

#define ACKNOWLEDGE_SECONDS 0.1

/* After this long with no letter, and two ticks for clocks that differ, a link starts again. */
#define SILENCE_SECONDS (3 * ANIMA_HEARTBEAT_SECONDS)

enum {
    MISSES_ALLOWED = 3, /* after so many late letters in a row, streams do not wait for the next */
    ACKNOWLEDGE_BYTES = 1 << 20,
};

typedef struct {
    uint64_t handle;
    anima_trail *trail; /* NULL once withdrawn */
} wanted;

struct anima_link {
    anima_exchange *exchange;
    anima_node_id owner;
    uint64_t bit;
    ANIMA_LIST(wanted) wanted; /* in order of handle */
    uint32_t trail_count;
    uint64_t last_handle;
    anima_tick due; /* the earliest of its trails' */
    unsigned misses;
    bool silent;

    uint64_t session;
    anima_section wishes; /* not yet sent */
    uint64_t sent, received, applied;
    uint64_t applied_bytes, acknowledged_bytes;
    anima_tick sent_at, heard_at;
    ANIMA_LIST(anima_notice *) early; /* letters from a tick that this node has yet to reach */
};

uint64_t anima_link_bit(const anima_link *link)
{
    return link->bit;
}

bool anima_link_is_silent(const anima_link *link)
{
    return link->silent;
}

static anima_link *find_link(const anima_exchange *exchange, anima_node_id owner)
{
    for (uint32_t i = 0; i < exchange->links.count; i++)
        if (exchange->links.items[i]->owner == owner)
            return exchange->links.items[i];
    return NULL;
}

static void stop_expecting(const anima_link *link)
{
    link->exchange->expected &= ~link->bit;
    link->exchange->awaited &= ~link->bit;
}

static void part(anima_trail *trail)
{
    trail->link->trail_count--;
    trail->link = NULL;
    trail->followed = false;
    anima_trail_unsettle(trail);
}

/* Lets go of the trails, which will wish again if they can. */
static void start_session(anima_link *link)
{
    for (uint32_t i = 0; i < link->wanted.count; i++)
        if (link->wanted.items[i].trail)
            part(link->wanted.items[i].trail);
    for (uint32_t i = 0; i < link->early.count; i++)
        anima_notice_release(link->early.items[i]);
    link->wanted.count = link->early.count = 0;
    anima_section_clear(&link->wishes);
    link->session = ++link->exchange->sessions;
    link->last_handle = link->sent = link->received = link->applied = 0;
    link->applied_bytes = link->acknowledged_bytes = 0;
    link->heard_at = anima_exchange_now(link->exchange);
    stop_expecting(link);
}

static void restart(anima_link *link)
{
    link->exchange->counts.restarts++;
    start_session(link);
}

/* One that no other link has, while there are so few. */
static uint64_t choose_bit(const anima_exchange *exchange)
{
    uint64_t taken = 0;
    for (uint32_t i = 0; i < exchange->links.count; i++)
        taken |= exchange->links.items[i]->bit;
    return ~taken ? ~taken & (taken + 1) : UINT64_C(1) << exchange->sessions % 64;
}

static anima_link *find_or_add_link(anima_exchange *exchange, anima_node_id owner)
{
    anima_link *link = find_link(exchange, owner);
    if (link || !ANIMA_RESERVE(&exchange->links, 1) || !(link = malloc(sizeof *link)))
        return link;
    *link = (anima_link){.exchange = exchange, .owner = owner, .bit = choose_bit(exchange)};
    start_session(link);
    return exchange->links.items[exchange->links.count++] = link;
}

static void remove_link(anima_exchange *exchange, uint32_t index)
{
    anima_link *link = exchange->links.items[index];
    start_session(link);
    ANIMA_REMOVE(&exchange->links, index);
    anima_out_free(&link->wishes.bytes);
    free(link->wanted.items);
    free(link->early.items);
    free(link);
}

void anima_links_free(anima_exchange *exchange)
{
    while (exchange->links.count > 0)
        remove_link(exchange, 0);
    free(exchange->links.items);
}

static int compare_handle(const void *handle, const void *item)
{
    uint64_t sought = *(const uint64_t *)handle, other = ((const wanted *)item)->handle;
    return (sought > other) - (sought < other);
}

static wanted *find_wanted(const anima_link *link, uint64_t handle)
{
    if (link->wanted.count == 0)
        return NULL;
    return bsearch(&handle, link->wanted.items, link->wanted.count, sizeof(wanted), compare_handle);
}

static anima_trail *find_trail(const anima_link *link, uint64_t handle)
{
    const wanted *found = find_wanted(link, handle);
    return found ? found->trail : NULL;
}

/* Wishes --------------------------------------------------------------------------------------- */

static bool join(anima_trail *trail)
{
    anima_link *link = find_or_add_link(trail->exchange, trail->tenure.owner);
    if (!link || !ANIMA_RESERVE(&link->wanted, 1))
        return false;
    trail->link = link;
    trail->handle = ++link->last_handle;
    trail->first_wish = link->sent + 1;
    trail->presence = ANIMA_PRESENT;
    trail->revision = 0;
    link->wanted.items[link->wanted.count++] = (wanted){trail->handle, trail};
    link->trail_count++;
    return true;
}

bool anima_link_wish(anima_trail *trail, const anima_rates *rates)
{
    if (!trail->link && !join(trail))
        return false;
    anima_link *link = trail->link;
    trail->rates = *rates;
    trail->last_wish = link->sent + 1;
    trail->due = link->due = 0;

    anima_out *out = anima_section_add(&link->wishes);
    anima_put_text(out, trail->name);
    anima_put_uint(out, trail->handle);
    anima_put_uint(out, trail->tenure.since);
    anima_put_uint(out, trail->start.kind);
    anima_put_uint(out, trail->start.value);
    anima_put_uint(out, rates->count);
    for (uint32_t i = 0; i < rates->count; i++)
        anima_put_double(out, rates->items[i]);
    return true;
}

void anima_link_withdraw(anima_trail *trail)
{
    anima_link *link = trail->link;
    if (!link)
        return;
    anima_out *out = anima_section_add(&link->wishes);
    anima_put_text(out, trail->name);
    anima_put_uint(out, 0);
    find_wanted(link, trail->handle)->trail = NULL;
    part(trail);
}

static bool owes_letter(const anima_link *link)
{
    uint64_t unacknowledged = link->applied_bytes - link->acknowledged_bytes;
    anima_tick waited = anima_exchange_now(link->exchange) - link->sent_at;
    return link->wishes.count > 0 || unacknowledged >= ACKNOWLEDGE_BYTES ||
           (unacknowledged > 0 &&
            waited >= anima_exchange_ticks(link->exchange, ACKNOWLEDGE_SECONDS));
}

static void send_letter(anima_link *link)
{
    anima_out *out = anima_letter_begin(link->exchange, link->session, ++link->sent);
    anima_put_uint(out, link->applied);
    anima_put_uint(out, link->applied_bytes);
    anima_put_section(out, &link->wishes);
    anima_letter_send(link->exchange, link->owner, ANIMA_TO_OWNER);
    anima_section_clear(&link->wishes);
    link->acknowledged_bytes = link->applied_bytes;
    link->sent_at = anima_exchange_now(link->exchange);
}

void anima_links_flush(anima_exchange *exchange)
{
    for (uint32_t i = exchange->links.count; i-- > 0;) {
        anima_link *link = exchange->links.items[i];
        if (owes_letter(link))
            send_letter(link);
        if (link->trail_count == 0)
            remove_link(exchange, i);
    }
}

/* What comes back ------------------------------------------------------------------------------ */

typedef struct {
    uint64_t answered;
    bool stepped;
    anima_tick tick;
    uint64_t serial;
} letter_head;

static letter_head read_head(anima_reader *reader)
{
    letter_head head;
    head.answered = anima_read_uint(reader);
    head.stepped = anima_read_uint(reader) != 0;
    head.tick = (anima_tick)anima_read_uint(reader);
    head.serial = anima_read_uint(reader);
    return head;
}

static void read_event(const anima_link *link, anima_reader *reader, anima_arena *arena)
{
    anima_trail *trail = find_trail(link, anima_read_uint(reader));
    uint64_t news = anima_read_uint(reader);
    if (!anima_read_expect(reader, news <= ANIMA_NEWS_LOST, "an unknown kind of event"))
        return;
    if (news == ANIMA_NEWS_LOST) {
        if (trail)
            anima_trail_tell(trail, ANIMA_NEWS_LOST, NULL);
        return;
    }
    uint64_t serial = anima_read_uint(reader);
    anima_tick tick = (anima_tick)anima_read_uint(reader);
    const char *json = anima_read_text(reader, arena);
    size_t size = strlen(json);
    bool is_object = size > 2 && json[0] == '{' && json[size - 1] == '}';
    if (!anima_read_expect(reader, is_object, "an event is no object") || !trail)
        return;
    anima_notice *event = anima_notice_new(tick, json, size);
    trail->start = (anima_start){ANIMA_START_AFTER, serial};
    anima_trail_tell(trail, (anima_news)news, event);
    anima_notice_release(event);
}

static void read_presence(anima_trail *trail, anima_reader *reader)
{
    uint64_t presence = anima_read_uint(reader);
    if (!anima_read_expect(reader, presence <= ANIMA_LEFT, "an unknown presence") || !trail)
        return;
    trail->presence = (anima_presence)presence;
    trail->presence_since = anima_exchange_now(trail->exchange);
    trail->followed = false;
    anima_trail_unsettle(trail);
}

/* The trail is NULL if it was withdrawn while the letter was on its way. */
static void read_report(const anima_link *link, anima_reader *reader)
{
    uint64_t flags = anima_read_uint(reader);
    anima_trail *trail = find_trail(link, flags >> ANIMA_REPORT_FLAG_BITS);
    if (flags & ANIMA_REPORT_PRESENCE)
        read_presence(trail, reader);
    uint64_t revision = flags & ANIMA_REPORT_REVISION ? anima_read_uint(reader) : 0;
    if (trail && revision)
        trail->revision = revision;
    if (flags & ANIMA_REPORT_DESCRIPTION) {
        anima_reader span = anima_read_span(reader);
        if (trail && span.status == ANIMA_OK)
            anima_mirror_describe(trail, &span, trail->followed);
        reader->status = span.status;
    }
    if (flags & ANIMA_REPORT_POSE) {
        anima_reader span = anima_read_span(reader);
        if (trail) {
            anima_mirror_read_pose(trail, &span);
            trail->reported = true;
        }
        reader->status = span.status;
    }
}

/* Works out, as the owner did, whether it looked at this avatar. */
static void keep_pace(anima_trail *trail, const letter_head *head)
{
    bool answered = trail->last_wish <= head->answered;
    bool looked = trail->reported || (answered && trail->due <= head->tick);
    trail->reported = false;
    if (!looked)
        return;
    if (answered)
        trail->due =
            anima_rates_next(&trail->rates, head->tick, trail->exchange->streams->tick_rate);
    if (trail->followed && trail->rates.count > 0)
        anima_mirror_show(trail, head->tick);
}

static void conclude(anima_link *link, const letter_head *head)
{
    bool shows = head->stepped && head->tick <= anima_exchange_now(link->exchange);
    uint32_t kept = 0;
    link->due = INT64_MAX;
    for (uint32_t i = 0; i < link->wanted.count; i++) {
        anima_trail *trail = link->wanted.items[i].trail;
        if (!trail)
            continue;
        link->wanted.items[kept++] = link->wanted.items[i];
        if (trail->first_wish <= head->answered &&
            (trail->presence != ANIMA_LEFT || trail->start.kind == ANIMA_START_BY_TICK))
            trail->start = (anima_start){ANIMA_START_AFTER, head->serial};
        if (shows)
            keep_pace(trail, head);
        if ((trail->followed || trail->due == 0) && trail->due < link->due)
            link->due = trail->due;
    }
    link->wanted.count = kept;
}

static void note_promptness(anima_link *link, const letter_head *head)
{
    if (!head->stepped || head->tick < anima_exchange_now(link->exchange))
        return;
    if (link->exchange->waiting)
        link->misses = 0;
    stop_expecting(link);
}

/* The reader holds a whole letter, and is just past its seq. */
static void apply(anima_link *link, anima_reader *reader)
{
    letter_head head = read_head(reader);
    anima_arena arena = {0};
    for (uint32_t left = anima_read_count(reader); left > 0 && reader->status == ANIMA_OK; left--)
        read_event(link, reader, &arena);
    anima_arena_free(&arena);
    for (uint32_t left = anima_read_count(reader); left > 0 && reader->status == ANIMA_OK; left--)
        read_report(link, reader);
    if (!anima_read_expect(reader, reader->at == reader->size, "bytes are left over")) {
        restart(link);
        return;
    }
    link->applied++;
    link->applied_bytes += reader->size;
    conclude(link, &head);
    note_promptness(link, &head);
}

static void apply_early(anima_link *link, anima_tick until)
{
    while (link->early.count > 0 && link->early.items[0]->tick <= until) {
        anima_notice *letter = link->early.items[0];
        ANIMA_REMOVE(&link->early, 0);
        anima_error err;
        anima_letter opened = anima_letter_open(link->owner, letter->text, letter->size, &err);
        apply(link, &opened.reader);
        anima_notice_release(letter);
    }
}

void anima_links_receive(anima_exchange *exchange, anima_letter *letter)
{
    anima_link *link = find_link(exchange, letter->from);
    if (!link || link->session != letter->session)
        return;
    link->silent = false;
    link->heard_at = anima_exchange_now(exchange);
    if (letter->seq != ++link->received) {
        restart(link);
        return;
    }
    anima_reader *reader = &letter->reader, ahead = *reader;
    letter_head head = read_head(&ahead);
    if (link->early.count == 0 && (!head.stepped || head.tick <= anima_exchange_now(exchange))) {
        apply(link, reader);
        return;
    }
    anima_notice *copy =
        anima_notice_new(head.stepped ? head.tick : 0, (const char *)reader->bytes, reader->size);
    if (anima_read_allocated(reader, copy && ANIMA_RESERVE(&link->early, 1))) {
        link->early.items[link->early.count++] = copy;
        return;
    }
    anima_notice_release(copy);
    restart(link);
}

void anima_links_close(anima_exchange *exchange, anima_node_id owner)
{
    for (uint32_t i = exchange->links.count; i-- > 0;) {
        if (exchange->links.items[i]->owner != owner)
            continue;
        apply_early(exchange->links.items[i], INT64_MAX); /* for its last events */
        remove_link(exchange, i);
    }
}

/* Ticks ---------------------------------------------------------------------------------------- */

void anima_links_stop_waiting(anima_exchange *exchange)
{
    for (uint32_t i = 0; i < exchange->links.count; i++) {
        anima_link *link = exchange->links.items[i];
        link->misses += (exchange->awaited & link->bit) != 0;
    }
    exchange->expected = exchange->awaited = 0;
    exchange->waiting = false;
}

void anima_links_step(anima_exchange *exchange)
{
    anima_tick now = anima_exchange_now(exchange);
    anima_links_stop_waiting(exchange);
    exchange->waiting = true;
    for (uint32_t i = 0; i < exchange->links.count; i++) {
        anima_link *link = exchange->links.items[i];
        if (link->due <= now) {
            exchange->expected |= link->bit;
            exchange->awaited |= link->misses < MISSES_ALLOWED ? link->bit : 0;
        }
        apply_early(link, now);
        if (now - link->heard_at > anima_exchange_ticks(exchange, SILENCE_SECONDS) + 2) {
            restart(link);
            link->silent = true;
        }
    }
}
