/* Stores and loads the versioned records of plugins and of their custom parameters. */
#ifndef ANIMA_DAEMON_ADAPTERS_VTS_RECORDS_H
#define ANIMA_DAEMON_ADAPTERS_VTS_RECORDS_H

#include "daemon/service/service.h"
#include "daemon/service/store.h"

/* Closes the open object in `json`, stores it under the record's kind and name, and frees it. With
 * a `call`, that call's reply waits for the commit. */
anima_status anima_vts_store_record(anima_service *service, anima_call *call, anima_record record,
                                    anima_out *json, anima_error *err);

/* Takes one stored record. Returns false when memory runs out. */
typedef bool vts_record_loader(void *context, const char *name, const cJSON *json);
anima_status anima_vts_load_records(anima_service *service, const char *kind,
                                    vts_record_loader *load, void *context, anima_error *err);

#endif
