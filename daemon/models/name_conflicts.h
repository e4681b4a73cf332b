/* Decides which of several model files with one stem (a file's name without its endings) gets that
 * stem as its name. It is needed where the registry has no entry: with the state off, for state
 * that is older than the registry, or for an export from another machine. */
#ifndef ANIMA_DAEMON_MODELS_NAME_CONFLICTS_H
#define ANIMA_DAEMON_MODELS_NAME_CONFLICTS_H

#include "core/import/catalog.h"

/* Files made within this time of each other may have been copied or unpacked together, in an order
 * that says nothing. */
enum { ANIMA_SAME_ARRIVAL_SECONDS = 60 };

/* For each set of unnamed models that share a stem which is not in `given`, names one by that stem.
 * It chooses the file that was clearly created first; or else, of the first files, the only one in
 * a folder of that name; or else, if the stem is `in_use`, the oldest. `created` has each model's
 * creation time in seconds. Returns false when memory runs out. */
bool anima_resolve_name_conflicts(anima_catalog *catalog, const double *created,
                                  const anima_names *given, const anima_names *in_use);

#endif
