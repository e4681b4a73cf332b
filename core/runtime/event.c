/* Delivers events to the host. During a tick, each avatar's events are first sorted by time. */
#include "core/runtime/stage.h"

const char *anima_event_name(anima_event_kind kind)
{
#define NAME(code, name) [code] = (name),
    static const char *const names[] = {ANIMA_EVENT_KINDS(NAME)};
#undef NAME
    return names[kind];
}

void anima_send_held_events(anima_world *world)
{
    for (uint32_t i = 0; i < world->held_count; i++)
        world->config.on_event(world->config.context, &world->held[i]);
    world->held_count = 0;
}

/* Whatever their times, a play's start stays its first event and its end its last. */
static bool goes_before(const anima_event *event, const anima_event *held)
{
    bool ends = event->kind == ANIMA_MOTION_FINISHED || event->kind == ANIMA_MOTION_INTERRUPTED;
    if (event->play == held->play && (ends || held->kind == ANIMA_MOTION_STARTED))
        return false;
    return event->time < held->time - ANIMA_INSTANT;
}

static void hold(anima_world *world, const anima_event *event)
{
    if (world->held_count == ANIMA_MAX_HELD_EVENTS)
        anima_send_held_events(world);
    uint32_t place = world->held_count++;
    for (; place > 0 && goes_before(event, &world->held[place - 1]); place--)
        world->held[place] = world->held[place - 1];
    world->held[place] = *event;
}

void anima_emit(const anima_avatar *avatar, anima_event event, double ago)
{
    anima_world *world = avatar->world;
    if (!world->config.on_event || avatar->id == 0) /* a draft has no id */
        return;
    event.avatar = avatar;
    event.tick = world->tick;
    event.time = anima_world_time(world) - ago;
    if (world->holding)
        hold(world, &event);
    else
        world->config.on_event(world->config.context, &event);
}
