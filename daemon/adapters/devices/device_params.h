/* The settings of an input or an output, kept as the params that would add it. A command, the
 * config file and the store all give them in that form, so one table of fields checks all three. */
#ifndef ANIMA_DAEMON_ADAPTERS_DEVICES_DEVICE_PARAMS_H
#define ANIMA_DAEMON_ADAPTERS_DEVICES_DEVICE_PARAMS_H

#include "daemon/config/config.h"
#include "daemon/service/state/records.h"

/* Inputs, and as many outputs. */
enum { ANIMA_MAX_DEVICES = 1000 };

/* Records are of version 2. In version 1, VMC's bones were always normalised, and calibrations had
 * some of the trackers' axes backward. */

/* It may be moved. Free its arena whatever the outcome of making it. */
typedef struct {
    anima_arena arena;
    anima_args *args;  /* checked, but not resolved */
    bool is_version_1; /* it was read from a record of that version */
} anima_device_params;

/* The members of `changes` over those of `base`, which may be NULL. A null removes a member. */
anima_status anima_device_params_make(const anima_field *fields, const cJSON *base,
                                      const cJSON *changes, anima_device_params *document,
                                      anima_error *err);

/* Sets `normalised` in a document of version 1, so that its bones go on as they were. */
anima_status anima_device_params_keep_normalised(const anima_field *fields,
                                                 anima_device_params *document, anima_error *err);

/* Keeps these params, an object, under a kind and a name. */
anima_status anima_device_params_store(anima_call *call, const char *kind, const char *name,
                                       const cJSON *params);

typedef struct {
    const char *kind; /* of the records, and the config file's section */
    const anima_field *fields;
    void *context;
    /* Takes the document's arena over, whatever the outcome. */
    anima_status (*take)(void *context, const char *name, anima_device_params *document,
                         bool declared, anima_error *err);
} anima_device_loader;

/* Errors name the file and the line. */
anima_status anima_devices_read_declared(const anima_device_loader *reader,
                                         const anima_config *config, anima_error *err);

/* A record that cannot be taken is logged, and stays in the store. */
anima_status anima_devices_read_stored(const anima_device_loader *reader, anima_service *service,
                                       anima_error *err);

#endif
