/* The registry of models' names as a JSON file in the state folder. It is apart from the records,
 * since in a cluster those are shared, and each node has its own disk. */
#ifndef ANIMA_DAEMON_MODELS_REGISTRY_FILE_H
#define ANIMA_DAEMON_MODELS_REGISTRY_FILE_H

#include "daemon/models/registry.h"

struct cJSON;

/* Copies the entry to the end of the list. False when memory runs out. */
bool anima_given_names_add(anima_given_names *given, const anima_given_name *entry);

/* Adds the names of a parsed file to an empty registry. */
anima_status anima_registry_read(anima_registry *registry, const struct cJSON *document,
                                 anima_error *err);

/* Reads the file `name` in the folder, if it is there, and sets *existed. A damaged or newer file
 * is refused, and left as it is. With `saves`, each search writes its changes to the file. */
anima_status anima_registry_open(anima_registry *registry, const char *folder, const char *name,
                                 bool saves, bool *existed, anima_error *err);

/* Writes the file, unless there is none or it would stay the same. */
anima_status anima_registry_save(anima_registry *registry, anima_error *err);

#endif
