#ifndef ANIMA_DAEMON_PLATFORM_TIME_ZONE_H
#define ANIMA_DAEMON_PLATFORM_TIME_ZONE_H

/* Has the C library read the time zone once. Call it before any other thread starts. */
void anima_read_time_zone(void);

#endif
