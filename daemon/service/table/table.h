/* The method table: the built-in rows and the host's, by name. A zeroed table is empty. */
#ifndef ANIMA_DAEMON_SERVICE_TABLE_TABLE_H
#define ANIMA_DAEMON_SERVICE_TABLE_TABLE_H

#include "daemon/service/table/method.h"

typedef struct {
    const anima_method *methods; /* ends with a zeroed row */
    void *context;
} anima_family;

typedef struct {
    ANIMA_LIST(anima_family) families;
    anima_names methods;
} anima_table;

/* Each built-in family's rows, in the order of the reference page; ends with NULL. */
extern const anima_method *const anima_built_in_methods[];

anima_status anima_table_add(anima_table *table, anima_family family, anima_error *err);
void anima_table_free(anima_table *table);

/* Fails with the nearest known name. */
anima_status anima_table_find(const anima_table *table, const char *name,
                              const anima_method **method, anima_error *err);

/* The context that came with a row of this table. */
void *anima_table_context(const anima_table *table, const anima_method *method);

/* The members of an OpenRPC document. */
void anima_write_openrpc(const anima_table *table, anima_out *out);

#endif
