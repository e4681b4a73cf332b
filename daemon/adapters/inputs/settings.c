/* The table of trackers, the fields of an input, and their checks. */
#include "daemon/adapters/inputs/settings.h"

#include <string.h>

enum { MAX_MAPPINGS = 512 };

static const char *const protocols[] = {"vmc",      "openseeface", "ifacialmocap",
                                        "livelink", "vts-phone",   NULL};
#define S(name) ANIMA_SIGNAL_##name

static const anima_tracker trackers[] = {
    {anima_decode_vmc, .port = 39539, .names_weights = true, .sends_bones = true,
     .shares_port = true},
    {anima_decode_openseeface, .was_negated = {S(FaceAngleY), S(FaceAngleZ)},
     .had_gaze_upside_down = true, .port = 11573, .sends_distance = true},
    {anima_decode_ifacialmocap,
     anima_greet_ifacialmocap,
     {S(FacePositionX), S(FacePositionZ)},
     .port = 49983,
     .greeting_port = 49983,
     .repeats_if_lost = true,
     .sends_distance = true},
    {anima_decode_livelink, .port = 11111},
    {anima_decode_vts_phone,
     anima_greet_vts_phone,
     {S(FaceAngleZ), S(FacePositionX)},
     .port = 50650,
     .greeting_port = 21412,
     .wants_reminders = true,
     .names_weights = true},
};
_Static_assert(ANIMA_COUNT(protocols) == ANIMA_COUNT(trackers) + 1, "each has its name");

static const anima_field mapping_fields[] = {
    {"param", &anima_name_type, "The parameter.", .required = true},
    {"input", &anima_name_type, "What it follows. If left out, what it would anyway."},
    {"from", &anima_point_type, "Two values of the input."},
    {"to", &anima_point_type, "What they make of the parameter."},
    {"clamp", &anima_flag_type, "Stop at those, instead of going on in a line."},
    {"curve", &anima_number_type, "An exponent: above 1 damps small movements.",
     ANIMA_RANGE(0.1, 10), .fallback = "1"},
    {"smoothing", &anima_number_type, "For this parameter alone.", ANIMA_RANGE(0, 10)},
    {"enabled", &anima_flag_type, "False leaves the parameter alone.", .fallback = "true"},
    {0},
};

/* clang-format off */
#define CHANGEABLE_FIELDS                                                                          \
    {"to", &anima_name_type, "The phone to greet: HOST or HOST:PORT.", .nullable = true},          \
    {"from", &anima_name_type, "Hear only this host.", .nullable = true},                          \
    {"mirror", &anima_flag_type, "Swap left and right."},                                          \
    {"reverse_yaw", &anima_flag_type, "Turn the head the other way."},                             \
    {"reverse_pitch", &anima_flag_type, "Nod the head the other way."},                            \
    {"reverse_roll", &anima_flag_type, "Lean the head the other way."},                            \
    {"normalised", &anima_flag_type, "VMC's bones come without the model's rest rotations."},      \
    {"smoothing", &anima_number_type, "Seconds to close 63% of a gap; 0 for none.",                \
     ANIMA_RANGE(0, 10), .nullable = true},                                                        \
    {"mappings", &anima_records_type, "Your own, in place of any before.",                         \
     ANIMA_RANGE(0, MAX_MAPPINGS), .members = mapping_fields, .nullable = true}
/* clang-format on */

const anima_field anima_input_add_fields[] = {
    ANIMA_AVATAR_FIELD,
    ANIMA_DEVICE_NAME_FIELD,
    {"protocol", &anima_choice_type, "The tracker's.", .choices = protocols, .required = true},
    {"listen", &anima_name_type,
     "HOST:PORT, where port 0 picks a free one. If left out, the protocol's port on loopback."},
    CHANGEABLE_FIELDS,
    {0},
};

const anima_field anima_input_set_fields[] = {
    ANIMA_DEVICE_AVATAR_FIELD,
    ANIMA_DEVICE_NAME_FIELD,
    CHANGEABLE_FIELDS,
    {0},
};

static anima_status read_range(const anima_args *args, const char *key, bool *given, float range[2],
                               anima_error *err)
{
    const anima_arg *arg = anima_given(args, key);
    *given = arg != NULL;
    if (arg && arg->count != 2)
        return anima_fail(err, ANIMA_BAD_VALUE, "%s: must be two numbers", key);
    if (arg)
        memcpy(range, arg->vector, 2 * sizeof *range);
    return ANIMA_OK;
}

