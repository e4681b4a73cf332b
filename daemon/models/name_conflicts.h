/* Works out which of several files with one stem had it first, where no registry tells: with the
 * state off, for state from before there was a registry, or for an export from another machine. */
#ifndef ANIMA_DAEMON_MODELS_NAME_CONFLICTS_H
#define ANIMA_DAEMON_MODELS_NAME_CONFLICTS_H

#include "core/import/catalog.h"

/* Files made within this time of each other may have been copied or unpacked together, in an order
 * that says nothing. */
enum { ANIMA_SAME_ARRIVAL_SECONDS = 60 };

/* Of each set of unnamed models that share a stem which is not in `given`, names one by that stem:
 * the one that came clearly first; else, of those that came first, the only one in a folder of that
 * name; else, if the stem is `in_use`, the oldest. `created` has each model's time in seconds.
 * False when memory runs out. */
bool anima_resolve_name_conflicts(anima_catalog *catalog, const double *created,
                                  const anima_names *given, const anima_names *in_use);

#endif
