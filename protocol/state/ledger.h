/* The changes that wait for a commit. */
#ifndef ANIMA_PROTOCOL_LEDGER_H
#define ANIMA_PROTOCOL_LEDGER_H

#include "protocol/state/records.h"

/* A zeroed one has no store. */
typedef struct {
    anima_store store;
    ANIMA_LIST(anima_record) changes; /* each is one allocation, which starts at its `kind` */
} anima_ledger;

void anima_ledger_free(anima_ledger *ledger);

#endif
