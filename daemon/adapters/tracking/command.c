/* Writes and runs an adapter's command. */
#include "daemon/adapters/tracking/command.h"

void anima_command_begin(anima_out *out, const char *method, const char *avatar)
{
    anima_out_clear(out);
    anima_out_object(out, NULL);
    anima_out_text(out, "method", method);
    anima_out_object(out, "params");
    anima_out_text(out, "avatar", avatar);
}

bool anima_command_send_as(anima_service *service, const anima_caller *caller, anima_out *out)
{
    anima_out_end_object(out);
    anima_out_end_object(out);
    if (out->failed)
        return false;
    anima_service_receive(service, caller, out->bytes, out->size);
    return true;
}
