/* One decoder for each tracker's protocol. A decoder is a pure function of one datagram: it fills a
 * cleared sample, and returns false if the packet is of no use. */
#ifndef ANIMA_DAEMON_ADAPTERS_INPUTS_DECODERS_H
#define ANIMA_DAEMON_ADAPTERS_INPUTS_DECODERS_H

#include "daemon/adapters/tracking/mocap_frame.h"
#include "protocol/json_out.h"

typedef bool anima_packet_decoder(const uint8_t *bytes, size_t size, anima_sample *sample);

anima_packet_decoder anima_decode_vmc, anima_decode_openseeface, anima_decode_ifacialmocap,
    anima_decode_livelink, anima_decode_vts_phone;

/* The longest frame of text that a phone may send. */
enum { ANIMA_MAX_PHONE_BYTES = 16384 };

/* Each writes the packet that asks a phone to stream to `port`. iFacialMocap ignores the port. */
void anima_greet_ifacialmocap(unsigned port, anima_out *out);
void anima_greet_vts_phone(unsigned port, anima_out *out);

#endif
