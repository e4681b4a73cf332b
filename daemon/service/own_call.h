/* A live command that the host gives itself, built as a tree so that it need not be written as text
 * and read again. It is checked, counted and recorded as any other is. Nobody hears its outcome, so
 * it does not suit a lasting method, nor one that answers later. */
#ifndef ANIMA_DAEMON_SERVICE_OWN_CALL_H
#define ANIMA_DAEMON_SERVICE_OWN_CALL_H

#include "daemon/service/service.h"
#include "protocol/json_in.h"

typedef struct {
    anima_service *service;
    anima_arena arena;
    cJSON params;
    cJSON lost; /* stands in for every member once memory has run out */
    bool failed;
} anima_own_call;

/* The end of one of a call's objects. Keys and texts are borrowed until the call ends. */
typedef struct {
    anima_own_call *call;
    cJSON **end;
} anima_members;

/* Gives the params. Follow it with one of the two below. */
anima_members anima_own_call_begin(anima_own_call *call, anima_service *service);
void anima_own_call_run(anima_own_call *call, const char *method);
void anima_own_call_drop(anima_own_call *call);

anima_members anima_members_object(anima_members *members, const char *key);
void anima_members_text(anima_members *members, const char *key, const char *text);
void anima_members_float(anima_members *members, const char *key, float value);
void anima_members_floats(anima_members *members, const char *key, const float *values,
                          size_t count);

#endif
