/* A relay's end of each session: it subscribes to an owner's avatars, and reads what comes back. */
#include "daemon/cluster/relay/internal.h"

#include <string.h>

#define ACKNOWLEDGE_SECONDS 0.1

/* A session restarts after this long with no message, plus two ticks for clocks that differ. */
#define SILENCE_SECONDS (3 * ANIMA_HEARTBEAT_SECONDS)

enum {
    MISSES_ALLOWED = 3, /* after so many late messages in a row, streams do not wait for the next */
    ACKNOWLEDGE_BYTES = 1 << 20,
};

typedef struct {
    uint64_t handle;
    anima_remote_avatar *remote; /* NULL once unsubscribed */
} subscription_entry;

struct anima_upstream {
    anima_replicator *replicator;
    anima_node_id owner;
    uint64_t bit;
    ANIMA_LIST(subscription_entry) entries; /* in order of handle */
    uint32_t remote_count;
    uint64_t last_handle;
    anima_tick due; /* the earliest `due` of its remote avatars */
    unsigned misses;
    bool silent;

    uint64_t session;
    anima_encoded_list requests; /* subscribe requests that are not yet sent */
    uint64_t sent, received, applied;
    uint64_t applied_bytes, acknowledged_bytes;
    anima_tick sent_at, heard_at;
    ANIMA_LIST(anima_blob *) early; /* messages from a tick that this node has yet to reach */
};

uint64_t anima_upstream_bit(const anima_upstream *upstream)
{
    return upstream->bit;
}

bool anima_upstream_is_silent(const anima_upstream *upstream)
{
    return upstream->silent;
}

static anima_upstream *find_upstream(const anima_replicator *replicator, anima_node_id owner)
{
    for (uint32_t i = 0; i < replicator->upstreams.count; i++)
        if (replicator->upstreams.items[i]->owner == owner)
            return replicator->upstreams.items[i];
    return NULL;
}

static void stop_expecting(const anima_upstream *upstream)
{
    upstream->replicator->expected &= ~upstream->bit;
    upstream->replicator->awaited &= ~upstream->bit;
}

static void detach(anima_remote_avatar *remote)
{
    remote->upstream->remote_count--;
    remote->upstream = NULL;
    remote->followed = false;
    anima_remote_mark_dirty(remote);
}

/* Detaches the remote avatars, whose next update subscribes again if it can. */
static void start_session(anima_upstream *upstream)
{
    for (uint32_t i = 0; i < upstream->entries.count; i++)
        if (upstream->entries.items[i].remote)
            detach(upstream->entries.items[i].remote);
    for (uint32_t i = 0; i < upstream->early.count; i++)
        anima_blob_release(upstream->early.items[i]);
    upstream->entries.count = upstream->early.count = 0;
    anima_encoded_list_clear(&upstream->requests);
    upstream->session = ++upstream->replicator->sessions;
    upstream->last_handle = upstream->sent = upstream->received = upstream->applied = 0;
    upstream->applied_bytes = upstream->acknowledged_bytes = 0;
    upstream->heard_at = anima_replicator_now(upstream->replicator);
    stop_expecting(upstream);
}

static void restart(anima_upstream *upstream)
{
    upstream->replicator->counts.restarts++;
    start_session(upstream);
}

/* Returns a bit that no other upstream has. Beyond 64 upstreams, bits are shared. */
static uint64_t choose_bit(const anima_replicator *replicator)
{
    uint64_t taken = 0;
    for (uint32_t i = 0; i < replicator->upstreams.count; i++)
        taken |= replicator->upstreams.items[i]->bit;
    return ~taken ? ~taken & (taken + 1) : UINT64_C(1) << replicator->sessions % 64;
}

static anima_upstream *find_or_add_upstream(anima_replicator *replicator, anima_node_id owner)
{
    anima_upstream *upstream = find_upstream(replicator, owner);
    if (upstream || !ANIMA_RESERVE(&replicator->upstreams, 1) ||
        !(upstream = malloc(sizeof *upstream)))
        return upstream;
    *upstream =
        (anima_upstream){.replicator = replicator, .owner = owner, .bit = choose_bit(replicator)};
    start_session(upstream);
    return replicator->upstreams.items[replicator->upstreams.count++] = upstream;
}

static void remove_upstream(anima_replicator *replicator, uint32_t index)
{
    anima_upstream *upstream = replicator->upstreams.items[index];
    start_session(upstream);
    ANIMA_REMOVE(&replicator->upstreams, index);
    anima_out_free(&upstream->requests.bytes);
    free(upstream->entries.items);
    free(upstream->early.items);
    free(upstream);
}

