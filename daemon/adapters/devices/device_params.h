/* The settings of a device (an input or an output), kept as the params of the command that would
 * add it. A command, the config file and the store all give settings in that form, so one table of
 * fields checks all three. */
#ifndef ANIMA_DAEMON_ADAPTERS_DEVICES_DEVICE_PARAMS_H
#define ANIMA_DAEMON_ADAPTERS_DEVICES_DEVICE_PARAMS_H

#include "daemon/config/config.h"
#include "daemon/service/store.h"

/* The limit on inputs, and also on outputs. */
enum { ANIMA_MAX_DEVICES = 1000 };

/* The struct may be copied to hand it over. Its owner frees the arena. */
typedef struct {
    anima_arena arena;
    anima_args *args; /* checked against the fields; the avatar is not looked up */
    /* Read from a record of version 1, not 2. In version 1, VMC's bones were always normalised,
     * and calibrations had some of the trackers' axes backward. */
    bool is_version_1;
} anima_device_params;

/* Makes params from the members of `base`, which may be NULL, overridden by those of `changes`. A
 * null member removes a setting. On failure there is nothing to free. */
anima_status anima_device_params_make(const anima_field *fields, const cJSON *base,
                                      const cJSON *changes, anima_device_params *document,
                                      anima_error *err);

/* Sets `normalised` in params of version 1, so that their bones behave as they did. On failure the
 * params have been freed. */
anima_status anima_device_params_keep_normalised(const anima_field *fields,
                                                 anima_device_params *document, anima_error *err);

/* Stores these params, a JSON object, as a record. The call's reply waits for the commit. */
anima_status anima_device_params_store(anima_call *call, const char *kind, const char *name,
                                       const cJSON *params);

typedef struct {
    const char *kind; /* of the records, and the config file's section */
    const anima_field *fields;
    void *context;
    /* Makes a device. It owns the params from then on, even if it fails. */
    anima_status (*take)(void *context, const char *name, anima_device_params *document,
                         bool declared, anima_error *err);
} anima_device_loader;

/* Loads the devices that the config file declares. Errors name the file and the line. */
anima_status anima_devices_read_declared(const anima_device_loader *reader,
                                         const anima_config *config, anima_error *err);

/* Loads the stored devices. A record that cannot be loaded is logged, and stays in the store. */
anima_status anima_devices_read_stored(const anima_device_loader *reader, anima_service *service,
                                       anima_error *err);

#endif
