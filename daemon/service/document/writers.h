/* Small JSON writers that results and documents share. */
#ifndef ANIMA_DAEMON_SERVICE_DOCUMENT_WRITERS_H
#define ANIMA_DAEMON_SERVICE_DOCUMENT_WRITERS_H

#include "core/anima.h"
#include "protocol/json_out.h"

/* An array that is written only if something goes in it. */
typedef struct {
    anima_out *out;
    const char *key;
    bool open;
} anima_lazy_array;

/* Opens the array unless it is open, and returns where to write the next element. */
anima_out *anima_lazy_open(anima_lazy_array *array);
void anima_lazy_close(const anima_lazy_array *array);

/* Writes the member `warnings` with this one element, or nothing if `warning` is NULL. */
void anima_write_warning(anima_out *out, const char *warning);

/* Writes an array of the ids of the parameters and parts in these slots. */
void anima_write_ids(anima_out *out, const char *key, const anima_model *model, anima_slots slots);

/* Sorts the names, writes an array that holds each once, and returns the length of that array. */
size_t anima_write_sorted(anima_out *out, const char *key, const char **names, size_t count);

#endif
