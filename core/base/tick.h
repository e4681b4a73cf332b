/* The unit in which a world counts time. */
#ifndef ANIMA_CORE_BASE_TICK_H
#define ANIMA_CORE_BASE_TICK_H

#include <stdint.h>

/* A tick's number. Tick N is at N / rate seconds. */
typedef int64_t anima_tick;

#endif
