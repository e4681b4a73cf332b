/* Builds the physics plan that physics_plan.h describes. */
#include "core/model/physics_plan.h"

#include <math.h>

/* Only this many earlier roots are tried for a match, which keeps planning linear. */
enum { SHARED_ROOT_REACH = 64 };

typedef struct {
    const anima_chain *chain;
    uint32_t root;
    uint32_t length; /* links down to its last output */
    uint32_t *links; /* the plan's index of each of them */
} planned_chain;

typedef struct {
    const anima_model *model;
    anima_physics_plan *plan;
    uint32_t *source_of;  /* by slot */
    uint32_t *written_in; /* by slot: the last wave to write it, counted from 1 */
    planned_chain *chains;
    uint32_t chain_count;
} planner;

static uint32_t source_for(planner *p, uint32_t slot)
{
    if (p->source_of[slot] == ANIMA_NO_INDEX) {
        double low = p->model->low[slot], high = p->model->high[slot];
        p->source_of[slot] = p->plan->source_count;
        p->plan->sources[p->plan->source_count++] =
            (anima_plan_source){slot, (float)low, (float)high, (float)((low + high) / 2),
                                high - low > 1e-30 ? (float)(2 / (high - low)) : 0};
    }
    return p->source_of[slot];
}

static anima_plan_term term_for(planner *p, const anima_chain *chain,
                                const anima_chain_input *input)
{
    const anima_normalisation *n =
        input->axis == ANIMA_AXIS_ANGLE ? &chain->angle : &chain->position;
    double gain = (input->reflect ? 1 : -1) * (double)input->weight / 100;
    double least = fminf(n->minimum, n->maximum), most = fmaxf(n->minimum, n->maximum);
    return (anima_plan_term){source_for(p, input->slot), input->axis, (float)(n->middle * gain),
                             (float)((most - n->middle) * gain),
                             (float)((n->middle - least) * gain)};
}

static bool same_terms(const anima_plan_term *a, const anima_plan_term *b, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (a[i].source != b[i].source || a[i].axis != b[i].axis || a[i].rest != b[i].rest ||
            a[i].above != b[i].above || a[i].below != b[i].below)
            return false;
    return true;
}

static uint32_t root_for(planner *p, const anima_chain *chain, uint32_t first_in_wave)
{
    anima_physics_plan *plan = p->plan;
    anima_plan_term *terms = &plan->terms[plan->term_count];
    for (uint32_t i = 0; i < chain->input_count; i++)
        terms[i] = term_for(p, chain, &chain->inputs[i]);
    for (uint32_t i = first_in_wave; i < plan->root_count && i < first_in_wave + SHARED_ROOT_REACH;
         i++)
        if (plan->roots[i].term_count == chain->input_count &&
            same_terms(&plan->terms[plan->roots[i].first_term], terms, chain->input_count))
            return i;
    plan->roots[plan->root_count] = (anima_plan_root){plan->term_count, chain->input_count};
    plan->term_count += chain->input_count;
    return plan->root_count++;
}

static bool reads_wave(const planner *p, const anima_chain *chain, uint32_t wave)
{
    for (uint32_t i = 0; i < chain->input_count; i++)
        if (p->written_in[chain->inputs[i].slot] == wave)
            return true;
    return false;
}

/* Gives each chain its root and its wave. At this point a wave's output_end counts chains. */
static void plan_roots(planner *p)
{
    anima_physics_plan *plan = p->plan;
    uint32_t first_in_wave = 0;
    for (uint32_t i = 0; i < p->chain_count; i++) {
        const anima_chain *chain = p->chains[i].chain;
        if (plan->wave_count == 0 || reads_wave(p, chain, plan->wave_count)) {
            plan->wave_count++;
            first_in_wave = plan->root_count;
        }
        p->chains[i].root = root_for(p, chain, first_in_wave);
        for (uint32_t k = 0; k < chain->output_count; k++)
            p->written_in[chain->outputs[k].slot] = plan->wave_count;
        plan->waves[plan->wave_count - 1] =
            (anima_plan_wave){.root_end = plan->root_count, .output_end = i + 1};
    }
}

static uint32_t node_of(const planner *p, const planned_chain *planned, uint32_t vertex)
{
    return vertex == 0 ? planned->root : p->plan->root_count + planned->links[vertex - 1];
}

static void add_link(planner *p, planned_chain *planned, uint32_t vertex)
{
    anima_physics_plan *plan = p->plan;
    const anima_vertex *v = &planned->chain->vertices[vertex];
    float above = vertex > 1 ? plan->links[planned->links[vertex - 2]].depth : 0;
    planned->links[vertex - 1] = plan->link_count;
    plan->links[plan->link_count++] = (anima_plan_link){
        .root = planned->root,
        .parent = node_of(p, planned, vertex - 1),
        .radius = v->radius,
        .acceleration = v->acceleration,
        .delay = v->delay,
        .mobility = v->delay != 0 ? v->mobility : 0,
        .snap = 0.001F * planned->chain->position.maximum,
        .depth = above + v->radius,
        .group = planned->chain->group,
    };
}