static anima_status read_mapping(const anima_args *args, const anima_tracker *tracker,
                                 anima_mapping *mapping, anima_error *err)
{
    *mapping = (anima_mapping){.param = anima_text(args, "param"),
                               .input = anima_text(args, "input"),
                               .enabled = anima_flag(args, "enabled"),
                               .has_clamp = anima_given(args, "clamp") != NULL,
                               .clamps = anima_flag_or(args, "clamp", false),
                               .curve = (float)anima_number(args, "curve"),
                               .smoothing = anima_number_or(args, "smoothing", ANIMA_UNSET)};
    ANIMA_TRY(read_range(args, "from", &mapping->has_from, mapping->from, err));
    ANIMA_TRY(read_range(args, "to", &mapping->has_to, mapping->to, err));
    if (mapping->has_from && mapping->from[0] == mapping->from[1])
        return anima_fail(err, ANIMA_BAD_VALUE, "from: the two numbers must differ");
    if (!mapping->input || tracker->names_weights ||
        anima_signal_find(mapping->input) != ANIMA_NO_SIGNAL)
        return ANIMA_OK;
    anima_suggestion suggestion = {.wanted = mapping->input};
    for (int signal = 0; signal < ANIMA_SIGNAL_COUNT; signal++)
        anima_suggest(&suggestion, anima_signal_name((anima_signal)signal));
    return anima_fail_unknown(err, ANIMA_UNKNOWN_NAME, "input", &suggestion);
}

static anima_status read_tuning(anima_device_params *document, anima_input_settings *settings,
                                anima_error *err)
{
    const anima_arg *given = anima_arg_at(document->args, "mappings");
    anima_mapping *mappings = ANIMA_NEW(&document->arena, anima_mapping, given->count);
    if (!mappings)
        return anima_no_memory(err);
    for (uint32_t i = 0; i < given->count; i++)
        if (read_mapping(&given->records[i], settings->tracker, &mappings[i], err) != ANIMA_OK)
            return anima_error_within(err, "mappings: item %u", i);
    settings->tuning = (anima_mapping_settings){
        mappings, given->count, anima_number_or(document->args, "smoothing", ANIMA_UNSET)};
    return ANIMA_OK;
}

/* Reads a peer's address. Other hosts cannot reach loopback, and only users widen `listen`. */
static anima_status read_peer(const char *text, unsigned usual_port,
                              const anima_socket_address *listen, anima_socket_address *peer,
                              anima_error *err)
{
    if (!text)
        return ANIMA_OK;
    ANIMA_TRY(anima_udp_parse_target(text, usual_port, peer, err));
    if (peer->any.sa_family != listen->any.sa_family)
        return anima_fail(err, ANIMA_BAD_VALUE, "it and listen must both be IPv4, or both IPv6");
    if (anima_udp_is_loopback(listen) && !anima_udp_is_loopback(peer))
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "%s cannot reach an input on loopback; set listen to this machine's "
                          "address, or to 0.0.0.0",
                          text);
    return ANIMA_OK;
}

const anima_tracker *anima_input_tracker(const anima_device_params *document)
{
    return &trackers[anima_whole(document->args, "protocol")];
}

anima_status anima_input_settings_read(anima_device_params *document,
                                       anima_input_settings *settings, anima_error *err)
{
    const anima_args *args = document->args;
    const anima_tracker *tracker = anima_input_tracker(document);
    const char *listen = anima_text(args, "listen"), *to = anima_text(args, "to");
    *settings = (anima_input_settings){tracker, .mirror = anima_flag_or(args, "mirror", false),
                                       .normalised = anima_flag_or(args, "normalised", false),
                                       .reversed = {anima_flag_or(args, "reverse_yaw", false),
                                                    anima_flag_or(args, "reverse_pitch", false),
                                                    anima_flag_or(args, "reverse_roll", false)}};
    if (settings->normalised && !tracker->sends_bones)
        return anima_fail(err, ANIMA_BAD_VALUE, "normalised: %s sends no bones",
                          anima_text(args, "protocol"));
    if (anima_udp_parse(listen ? listen : "localhost", tracker->port, &settings->listen, err))
        return anima_error_within(err, "listen");
    if (to && !tracker->greet)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "to: %s needs no greeting; did you mean \"listen\"?",
                          anima_text(args, "protocol"));
    if (read_peer(to, tracker->greeting_port, &settings->listen, &settings->to, err) != ANIMA_OK)
        return anima_error_within(err, "to");
    if (read_peer(anima_text(args, "from"), tracker->port, &settings->listen, &settings->from, err))
        return anima_error_within(err, "from");
    return read_tuning(document, settings, err);
}

anima_status anima_input_settings_check(const anima_input_settings *settings,
                                        const anima_model *model, anima_error *err)
{
    for (uint32_t i = 0; i < settings->tuning.mapping_count; i++) {
        anima_suggestion suggestion = {.wanted = settings->tuning.mappings[i].param};
        if (anima_model_param(model, suggestion.wanted) != ANIMA_NO_SLOT)
            continue;
        anima_suggest_from(&suggestion, &model->param_names);
        anima_error_unknown(err, ANIMA_UNKNOWN_PARAM, "parameter", &suggestion);
        return anima_error_within(err, "mappings: item %u", i);
    }
    return ANIMA_OK;
}
