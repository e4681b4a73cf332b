/* The method table: the built-in rows and the host's, by name. */
#ifndef ANIMA_DAEMON_SERVICE_TABLE_TABLE_H
#define ANIMA_DAEMON_SERVICE_TABLE_TABLE_H

#include "daemon/service/table/method.h"

/* A group of related rows, with the context that their handlers receive. */
typedef struct {
    const anima_method *methods; /* ends with a zeroed row */
    void *context;
} anima_family;

/* A zeroed table is empty. Only table.c and openrpc.c use the first two members. */
typedef struct anima_table {
    ANIMA_LIST(anima_family) families;
    anima_names methods;
    size_t *suggestion_budget; /* the owner may set this: see anima_suggestion */
} anima_table;

/* If one of the names is taken, no row is added. */
anima_status anima_table_add(anima_table *table, anima_family family, anima_error *err);
void anima_table_free(anima_table *table);

/* For an unknown method, the error suggests the nearest known name. */
anima_status anima_table_find(const anima_table *table, const char *name,
                              const anima_method **method, anima_error *err);

/* Returns the context that a row was added with. */
void *anima_table_context(const anima_table *table, const anima_method *method);

/* Writes the members of an OpenRPC document that describes the table. */
void anima_write_openrpc(const anima_table *table, anima_out *out);

#endif
