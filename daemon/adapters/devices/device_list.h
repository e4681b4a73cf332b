/* The inputs, or the outputs: by name, in the order that they came. */
#ifndef ANIMA_DAEMON_ADAPTERS_DEVICES_DEVICE_LIST_H
#define ANIMA_DAEMON_ADAPTERS_DEVICES_DEVICE_LIST_H

#include "daemon/adapters/devices/device_params.h"

/* The first member of an input or an output. */
typedef struct {
    anima_device_params document;
    const char *name, *avatar; /* the document's */
    bool declared;             /* by the config file, and so not stored */
} anima_device;

/* Start with its kind. */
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

/* Takes the document over, and frees the one before. */
void anima_device_set_params(anima_device *device, anima_device_params document);

/* Makes room for one of this name, to be put at the end of `devices`. */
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

/* The one that a call names. Fails with the nearest known name. */
anima_status anima_device_list_lookup(const anima_device_list *list, anima_call *call,
                                      anima_device **device);

/* Deletes its record and takes it off the list. The caller then frees it. */
anima_status anima_device_list_remove(anima_device_list *list, anima_call *call,
                                      anima_device *device);

/* Writes the members of its document, but for `except`, which may be NULL. */
void anima_device_write(const anima_device *device, const char *except, anima_out *out);

#endif