void anima_upstreams_free(anima_replicator *replicator)
{
    while (replicator->upstreams.count > 0)
        remove_upstream(replicator, 0);
    free(replicator->upstreams.items);
}

static int compare_handle(const void *handle, const void *item)
{
    uint64_t sought = *(const uint64_t *)handle, other = ((const subscription_entry *)item)->handle;
    return (sought > other) - (sought < other);
}

static subscription_entry *find_entry(const anima_upstream *upstream, uint64_t handle)
{
    if (upstream->entries.count == 0)
        return NULL;
    return bsearch(&handle, upstream->entries.items, upstream->entries.count,
                   sizeof(subscription_entry), compare_handle);
}

static anima_remote_avatar *find_remote(const anima_upstream *upstream, uint64_t handle)
{
    const subscription_entry *found = find_entry(upstream, handle);
    return found ? found->remote : NULL;
}

/* Subscriptions -------------------------------------------------------------------------------- */

static bool attach(anima_remote_avatar *remote)
{
    anima_upstream *upstream = find_or_add_upstream(remote->replicator, remote->term.owner);
    if (!upstream || !ANIMA_RESERVE(&upstream->entries, 1))
        return false;
    remote->upstream = upstream;
    remote->handle = ++upstream->last_handle;
    remote->first_request = upstream->sent + 1;
    remote->presence = ANIMA_PRESENT;
    remote->revision = 0;
    upstream->entries.items[upstream->entries.count++] =
        (subscription_entry){remote->handle, remote};
    upstream->remote_count++;
    return true;
}

bool anima_upstream_subscribe(anima_remote_avatar *remote, const anima_rates *rates)
{
    if (!remote->upstream && !attach(remote))
        return false;
    anima_upstream *upstream = remote->upstream;
    remote->rates = *rates;
    remote->last_request = upstream->sent + 1;
    remote->due = upstream->due = 0;

    anima_out *out = anima_encoded_list_add(&upstream->requests);
    anima_put_text(out, remote->name);
    anima_put_uint(out, remote->handle);
    anima_put_uint(out, remote->term.since);
    anima_put_uint(out, remote->start.kind);
    anima_put_uint(out, remote->start.value);
    anima_put_uint(out, rates->count);
    for (uint32_t i = 0; i < rates->count; i++)
        anima_put_double(out, rates->items[i]);
    return true;
}

void anima_upstream_unsubscribe(anima_remote_avatar *remote)
{
    anima_upstream *upstream = remote->upstream;
    if (!upstream)
        return;
    anima_out *out = anima_encoded_list_add(&upstream->requests);
    anima_put_text(out, remote->name);
    anima_put_uint(out, 0);
    find_entry(upstream, remote->handle)->remote = NULL;
    detach(remote);
}

static bool owes_message(const anima_upstream *upstream)
{
    uint64_t unacknowledged = upstream->applied_bytes - upstream->acknowledged_bytes;
    anima_tick waited = anima_replicator_now(upstream->replicator) - upstream->sent_at;
    return upstream->requests.count > 0 || unacknowledged >= ACKNOWLEDGE_BYTES ||
           (unacknowledged > 0 &&
            waited >= anima_replicator_ticks(upstream->replicator, ACKNOWLEDGE_SECONDS));
}

static void send_message(anima_upstream *upstream)
{
    anima_out *out =
        anima_relay_message_begin(upstream->replicator, upstream->session, ++upstream->sent);
    anima_put_uint(out, upstream->applied);
    anima_put_uint(out, upstream->applied_bytes);
    anima_put_list(out, &upstream->requests);
    anima_relay_message_send(upstream->replicator, upstream->owner, ANIMA_TO_OWNER);
    anima_encoded_list_clear(&upstream->requests);
    upstream->acknowledged_bytes = upstream->applied_bytes;
    upstream->sent_at = anima_replicator_now(upstream->replicator);
}

void anima_upstreams_flush(anima_replicator *replicator)
{
    for (uint32_t i = replicator->upstreams.count; i-- > 0;) {
        anima_upstream *upstream = replicator->upstreams.items[i];
        if (owes_message(upstream))
            send_message(upstream);
        if (upstream->remote_count == 0)
            remove_upstream(replicator, i);
    }
}

/* What comes back ------------------------------------------------------------------------------ */

