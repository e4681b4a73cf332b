/* The wire format of an anima_avatar_bundle, in which a running avatar moves to another node. */
#ifndef ANIMA_DAEMON_CLUSTER_MIGRATION_FORMAT_H
#define ANIMA_DAEMON_CLUSTER_MIGRATION_FORMAT_H

#include "daemon/service/migration.h"

/* Appends everything that the service holds under the name, and changes nothing. `stored` is as
 * for anima_service_bundle. */
anima_status anima_migration_write(anima_service *service, const char *name, const char *stored,
                                   anima_out *out, anima_error *err);

/* Returns the tick that was coming when the bytes were written, or -1 if they are not in this
 * format. */
anima_tick anima_migration_tick(const char *bytes, size_t size);

/* Reads the bytes, and passes the bundle to anima_service_unbundle. */
anima_status anima_migration_read(anima_service *service, const char *name, const char *bytes,
                                  size_t size, anima_records stored, bool *whole, anima_error *err);

#endif
