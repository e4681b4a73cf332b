/* The state behind parameters.h, for parameters.c, injection.c and default_inputs.c. */
#ifndef ANIMA_DAEMON_ADAPTERS_VTS_PARAMETERS_INTERNAL_H
#define ANIMA_DAEMON_ADAPTERS_VTS_PARAMETERS_INTERNAL_H

#include "daemon/adapters/tracking/mapper.h"
#include "daemon/adapters/vts/parameters.h"

#define VTS_MAX_VALUE 1e6

enum {
    VTS_INPUT_BYTES = 40, /* some built-in names are longer than a plugin's may be */
    VTS_MAX_CUSTOM = 300, /* parameters that plugins may make in all */
};

/* A value that one session has sent for one parameter. */
typedef struct {
    const vts_session *session;
    float value, weight;
    bool adds;
    double until; /* world time */
} vts_injection;

typedef struct {
    const char *name;
    float min, max, resting;
} vts_default_input;

typedef struct {
    char name[VTS_INPUT_BYTES];
    anima_signal signal; /* the signal of this name, or ANIMA_NO_SIGNAL */
    float min, max, initial;
    float resting;                                      /* the value when nothing moves it */
    char owner[VTS_ID_BYTES], added_by[VTS_NAME_BYTES]; /* empty if built in */
    ANIMA_LIST(vts_injection) injections;
} vts_parameter;

struct vts_parameters {
    ANIMA_LIST(vts_parameter *) list; /* the built-in ones first */
    /* A stored custom parameter hides a built-in one that has since been given its name. */
    anima_names by_name;
    anima_mapper *mapper;  /* NULL until something is injected */
    anima_signals tracked; /* the face that a tracker gives the plugins' avatar now */
    double stepped_at;     /* world time */
};

extern const vts_default_input anima_vts_default_inputs[];
extern const size_t anima_vts_default_input_count;

/* NULL if there is no such parameter. */
vts_parameter *anima_vts_parameter(const anima_vts *vts, const char *name);

/* The tracked or resting value, with the injected values mixed in. */
float anima_vts_value(const anima_vts *vts, const vts_parameter *parameter);

#endif
