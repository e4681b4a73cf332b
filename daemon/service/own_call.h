/* Lets the host send itself a command that is built as a JSON tree, which spares writing and
 * parsing text for a tracker's every sample. The command is checked, counted and journalled like
 * any other. Its outcome is discarded, so this suits neither a lasting method nor one that answers
 * later. */
#ifndef ANIMA_DAEMON_SERVICE_OWN_CALL_H
#define ANIMA_DAEMON_SERVICE_OWN_CALL_H

#include "daemon/service/service.h"
#include "protocol/json_in.h"

typedef struct {
    anima_service *service;
    anima_arena arena;
    cJSON params;
    cJSON lost; /* a dummy that receives the members once memory has run out */
    bool failed;
} anima_own_call;

/* Where the next member of one of the call's objects goes. Keys and texts are not copied, so they
 * must stay valid until the call is run or dropped. */
typedef struct {
    anima_own_call *call;
    cJSON **end;
} anima_members;

/* Begins a call and returns its params. End the call by running it or by dropping it. */
anima_members anima_own_call_begin(anima_own_call *call, anima_service *service);
void anima_own_call_run(anima_own_call *call, const char *method);
void anima_own_call_drop(anima_own_call *call);

anima_members anima_members_object(anima_members *members, const char *key);
void anima_members_text(anima_members *members, const char *key, const char *text);
void anima_members_float(anima_members *members, const char *key, float value);
void anima_members_floats(anima_members *members, const char *key, const float *values,
                          size_t count);

#endif