typedef struct {
    uint64_t answered;
    bool stepped;
    anima_tick tick;
    uint64_t serial;
} owner_message_head;

static owner_message_head read_head(anima_reader *reader)
{
    owner_message_head head;
    head.answered = anima_read_uint(reader);
    head.stepped = anima_read_uint(reader) != 0;
    head.tick = (anima_tick)anima_read_uint(reader);
    head.serial = anima_read_uint(reader);
    return head;
}

static void read_event(const anima_upstream *upstream, anima_reader *reader, anima_arena *arena)
{
    anima_remote_avatar *remote = find_remote(upstream, anima_read_uint(reader));
    uint64_t effect = anima_read_uint(reader);
    if (!anima_read_expect(reader, effect <= ANIMA_EFFECT_LOST, "an unknown kind of event"))
        return;
    if (effect == ANIMA_EFFECT_LOST) {
        if (remote)
            anima_remote_on_event(remote, ANIMA_EFFECT_LOST, NULL);
        return;
    }
    uint64_t serial = anima_read_uint(reader);
    anima_tick tick = (anima_tick)anima_read_uint(reader);
    const char *json = anima_read_text(reader, arena);
    size_t size = strlen(json);
    bool is_object = size > 2 && json[0] == '{' && json[size - 1] == '}';
    if (!anima_read_expect(reader, is_object, "an event is no object") || !remote)
        return;
    anima_blob *event = anima_blob_new(tick, json, size);
    remote->start = (anima_event_cursor){ANIMA_START_AFTER, serial};
    anima_remote_on_event(remote, (anima_event_effect)effect, event);
    anima_blob_release(event);
}

static void read_presence(anima_remote_avatar *remote, anima_reader *reader)
{
    uint64_t presence = anima_read_uint(reader);
    if (!anima_read_expect(reader, presence <= ANIMA_LEFT, "an unknown presence") || !remote)
        return;
    remote->presence = (anima_presence)presence;
    remote->presence_since = anima_replicator_now(remote->replicator);
    remote->followed = false;
    anima_remote_mark_dirty(remote);
}

/* A report may be for an avatar that was unsubscribed while the message was on its way. */
static void read_report(const anima_upstream *upstream, anima_reader *reader)
{
    uint64_t flags = anima_read_uint(reader);
    anima_remote_avatar *remote = find_remote(upstream, flags >> ANIMA_REPORT_FLAG_BITS);
    if (flags & ANIMA_REPORT_PRESENCE)
        read_presence(remote, reader);
    uint64_t revision = flags & ANIMA_REPORT_REVISION ? anima_read_uint(reader) : 0;
    if (remote && revision)
        remote->revision = revision;
    if (flags & ANIMA_REPORT_DESCRIPTION) {
        anima_reader span = anima_read_span(reader);
        if (remote && span.status == ANIMA_OK)
            anima_remote_read_description(remote, &span, remote->followed);
        reader->status = span.status;
    }
    if (flags & ANIMA_REPORT_POSE) {
        anima_reader span = anima_read_span(reader);
        if (remote) {
            anima_remote_read_pose(remote, &span);
            remote->reported = true;
        }
        reader->status = span.status;
    }
}

/* Works out, by the same rule as the owner, whether the owner sampled this avatar. If it did and
 * sent no pose, the last pose holds for this tick too. */
static void follow_schedule(anima_remote_avatar *remote, const owner_message_head *head)
{
    bool answered = remote->last_request <= head->answered;
    bool sampled = remote->reported || (answered && remote->due <= head->tick);
    remote->reported = false;
    if (!sampled)
        return;
    if (answered)
        remote->due = anima_rates_next(&remote->rates, head->tick, remote->replicator->tick_rate);
    if (remote->followed && remote->rates.count > 0)
        anima_remote_publish_pose(remote, head->tick);
}

static void finish_message(anima_upstream *upstream, const owner_message_head *head)
{
    bool has_poses = head->stepped && head->tick <= anima_replicator_now(upstream->replicator);
    uint32_t kept = 0;
    upstream->due = INT64_MAX;
    for (uint32_t i = 0; i < upstream->entries.count; i++) {
        anima_remote_avatar *remote = upstream->entries.items[i].remote;
        if (!remote)
            continue;
        upstream->entries.items[kept++] = upstream->entries.items[i];
        if (remote->first_request <= head->answered &&
            (remote->presence != ANIMA_LEFT || remote->start.kind == ANIMA_START_BY_TICK))
            remote->start = (anima_event_cursor){ANIMA_START_AFTER, head->serial};
        if (has_poses)
            follow_schedule(remote, head);
        if ((remote->followed || remote->due == 0) && remote->due < upstream->due)
            upstream->due = remote->due;
    }
    upstream->entries.count = kept;
}

