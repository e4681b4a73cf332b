/* Keeps streams within the limits that all have in common, and within their tokens' shares of
 * those. Abandoned streams give way first, the longest abandoned before the rest. */
#include "daemon/streams/internal.h"

void anima_stream_set_abandoned(anima_stream *stream, bool abandoned)
{
    if (abandoned && !stream->abandoned)
        TAILQ_INSERT_TAIL(&stream->streams->abandoned, stream, among_abandoned);
    else if (!abandoned && stream->abandoned)
        TAILQ_REMOVE(&stream->streams->abandoned, stream, among_abandoned);
    stream->abandoned = abandoned;
}

/* A name that no avatar has yet takes memory too. */
void anima_stream_charge_avatars(anima_stream *stream)
{
    size_t named = stream->selection.choice_count;
    size_t held = named > stream->watch_count ? named : stream->watch_count;
    if (!stream->delivery)
        return;
    stream->streams->avatars_held += held - stream->avatars_held;
    stream->avatars_held = held;
    anima_charge_set(&stream->for_avatars, stream->owner.account, ANIMA_SHARED_STREAMED_AVATARS,
                     held);
}

/* How much of one resource must be freed. */
typedef struct {
    anima_resource resource;
    const anima_account *account;
    const anima_stream *spared;
    uint64_t in_all, of_account;
} shortage;

static uint64_t excess(uint64_t amount, uint64_t limit)
{
    return amount > limit ? amount - limit : 0;
}

/* Whether the abandoned streams hold enough. If they are to `close`, it closes those that it takes,
 * which while the account is short are only the account's own. */
static bool give_way(anima_streams *streams, shortage left, bool close)
{
    anima_stream *stream = TAILQ_FIRST(&streams->abandoned);
    for (anima_stream *next; stream && left.in_all + left.of_account > 0; stream = next) {
        next = TAILQ_NEXT(stream, among_abandoned);
        bool is_own = stream->owner.account == left.account;
        uint64_t held = left.resource == ANIMA_SHARED_STREAMS ? 1 : stream->avatars_held;
        if (stream == left.spared || held == 0 || (!is_own && left.in_all <= left.of_account))
            continue;
        left.in_all = excess(left.in_all, held);
        left.of_account = excess(left.of_account, is_own ? held : 0);
        if (close)
            anima_stream_remove(stream, false);
    }
    return left.in_all + left.of_account == 0;
}

/* Whether there is room for `more`, perhaps after closing streams. */
static bool make_room(anima_streams *streams, shortage needed, uint64_t more, uint64_t used,
                      uint64_t limit)
{
    needed.in_all = excess(used + more, limit);
    if (needed.account)
        needed.of_account = excess(anima_account_used(needed.account, needed.resource) + more,
                                   anima_account_allowance(needed.account, limit));
    return more == 0 || (give_way(streams, needed, false) && give_way(streams, needed, true));
}

anima_status anima_streams_make_room(anima_streams *streams, anima_account *account,
                                     anima_error *err)
{
    uint32_t limit = streams->config.limits.streams;
    if (make_room(streams, (shortage){ANIMA_SHARED_STREAMS, account}, 1, streams->all.count, limit))
        return ANIMA_OK;
    ANIMA_TRY(anima_account_check(account, ANIMA_SHARED_STREAMS, 1, limit, err));
    return anima_fail(err, ANIMA_LIMIT, "at most %u streams may be open", limit);
}

anima_status anima_stream_make_room(anima_stream *stream, size_t avatars, anima_error *err)
{
    anima_streams *streams = stream->streams;
    const anima_stream_limits *limits = &streams->config.limits;
    const shortage needed = {ANIMA_SHARED_STREAMED_AVATARS, stream->owner.account, stream};
    uint64_t more = excess(avatars, stream->avatars_held);
    if (!stream->delivery)
        return ANIMA_OK;
    if (avatars > limits->avatars)
        return anima_fail(err, ANIMA_LIMIT, "a stream carries at most %u avatars; choose fewer",
                          limits->avatars);
    if (make_room(streams, needed, more, streams->avatars_held, limits->watches))
        return ANIMA_OK;
    ANIMA_TRY(anima_account_check(needed.account, needed.resource, more, limits->watches, err));
    return anima_fail(err, ANIMA_LIMIT, "all streams together carry at most %u avatars",
                      limits->watches);
}
