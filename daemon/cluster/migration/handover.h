/* The message that carries a running avatar from its owner to the target node of a move.
 *
 * The sender has already written the avatar's record in the target's name (see
 * ownership/ownership.h), so the target owns the avatar whether or not this message arrives. The
 * message holds the revision of that write, a copy of the record without its segments, and the
 * migration snapshot: all that the service holds for the avatar, live state too. It is sent once
 * and never acknowledged. If it is lost, or the record has changed since, the target restores the
 * avatar from NATS instead. */
#ifndef ANIMA_DAEMON_CLUSTER_MIGRATION_HANDOVER_H
#define ANIMA_DAEMON_CLUSTER_MIGRATION_HANDOVER_H

#include "daemon/cluster/storage/record_format.h"

typedef struct {
    const char *name;
    uint64_t revision; /* of the write that gave the record to the target */
    uint64_t born;     /* as in the record's note */
    /* Nanoseconds that a name without an avatar has been reserved, so that moves do not keep it
     * reserved for ever. */
    uint64_t waited;
    const char *stored; /* for writing, as in anima_service_bundle */

    /* Set by anima_handover_parse. These point into the message. */
    const char *record, *snapshot;
    size_t record_size, snapshot_size;
} anima_handover;

/* Appends the whole message. False if it could not be made. */
bool anima_handover_write(const anima_handover *handover, const anima_avatar_record *record,
                          anima_service *service, anima_out *message);

/* False if the message is malformed. */
bool anima_handover_parse(const char *bytes, size_t size, anima_handover *handover);

/* Fills the empty `record`, except for the entries of its segments. */
anima_status anima_handover_read_record(const anima_handover *handover, anima_avatar_record *record,
                                        anima_error *err);

#endif