static void note_promptness(anima_upstream *upstream, const owner_message_head *head)
{
    if (!head->stepped || head->tick < anima_replicator_now(upstream->replicator))
        return;
    if (upstream->replicator->waiting)
        upstream->misses = 0;
    stop_expecting(upstream);
}

/* The reader holds a whole message, and is just past its seq. */
static void apply(anima_upstream *upstream, anima_reader *reader)
{
    owner_message_head head = read_head(reader);
    anima_arena arena = {0};
    for (uint32_t left = anima_read_count(reader); left > 0 && reader->status == ANIMA_OK; left--)
        read_event(upstream, reader, &arena);
    anima_arena_free(&arena);
    for (uint32_t left = anima_read_count(reader); left > 0 && reader->status == ANIMA_OK; left--)
        read_report(upstream, reader);
    if (!anima_read_expect(reader, reader->at == reader->size, "bytes are left over")) {
        restart(upstream);
        return;
    }
    upstream->applied++;
    upstream->applied_bytes += reader->size;
    finish_message(upstream, &head);
    note_promptness(upstream, &head);
}

static void apply_early(anima_upstream *upstream, anima_tick until)
{
    while (upstream->early.count > 0 && upstream->early.items[0]->tick <= until) {
        anima_blob *message = upstream->early.items[0];
        ANIMA_REMOVE(&upstream->early, 0);
        anima_error err;
        anima_relay_message opened =
            anima_relay_message_open(upstream->owner, message->text, message->size, &err);
        apply(upstream, &opened.reader);
        anima_blob_release(message);
    }
}

void anima_upstreams_receive(anima_replicator *replicator, anima_relay_message *message)
{
    anima_upstream *upstream = find_upstream(replicator, message->from);
    if (!upstream || upstream->session != message->session)
        return;
    upstream->silent = false;
    upstream->heard_at = anima_replicator_now(replicator);
    if (message->seq != ++upstream->received) {
        restart(upstream);
        return;
    }
    anima_reader *reader = &message->reader, ahead = *reader;
    owner_message_head head = read_head(&ahead);
    if (upstream->early.count == 0 &&
        (!head.stepped || head.tick <= anima_replicator_now(replicator))) {
        apply(upstream, reader);
        return;
    }
    anima_blob *copy =
        anima_blob_new(head.stepped ? head.tick : 0, (const char *)reader->bytes, reader->size);
    if (anima_read_allocated(reader, copy && ANIMA_APPEND(&upstream->early, copy)))
        return;
    anima_blob_release(copy);
    restart(upstream);
}

void anima_upstreams_close(anima_replicator *replicator, anima_node_id owner)
{
    for (uint32_t i = replicator->upstreams.count; i-- > 0;) {
        if (replicator->upstreams.items[i]->owner != owner)
            continue;
        apply_early(replicator->upstreams.items[i], INT64_MAX); /* for its last events */
        remove_upstream(replicator, i);
    }
}

/* Ticks ---------------------------------------------------------------------------------------- */

void anima_upstreams_stop_waiting(anima_replicator *replicator)
{
    for (uint32_t i = 0; i < replicator->upstreams.count; i++) {
        anima_upstream *upstream = replicator->upstreams.items[i];
        upstream->misses += (replicator->awaited & upstream->bit) != 0;
    }
    replicator->expected = replicator->awaited = 0;
    replicator->waiting = false;
}

void anima_upstreams_step(anima_replicator *replicator)
{
    anima_tick now = anima_replicator_now(replicator);
    anima_upstreams_stop_waiting(replicator);
    replicator->waiting = true;
    for (uint32_t i = 0; i < replicator->upstreams.count; i++) {
        anima_upstream *upstream = replicator->upstreams.items[i];
        if (upstream->due <= now) {
            replicator->expected |= upstream->bit;
            replicator->awaited |= upstream->misses < MISSES_ALLOWED ? upstream->bit : 0;
        }
        apply_early(upstream, now);
        if (now - upstream->heard_at > anima_replicator_ticks(replicator, SILENCE_SECONDS) + 2) {
            restart(upstream);
            upstream->silent = true;
        }
    }
}
