/* While TZ is unset, glibc loads the zone again at each mktime, under a lock that ThreadSanitizer
 * cannot see. libwebsockets calls mktime on each I/O thread, to check the certificate's dates. */
#include "daemon/platform/time_zone.h"

#include <stdlib.h>
#include <time.h>

void anima_read_time_zone(void)
{
#ifdef __GLIBC__
    setenv("TZ", ":/etc/localtime", 0);
#endif
    tzset();
}
