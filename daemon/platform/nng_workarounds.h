/* Prevents two faults of older NNG releases that one client can cause. NNG reports neither and
 * cannot recover from them. docs/workarounds.md has the details. */
#ifndef ANIMA_DAEMON_PLATFORM_NNG_WORKAROUNDS_H
#define ANIMA_DAEMON_PLATFORM_NNG_WORKAROUNDS_H

/* From now on, the replacements in nng_workarounds.c take effect in the whole process. */
void anima_nng_enable_workarounds(void);

#endif
