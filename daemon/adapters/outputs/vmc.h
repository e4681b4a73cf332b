/* Writes an avatar's snapshot as VMC datagrams. */
#ifndef ANIMA_DAEMON_ADAPTERS_OUTPUTS_VMC_H
#define ANIMA_DAEMON_ADAPTERS_OUTPUTS_VMC_H

#include "daemon/adapters/tracking/body.h"
#include "daemon/streams/base/snapshot.h"

/* What fits in an Ethernet frame of 1,500 bytes beside the headers of IPv6 and UDP. */
enum { ANIMA_VMC_DATAGRAM_BYTES = 1452 };

typedef struct {
    bool vrm1_names, bundles, bones;
    bool normalised; /* bones leave out the model's rest rotations; otherwise they are raw */
    void (*send)(void *context, const void *bytes, size_t size);
    void *context;
} anima_vmc_sender;

/* Sends the status, the time in seconds, every bone and every weight, and last of all Apply.
 * Raw bones need a snapshot with local joints. */
void anima_vmc_send_frame(const anima_vmc_sender *sender, const anima_snapshot *snapshot,
                          double time);

#endif
