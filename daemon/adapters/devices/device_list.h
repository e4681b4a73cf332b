/* A list of named devices, either inputs or outputs, in the order that they were added. */
#ifndef ANIMA_DAEMON_ADAPTERS_DEVICES_DEVICE_LIST_H
#define ANIMA_DAEMON_ADAPTERS_DEVICES_DEVICE_LIST_H

#include "daemon/adapters/devices/device_params.h"

/* What inputs and outputs have in common. It is the first member of each, so a cast gives the
 * whole. */
typedef struct {
    anima_device_params document;
    const char *name, *avatar; /* these point into the params */
    bool declared;             /* it comes from the config file, and so is not stored */
} anima_device;

/* Set `kind` to "input" or "output", and zero the rest. */
typedef struct {
    const char *kind;
    ANIMA_LIST(anima_device *) devices;
} anima_device_list;

/* clang-format off */
#define ANIMA_DEVICE_NAME_FIELD {"name", &anima_avatar_name_type, "Its name.", .required = true}
#define ANIMA_DEVICE_AVATAR_FIELD {"avatar", &anima_avatar_name_type, "Only this avatar's."}
#define ANIMA_DEVICE_ROW .role = ANIMA_ROLE_ADMIN, .immediate = true
/* clang-format on */

/* The fields of the `remove` and the `list` method. */
extern const anima_field anima_device_remove_fields[], anima_device_list_fields[];

/* The device takes ownership of the params, and frees those that it had. */
void anima_device_set_params(anima_device *device, anima_device_params document);

/* Checks that the name is free and the limit not reached, and makes room for one more device. */
anima_status anima_device_list_reserve(anima_device_list *list, const char *name, anima_error *err);

/* NULL if there is none. */
anima_device *anima_device_list_find(const anima_device_list *list, const char *name);

typedef void anima_name_visitor(void *context, const char *name);
void anima_device_list_visit_avatars(const anima_device_list *list, anima_name_visitor *visit,
                                     void *context);

/* Writes the array `key` of the call's result: an object for each device that passes the call's
 * optional `avatar`. `write` gives the object's members. */
typedef void anima_device_writer(const anima_device *device, anima_out *out);
void anima_device_list_write(const anima_device_list *list, anima_call *call, const char *key,
                             anima_device_writer *write);

/* Finds the device that the call names, among those that its token may see. The error suggests the
 * nearest name. */
anima_status anima_device_list_lookup(const anima_device_list *list, anima_call *call,
                                      anima_device **device);

/* Deletes the device's record and takes it off the list. The caller then frees it. */
anima_status anima_device_list_remove(anima_device_list *list, anima_call *call,
                                      anima_device *device);

/* Writes the device's params and `declared` into an open object, leaving out `except`, which may be
 * NULL. */
void anima_device_write(const anima_device *device, const char *except, anima_out *out);

#endif
