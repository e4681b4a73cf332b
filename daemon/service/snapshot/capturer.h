/* The capturer takes snapshots of the world's avatars. It is the only way from the world to the
 * streams, the publish socket, VMC outputs and the relay.
 *
 * An avatar's snapshot for a tick is taken when the first reader asks for it, and later readers
 * share it. So an avatar costs nothing while nobody watches it, or on a tick when no reader is due.
 * Call everything on the world's thread. */
#ifndef ANIMA_DAEMON_SERVICE_SNAPSHOT_CAPTURER_H
#define ANIMA_DAEMON_SERVICE_SNAPSHOT_CAPTURER_H

#include "daemon/service/directory/directory.h"
#include "daemon/streams/streams.h"

typedef struct anima_capturer anima_capturer;

/* The directory gives the world and its avatars' revisions, and must outlive the capturer. Returns
 * NULL when memory runs out. */
anima_capturer *anima_capturer_new(const anima_directory *directory);
void anima_capturer_free(anima_capturer *capturer); /* close its sources first; NULL is allowed */

/* Call after each step of the world, before the streams' step. */
void anima_capturer_step(anima_capturer *capturer);

anima_tick anima_capturer_tick(const anima_capturer *capturer); /* of the newest frame, or -1 */

/* These give the streams this world's clock and its avatars. */
anima_frame_clock anima_capturer_clock(anima_capturer *capturer);
anima_provider anima_capturer_provider(anima_capturer *capturer);

/* Opens the source for a name, which has no pose while the world has no such avatar. With
 * `local_joints`, each row is followed by every joint's anima_transform relative to its parent.
 * Returns NULL when memory runs out. */
anima_source *anima_capturer_open(anima_capturer *capturer, const char *name, bool local_joints);

/* The id of the avatar behind one of these sources, or 0 while there is none. An avatar gets a new
 * id each time that it enters the world. */
uint64_t anima_captured_avatar_id(anima_source *source);

typedef struct {
    uint32_t avatars;   /* in the world */
    uint64_t changes;   /* rises whenever an avatar comes, goes or is reloaded */
    uint64_t snapshots; /* taken so far */
} anima_capturer_counts;

anima_capturer_counts anima_capturer_count(const anima_capturer *capturer);

/* What the streams need to know about one of the world's events. It borrows the avatar's name. */
anima_event_head anima_event_head_of(const anima_event *event);

#endif
