/* What must hold of any tracker's packet, good or bad. */
#ifndef ANIMA_TESTS_SUPPORT_DECODER_PROMISES_H
#define ANIMA_TESTS_SUPPORT_DECODER_PROMISES_H

#include "daemon/adapters/inputs/decoders.h"

/* Aborts unless the packet is refused, or gives only numbers that are safe to drive with. */
void decoder_check(anima_packet_decoder *decode, const uint8_t *data, size_t size);

#endif