static void add_output(planner *p, const planned_chain *planned, const anima_chain_output *output)
{
    uint32_t vertex = output->vertex;
    const anima_vertex *vertices = planned->chain->vertices;
    float sign = output->reflect ? -1 : 1;
    p->plan->outputs[p->plan->output_count++] = (anima_plan_output){
        .node = node_of(p, planned, vertex),
        .parent = node_of(p, planned, vertex - 1),
        .grandparent = vertex > 1 ? node_of(p, planned, vertex - 2) : ANIMA_NO_INDEX,
        .slot = output->slot,
        .source = p->source_of[output->slot],
        .sign = output->axis == ANIMA_AXIS_ANGLE ? sign : 0,
        .scale = output->scale,
        .weight = fminf(1, output->weight / 100),
        .low = p->model->low[output->slot],
        .high = p->model->high[output->slot],
        .group = planned->chain->group,
        .pointlike =
            vertices[vertex].radius == 0 || (vertex > 1 && vertices[vertex - 1].radius == 0),
    };
}

static void plan_wave(planner *p, planned_chain *chains, uint32_t count, anima_plan_wave *wave)
{
    for (uint32_t vertex = 1, added = 1; added > 0; vertex++) {
        added = 0;
        for (uint32_t i = 0; i < count; i++) {
            if (vertex <= chains[i].length) {
                add_link(p, &chains[i], vertex);
                added++;
            }
        }
        for (uint32_t i = 1; i <= added; i++)
            p->plan->links[p->plan->link_count - i].level_end = p->plan->link_count;
    }
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < chains[i].chain->output_count; k++)
            add_output(p, &chains[i], &chains[i].chain->outputs[k]);
    wave->link_end = p->plan->link_count;
    wave->output_end = p->plan->output_count;
}

static void mark_fours(anima_physics_plan *plan)
{
    for (uint32_t i = 0, run = 0; i < plan->output_count; i++) {
        anima_plan_output *output = &plan->outputs[i];
        bool follows = run > 0 && output->slot == output[-1].slot + 1;
        run = output->weight != 1 ? 0 : (follows ? run + 1 : 1);
        if (run >= 4)
            output[-3].leads_four = true;
    }
}

/* Picks the chains that move something, and takes room for the most that they could need. */
static bool prepare(planner *p, anima_arena *arena, anima_arena *scratch)
{
    const anima_pendulums *physics = &p->model->physics;
    p->source_of = ANIMA_NEW(scratch, uint32_t, p->model->param_count);
    p->written_in = ANIMA_NEW(scratch, uint32_t, p->model->param_count);
    p->chains = ANIMA_NEW(scratch, planned_chain, physics->chain_count);
    p->plan = ANIMA_NEW(arena, anima_physics_plan, 1);
    if (!p->source_of || !p->written_in || !p->chains || !p->plan)
        return false;
    for (uint32_t slot = 0; slot < p->model->param_count; slot++)
        p->source_of[slot] = ANIMA_NO_INDEX;

    size_t inputs = 0, links = 0, outputs = 0;
    for (uint32_t i = 0; i < physics->chain_count; i++) {
        planned_chain planned = {.chain = &physics->chains[i]};
        for (uint32_t k = 0; k < planned.chain->output_count; k++)
            if (planned.chain->outputs[k].vertex > planned.length)
                planned.length = planned.chain->outputs[k].vertex;
        if (planned.length == 0)
            continue;
        planned.links = ANIMA_NEW(scratch, uint32_t, planned.length);
        if (!planned.links)
            return false;
        p->chains[p->chain_count++] = planned;
        inputs += planned.chain->input_count;
        links += planned.length;
        outputs += planned.chain->output_count;
    }
    anima_physics_plan *plan = p->plan;
    plan->sources = ANIMA_NEW(arena, anima_plan_source, inputs);
    plan->terms = ANIMA_NEW(arena, anima_plan_term, inputs);
    plan->roots = ANIMA_NEW(arena, anima_plan_root, p->chain_count);
    plan->links = ANIMA_NEW(arena, anima_plan_link, links);
    plan->outputs = ANIMA_NEW(arena, anima_plan_output, outputs);
    plan->waves = ANIMA_NEW(arena, anima_plan_wave, p->chain_count);
    return plan->sources && plan->terms && plan->roots && plan->links && plan->outputs &&
           plan->waves;
}

anima_status anima_plan_physics(anima_model *model, anima_error *err)
{
    anima_arena scratch = {0};
    planner p = {.model = model};
    bool prepared = prepare(&p, &model->arena, &scratch);
    if (prepared && p.chain_count > 0) {
        plan_roots(&p);
        for (uint32_t i = 0, first = 0; i < p.plan->wave_count; i++) {
            uint32_t end = p.plan->waves[i].output_end;
            plan_wave(&p, &p.chains[first], end - first, &p.plan->waves[i]);
            first = end;
        }
        mark_fours(p.plan);
        p.plan->group_count = model->physics.group_count;
        model->physics_plan = p.plan;
    }
    anima_arena_free(&scratch);
    return prepared ? ANIMA_OK : anima_no_memory(err);
}
