/* Writes and reads the message that carries an avatar to another node. */
#include "daemon/cluster/migration/handover.h"

#include "daemon/cluster/migration/format.h"
#include "daemon/cluster/nats/packing.h"
#include "daemon/platform/log.h"

bool anima_handover_write(const anima_handover *handover, const anima_avatar_record *record,
                          anima_service *service, anima_out *message)
{
    anima_out part = {0};
    anima_pack_text(message, handover->name);
    anima_put_uint(message, handover->revision);
    anima_put_uint(message, handover->born);
    anima_put_uint(message, handover->waited);
    anima_record_write_head(record, &part);
    anima_record_write_body(record, &part);
    anima_pack_bytes(message, part.bytes, part.size);
    message->failed |= part.failed;
    anima_out_free(&part);

    anima_error err;
    if (anima_migration_write(service, handover->name, handover->stored, message, &err) == ANIMA_OK)
        return !message->failed;
    anima_log(ANIMA_LOG_ERROR, "cannot pack avatar \"%s\": %s", handover->name, err.message);
    return false;
}

bool anima_handover_parse(const char *bytes, size_t size, anima_handover *handover)
{
    anima_cursor cursor = {bytes, size};
    handover->name = anima_unpack_text(&cursor);
    handover->revision = anima_unpack_number(&cursor);
    handover->born = anima_unpack_number(&cursor);
    handover->waited = anima_unpack_number(&cursor);
    handover->record = anima_unpack_bytes(&cursor, &handover->record_size);
    handover->snapshot = cursor.next;
    handover->snapshot_size = cursor.left;
    return !cursor.failed;
}

anima_status anima_handover_read_record(const anima_handover *handover, anima_avatar_record *record,
                                        anima_error *err)
{
    anima_cursor value = {handover->record, handover->record_size};
    unsigned version;
    ANIMA_TRY(anima_record_read_head(record, &value, &version, err));
    return anima_record_read_body(record, value, version, err);
}
