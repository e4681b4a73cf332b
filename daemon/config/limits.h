/* The limits that the engine enforces. A row makes the setting `limits.<key>`, the config's member
 * `max_<key>`, and the line of engine.c that copies that member to `target`. The listeners' limits
 * are in settings.c. */
#ifndef ANIMA_DAEMON_CONFIG_LIMITS_H
#define ANIMA_DAEMON_CONFIG_LIMITS_H

enum { ANIMA_MAX_CONNECTIONS = 30000, ANIMA_NODE_NAME_BYTES = 64 };

/* X(key, target, default, least, most, meaning) */
/* clang-format off */
#define ANIMA_ENGINE_LIMITS(X)                                                                     \
    X(nesting, service.nesting, 64, 8, 512, "Depth of arrays and objects in a message.")           \
    X(batch, service.batch, 10000, 1, 1e6, "Requests in a batch.")                                 \
    X(reply_bytes, service.reply_bytes, 67108864, 1024, 1 << 30,                                   \
      "The reply to a batch, past which its other requests are refused.")                          \
    X(name_bytes, service.name_bytes, 256, 64, 4096, "A new name, a key or an id.")                \
    X(request_rate, service.request_rate, 1000000, 1, 1e9,                                         \
      "Requests a second of one token, or of one connection that gives none.")                     \
    X(waiting, service.waiting, 20000, 1, 1e7, "Requests that wait for their answers.")            \
    X(waiting_bytes, service.waiting_bytes, 268435456, 1024, 1 << 30,                              \
      "Messages that wait to be parsed, baked or decoded, or for their turn.")                     \
    X(tick_work, service.tick_work, 70000, 100, 1e9,                                               \
      "The work of a batch's changes, or of all that is due at one tick.")                         \
    X(scheduled, service.scheduled, 100000, 1, 1e7, "Scheduled commands.")                         \
    X(scheduled_bytes, service.scheduled_bytes, 67108864, 1024, 1 << 30,                           \
      "The params of all scheduled commands.")                                                     \
    X(keys, service.keys, 100000, 1, 1e7, "Remembered keys, past which the oldest is forgotten.")  \
    X(key_bytes, service.key_bytes, 33554432, 1024, 1 << 30, "Their replies, likewise.")           \
    X(tokens, service.tokens, 10000, 1, 1e6, "Tokens.")                                            \
    X(token_share, service.token_share, 50, 1, 100,                                                \
      "The [share](#shares) of each shared limit that one token may use, in percent.")             \
    X(avatars, world.avatars, 250000, 1, 1e7, "Avatars.")                                          \
    X(plays, world.plays_per_layer, 128, 1, 4096, "Motions playing in one layer.")                 \
    X(avatar_plays, world.avatar_plays, 512, 1, 65536, "Motions playing in one avatar.") \
    X(definitions, world.definitions, 256, 1, 65536, "Defined clips and blends of one avatar.")    \
    X(avatar_defined_bytes, service.avatar_defined_bytes, 134217728, 1024, 4e9,                    \
      "The memory that those take, with their text.")                                              \
    X(defined_bytes, service.defined_bytes, 1073741824, 1024, 4e9, "The same for all avatars.")    \
    X(drives, world.drives, 64, 1, 4096, "Sources that drive one avatar.")                         \
    X(copies, world.copies, 256, 1, 65536, "Saved copies of one avatar's values.")                 \
    X(expressions, world.toggles, 256, 1, 4096, "Added expressions of one avatar.")                \
    X(channels, world.channels, 256, 1, 4096, "Channels of one avatar.")                           \
    X(props, world.props, 64, 1, 4096, "Props of one avatar.")                                     \
    X(seek_edges, world.seek_edges, 10000, 1, 1e6, "Channel edges that one seek may cross.")       \
    X(avatar_events, world.avatar_events, 1000, 16, 1e6, \
      "Markers, loops and channel edges of one avatar in one tick.") \
    X(events, world.events, 8192, 16, 1e8, "Those of all busy avatars together.") \
    X(extra_curves, world.extra_curves, 131072, 1, 1e9, \
      "Curves that play in all avatars together, beyond the first 8192 of each.") \
    X(streams, streams.streams, 10000, 1, 1e6, "Open streams.")                                    \
    X(stream_avatars, streams.avatars, 10000, 1, 1e6, "Avatars in one stream.")                    \
    X(streamed_avatars, streams.watches, 250000, 1, 1e8, "Avatars in all streams together.")       \
    X(stream_patterns, streams.patterns, 64, 1, 4096, "Patterns that one stream chooses by.")      \
    X(stream_pulls, streams.pulls, 64, 1, 4096,                                                    \
      "Pulls waiting on one stream, past which the oldest is refused.")                            \
    X(stream_event_bytes, streams.event_bytes, 16777216, 1024, 1 << 30,                            \
      "Events that one stream has not acknowledged, past which it starts afresh.")
/* clang-format on */

#endif
