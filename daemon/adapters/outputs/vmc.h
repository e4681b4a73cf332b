/* An avatar's newest frame as VMC datagrams. */
#ifndef ANIMA_DAEMON_ADAPTERS_OUTPUTS_VMC_H
#define ANIMA_DAEMON_ADAPTERS_OUTPUTS_VMC_H

#include "daemon/adapters/tracking/body.h"

/* What fits in an Ethernet frame of 1,500 bytes beside the headers of IPv6 and UDP. */
enum { ANIMA_VMC_DATAGRAM_BYTES = 1452 };

typedef struct {
    bool vrm1_names, bundles, bones;
    bool normalised; /* the bones; or else they are raw */
    void (*send)(void *context, const void *bytes, size_t size);
    void *context;
} anima_vmc_sender;

/* Sends the status, the time in seconds, every bone and every weight, and last of all Apply.
 * The skeleton is that of the avatar's model. */
void anima_vmc_send_frame(const anima_vmc_sender *sender, const anima_avatar *avatar,
                          const anima_skeleton *skeleton, double time);

#endif
