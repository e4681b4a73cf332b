/* Prevents faults in NNG that one client can cause. NNG reports none of them and
 * cannot recover from them. docs/workarounds.md has the details. */
#ifndef ANIMA_DAEMON_PLATFORM_NNG_WORKAROUNDS_H
#define ANIMA_DAEMON_PLATFORM_NNG_WORKAROUNDS_H

/* From now on, the workarounds in nng_workarounds.c take effect in the whole process. */
void anima_nng_enable_workarounds(void);

#endif
