/* Runs whole clusters on simulated time, through seeded schedules of faults, and checks what
 * docs/cluster.md promises. It judges only by what clients are told and what NATS is given.
 *
 * SEED=n replays one schedule, with the nodes' logs. SCHEDULES=n runs that many. */
#include "daemon/cluster/storage/note.h"
#include "daemon/platform/log.h"
#include "tests/support/fixtures.h"
#include "tests/support/rpc.h"
#include "tests/support/sim_cluster.h"
#include "tests/support/stored_pages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#if defined(ANIMA_SANITIZE_ADDRESS) || defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
enum { DEFAULT_SCHEDULES = 200 };
#else
enum { DEFAULT_SCHEDULES = 2000 };
#endif

enum { AVATARS = 3, MAX_FAULTS = 5, MAX_LOST_LEASES = 256, JSON_BYTES = 512 };

/* The bytes of a marker's name in each of an avatar's defined motions. The first is stored in the
 * record itself, the second takes it past one message, and the third needs several pages. */
static const int motion_bytes[] = {300, 5000, 17000};
enum { MOTIONS = ANIMA_COUNT(motion_bytes), REQUEST_BYTES = 18000 };

#define STEP (20 * ANIMA_MILLISECOND)

/* A client that has had no answer for this long sends its command again, to any node. */
#define CLIENT_TIMEOUT (3 * SIM_LEASE / 2)

/* "A request waits at most twice the `lease` plus 4 s." */
#define LONGEST_WAIT (2 * SIM_LEASE + 4 * ANIMA_SECOND)

/* "After its `lease` the others restore its avatars." The rest is for the takeover itself. */
#define LONGEST_TAKEOVER (SIM_LEASE + 400 * ANIMA_MILLISECOND)

#define LONGEST_SWEEP (60 * ANIMA_SECOND)

typedef struct {
    bool exists, glad;
    unsigned x;
    unsigned motions[MOTIONS]; /* the command that defined each, or 0 */
} avatar_state;

typedef struct fault_schedule fault_schedule;

/* Gives one avatar lasting commands, one at a time. It sends each under one key until that is
 * acknowledged, so it always knows what the avatar must be like. A toggle that is lost or applied
 * twice leaves the expression the wrong way round. */
typedef struct {
    fault_schedule *run;
    char name[sizeof "a4294967295"];
    avatar_state acknowledged, intended;
    unsigned commands;
    bool waiting;
    char request[REQUEST_BYTES];
    uint64_t sends_at;
    anima_node_id owner; /* as the avatar's record in NATS says */
} avatar_client;

typedef struct {
    unsigned faults[FAULT_KINDS], takeovers, handovers, expired_leases, conflicts;
    unsigned acknowledged, refused, pages, stray_pages;
} event_counts;

struct fault_schedule {
    anima_random random;
    sim_cluster *sim;
    avatar_client clients[AVATARS];
    bool issues_commands, deals_faults;
    anima_node_id lost_leases[MAX_LOST_LEASES]; /* processes whose lease has ever been ended */
    unsigned lost_lease_count;
    char violation[2 * JSON_BYTES]; /* the first */
    event_counts *counts;
};

static anima_model *model;

static void check(fault_schedule *run, bool holds, const char *promise, const char *detail)
{
    if (!holds && !*run->violation)
        snprintf(run->violation, sizeof run->violation, "%s: %.800s", promise, detail);
}

static uint64_t random_time(fault_schedule *run, uint64_t most)
{
    return (uint64_t)(anima_random_unit(&run->random) * (double)most);
}

static void inject(fault_schedule *run, unsigned node, sim_fault fault, uint64_t duration)
{
    anima_log(ANIMA_LOG_INFO, "fault %d of n%u, for %" PRIu64 " ms", fault, node,
              duration / ANIMA_MILLISECOND);
    run->counts->faults[fault] += sim_inject(run->sim, node, fault, duration);
}

/* What NATS is given -------------------------------------------------------------------------- */

static bool is_live(const nats_packet *value)
{
    return value && !packet_header(value, "KV-Operation");
}

static void check_lease_write(fault_schedule *run, anima_node_id writer, const nats_packet *old,
                              const nats_packet *written)
{
    if (!is_live(old))
        return;
    anima_node_id holder =
        strtoull(strstr(old->bytes, "\"id\":\"") + strlen("\"id\":\""), NULL, 16);
    if (holder != writer) {
        double age = (double)(written->stamp - old->stamp);
        check(run, age * (1 + SIM_MAX_DRIFT) >= (double)SIM_LEASE, "a live lease was taken",
              written->subject);
        run->counts->expired_leases++;
        /* A takeover follows. A stuttering node may claim a record long after reading. */
        if (run->deals_faults)
            inject(run, anima_random_below(&run->random, SIM_NODES), FAULT_STUTTER,
                   random_time(run, 2 * SIM_LEASE));
    }
    if ((holder != writer || !is_live(written)) && run->lost_lease_count < MAX_LOST_LEASES)
        run->lost_leases[run->lost_lease_count++] = holder;
}

static bool has_lost_lease(const fault_schedule *run, anima_node_id process)
{
    for (unsigned i = 0; i < run->lost_lease_count; i++)
        if (run->lost_leases[i] == process)
            return true;
    return false;
}

static anima_node_id owner_in(const nats_packet *record)
{
    anima_note note;
    return is_live(record) && anima_note_read(packet_header(record, "Anima-Note"), 1, &note)
               ? note.owner
               : 0;
}

/* SIM_NODES if no running node has that id. */
static unsigned index_of(const fault_schedule *run, anima_node_id id)
{
    unsigned node = 0;
    while (node < SIM_NODES && !(id && sim_node_id(run->sim, node) == id))
        node++;
    return node;
}

/* Only its owner may change a record. Another node may only put its own name on the same bytes. */
static void check_record_write(avatar_client *client, anima_node_id writer, const nats_packet *old,
                               const nats_packet *written)
{
    fault_schedule *run = client->run;
    anima_node_id owner = owner_in(old);
    client->owner = owner_in(written);
    anima_log(ANIMA_LOG_INFO, "n%u writes %s at revision %" PRIu64 ", for n%u",
              index_of(run, writer), client->name, written->number, index_of(run, client->owner));
    if (owner == writer) {
        run->counts->handovers += client->owner && client->owner != writer;
    } else if (owner) {
        check(run,
              client->owner == writer && old->size == written->size &&
                  memcmp(old->bytes, written->bytes, old->size) == 0,
              "a node changed an avatar that it did not own", client->name);
        check(run, has_lost_lease(run, owner), "an avatar was taken from a node with a lease",
              client->name);
        run->counts->takeovers++;
    }
}

static void on_write(void *context, anima_node_id writer, const nats_packet *old,
                     const nats_packet *written)
{
    static const char avatar[] = "$KV.anima-avatars.avatar.a", lease[] = "$KV.anima-cluster.lease.";
    fault_schedule *run = context;
    check(run, written->size <= SIM_MAX_PAYLOAD / 2, "a value is too large to be read",
          written->subject);
    run->counts->pages += strstr(written->subject, ".page.") != NULL;
    if (strncmp(written->subject, lease, strlen(lease)) == 0)
        check_lease_write(run, writer, old, written);
    else if (strncmp(written->subject, avatar, strlen(avatar)) == 0)
        check_record_write(&run->clients[written->subject[strlen(avatar)] - '0'], writer, old,
                           written);
}

/* Clients ------------------------------------------------------------------------------------- */

typedef struct {
    avatar_client *client;
    unsigned command;
} attempt;

static void on_command_answer(void *target, const char *bytes, size_t size)
{
    attempt sent = *(attempt *)target;
    free(target);
    avatar_client *client = sent.client;
    fault_schedule *run = client->run;
    anima_log(ANIMA_LOG_INFO, "%s-%u: %s", client->name, sent.command, size ? bytes : "no answer");
    if (!client->waiting || sent.command != client->commands)
        return;
    client->sends_at = sim_now(run->sim) + random_time(run, SIM_LEASE / 2);
    if (size == 0)
        return;
    if (strstr(bytes, "\"result\":")) {
        check(run, !strstr(bytes, client->intended.glad ? "\"on\":false" : "\"on\":true"),
              "a toggle was lost or applied twice", client->request);
        client->acknowledged = client->intended;
        client->waiting = false;
        run->counts->acknowledged++;
    } else {
        check(run, strstr(bytes, "\"unavailable\"") || strstr(bytes, "\"not_durable\""),
              "a valid command was refused", bytes);
        run->counts->refused++;
    }
}

/* A marker's name is the number of the command, padded with zeros. */
static const char *define_or_undefine(avatar_client *client,
                                      char params[REQUEST_BYTES - JSON_BYTES])
{
    unsigned which = anima_random_below(&client->run->random, MOTIONS);
    unsigned *defined = &client->intended.motions[which];
    *defined = *defined && anima_random_below(&client->run->random, 2) ? 0 : client->commands;
    params += sprintf(params, ",\"name\":\"m%u\"", which);
    if (*defined)
        sprintf(params,
                ",\"motion\":{\"Version\":3,\"Meta\":{\"Duration\":1},\"Curves\":[],"
                "\"UserData\":[{\"Time\":0,\"Value\":\"m%u %0*u\"}]}",
                which, motion_bytes[which], *defined);
    return *defined ? "motion.define" : "motion.undefine";
}

static void choose_command(avatar_client *client)
{
    avatar_state *next = &client->intended;
    unsigned choice = anima_random_below(&client->run->random, 16);
    const char *method;
    char params[REQUEST_BYTES - JSON_BYTES];
    *params = '\0';
    client->commands++;
    if (!next->exists) {
        *next = (avatar_state){.exists = true};
        method = "avatar.spawn";
        strcpy(params, ",\"model\":\"flat\",\"idle\":false,\"physics\":false");
    } else if (choice == 0) {
        next->exists = false;
        method = "avatar.remove";
    } else if (choice < 5) {
        next->x = client->commands;
        method = "avatar.move";
        snprintf(params, sizeof params, ",\"x\":%u", next->x);
    } else if (choice < 9) {
        method = define_or_undefine(client, params);
    } else {
        next->glad = !next->glad;
        method = "expression.toggle";
        strcpy(params, ",\"expression\":\"glad\",\"fade\":0");
    }
    snprintf(client->request, sizeof client->request,
             "{\"jsonrpc\":\"2.0\",\"id\":1,\"key\":\"%s-%u\",\"method\":\"%s\","
             "\"params\":{\"avatar\":\"%s\"%s}}",
             client->name, client->commands, method, client->name, params);
    client->waiting = true;
}

static void run_client(avatar_client *client)
{
    fault_schedule *run = client->run;
    unsigned node = anima_random_below(&run->random, SIM_NODES);
    if (sim_now(run->sim) < client->sends_at || !sim_service(run->sim, node) ||
        (!client->waiting && !run->issues_commands))
        return;
    if (!client->waiting)
        choose_command(client);
    attempt *sent = malloc(sizeof *sent);
    assert_non_null(sent);
    *sent = (attempt){client, client->commands};
    client->sends_at = sim_now(run->sim) + CLIENT_TIMEOUT;
    anima_log(ANIMA_LOG_INFO, "to n%u: %.200s", node, client->request);
    sim_request(run->sim, node, client->request, on_command_answer, sent);
}

static void run_for(fault_schedule *run, uint64_t duration)
{
    for (uint64_t left = duration; left > 0;) {
        uint64_t step = left < STEP ? left : STEP;
        for (unsigned i = 0; i < AVATARS; i++)
            run_client(&run->clients[i]);
        sim_run_for(run->sim, step);
        left -= step;
    }
}

static void keep_answer(void *target, const char *bytes, size_t size)
{
    anima_out_raw(target, size > 0 ? bytes : "null", size > 0 ? size : strlen("null"));
}

static void ignore_answer(void *target, const char *bytes, size_t size)
{
    (void)target, (void)bytes, (void)size;
}

static void send_call(fault_schedule *run, unsigned node, const char *method, const char *field,
                      const char *value, anima_out *answer)
{
    char json[JSON_BYTES];
    snprintf(json, sizeof json,
             "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":{\"%s\":\"%s\"}}", method,
             field, value);
    sim_request(run->sim, node, json, answer ? keep_answer : ignore_answer, answer);
}

/* Settling ------------------------------------------------------------------------------------ */

static unsigned count_copies(const fault_schedule *run, const avatar_client *client)
{
    unsigned copies = 0;
    for (unsigned node = 0; node < SIM_NODES; node++) {
        const anima_service *service = sim_service(run->sim, node);
        copies += service && anima_world_find(anima_service_world(service), client->name);
    }
    return copies;
}

static bool has_settled(const fault_schedule *run)
{
    for (const avatar_client *client = run->clients; client < run->clients + AVATARS; client++)
        if (client->waiting || count_copies(run, client) != client->acknowledged.exists)
            return false;
    return true;
}

static bool all_serve(const fault_schedule *run)
{
    for (unsigned node = 0; node < SIM_NODES; node++)
        if (!sim_service(run->sim, node))
            return false;
    return true;
}

/* Until a node is in the cluster again, it may answer queries from its old copy of an avatar. */
static bool all_say_connected(const fault_schedule *run)
{
    bool connected = true;
    for (unsigned node = 0; connected && node < SIM_NODES; node++) {
        anima_out answer = {0};
        sim_request(run->sim, node, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"cluster.status\"}",
                    keep_answer, &answer);
        assert_non_null(answer.bytes); /* this method is answered at once */
        connected = strstr(answer.bytes, "\"connected\":true") != NULL;
        anima_out_free(&answer);
    }
    return connected;
}

static bool is_whole(const fault_schedule *run)
{
    return all_serve(run) && has_settled(run) && all_say_connected(run);
}

static void await(fault_schedule *run, bool (*holds)(const fault_schedule *), uint64_t most,
                  const char *what)
{
    bool held;
    for (uint64_t end = sim_now(run->sim) + most; !(held = holds(run)) && sim_now(run->sim) < end;)
        run_for(run, STEP);
    check(run, held, "it took too long", what);
}

static bool shows(const char *answer, const avatar_state *state)
{
    if (!state->exists)
        return strstr(answer, "\"unknown_avatar\"") != NULL;
    cJSON *json = cJSON_Parse(answer);
    const cJSON *document = json_at(json, "result.document"), *x = json_at(document, "place.x");
    bool same = document && (strstr(answer, "\"glad\"") != NULL) == state->glad &&
                (x ? x->valuedouble : 0) == state->x;
    for (unsigned i = 0; i < MOTIONS; i++) {
        const char start[] = {'"', 'm', (char)('0' + i), ' ', '\0'},
                   *marker = strstr(answer, start);
        same &= (marker ? strtoul(marker + strlen(start), NULL, 10) : 0) == state->motions[i];
    }
    cJSON_Delete(json);
    return same;
}

/* Exports the avatar through any node, trying again until that node can reach its owner. */
static void check_avatar(fault_schedule *run, const avatar_client *client, anima_out *answer)
{
    unsigned node = anima_random_below(&run->random, SIM_NODES);
    uint64_t end = sim_now(run->sim) + 2 * LONGEST_WAIT;
    while (!*run->violation && (answer->size == 0 || strstr(answer->bytes, "\"unavailable\""))) {
        for (unsigned tries = 0; !sim_service(run->sim, node); node = (node + 1) % SIM_NODES)
            assert_true(++tries < SIM_NODES);
        anima_out_clear(answer);
        send_call(run, node, "avatar.export", "avatar", client->name, answer);
        do
            sim_run_for(run->sim, STEP / 4);
        while (answer->size == 0 && sim_now(run->sim) < end);
        check(run, sim_now(run->sim) < end, "an avatar cannot be reached", client->name);
    }
    anima_log(ANIMA_LOG_INFO, "n%u says %s is %s", node, client->name,
              answer->size ? answer->bytes : "unknown");
    if (answer->size > 0)
        check(run, shows(answer->bytes, &client->acknowledged),
              "an acknowledged command was lost or applied twice", client->name);
}

static bool names_every_page(const fault_schedule *run)
{
    page_counts pages = count_pages(sim_server(run->sim));
    return pages.named == pages.stored;
}

/* "Pages that no record names are erased within seconds." */
static void check_pages(fault_schedule *run)
{
    run->counts->stray_pages += !names_every_page(run);
    await(run, names_every_page, LONGEST_SWEEP, "to erase the pages that no record names");
    check(run, count_pages(sim_server(run->sim)).missing == 0, "a page is missing", "at the end");
}

/* Schedules ----------------------------------------------------------------------------------- */

static void drain(fault_schedule *run, unsigned node)
{
    const char name[] = {'n', (char)('0' + node), '\0'};
    if (sim_service(run->sim, node))
        send_call(run, node, "cluster.drain", "node", name, NULL);
}

/* Faults overlap, and last from an instant to three leases. Returns when the last has ended. */
static void deal_faults(fault_schedule *run)
{
    enum { DRAIN = FAULT_KINDS, NATS_RESTART, CHOICES };
    uint64_t calm_at = 0;
    run->deals_faults = true;
    for (unsigned left = 1 + anima_random_below(&run->random, MAX_FAULTS); left > 0; left--) {
        run_for(run, random_time(run, SIM_LEASE));
        unsigned node = anima_random_below(&run->random, SIM_NODES);
        unsigned choice = anima_random_below(&run->random, CHOICES);
        uint64_t duration = random_time(run, 3 * SIM_LEASE);
        /* Most faults strike while a command is on its way. */
        run->clients[anima_random_below(&run->random, AVATARS)].sends_at = 0;
        run_for(run, random_time(run, STEP / 2));
        if (choice == NATS_RESTART) {
            for (node = 0; node < SIM_NODES; node++)
                inject(run, node, FAULT_DISCONNECT, duration);
        } else if (choice != DRAIN) {
            inject(run, node, choice, duration);
        } else if (node > 0) { /* n0 stays open to avatars */
            drain(run, node);
        }
        if (sim_now(run->sim) + duration > calm_at)
            calm_at = sim_now(run->sim) + duration;
    }
    run_for(run, calm_at - sim_now(run->sim));
    run->issues_commands = run->deals_faults = false;
    await(run, is_whole, 2 * LONGEST_WAIT, "to settle after the faults");
}

static bool have_live_owners(const fault_schedule *run)
{
    for (const avatar_client *client = run->clients; client < run->clients + AVATARS; client++)
        if (client->owner && index_of(run, client->owner) == SIM_NODES)
            return false;
    return true;
}

static void kill_one_node(fault_schedule *run)
{
    run_for(run, random_time(run, SIM_LEASE));
    inject(run, anima_random_below(&run->random, SIM_NODES), FAULT_KILL, 3600 * ANIMA_SECOND);
    await(run, have_live_owners, LONGEST_TAKEOVER, "to take a dead node's avatars");
    run->issues_commands = false;
    await(run, has_settled, LONGEST_WAIT, "to settle after the takeover");
}

/* Node 0 loses its lease and its avatars, and gets a lease again while it still misses messages.
 * The others then drain into it. Its watch may skip from its own old record to the one that hands
 * the avatar back, and it must not take its old copy for the newest. */
static void hand_back_to_old_owner(fault_schedule *run)
{
    run_for(run, SIM_LEASE / 2);
    inject(run, 0, FAULT_LOSS, 2 * SIM_LEASE + random_time(run, SIM_LEASE));
    inject(run, 0, FAULT_SLOW_WRITES, 3 * SIM_LEASE / 2);
    run_for(run, 3 * SIM_LEASE / 2);
    drain(run, 1);
    drain(run, 2);
    run_for(run, 2 * SIM_LEASE);
    run->issues_commands = false;
    await(run, is_whole, 2 * LONGEST_WAIT, "to settle after the handovers");
}

static void run_schedule(uint64_t seed, void (*scenario)(fault_schedule *), event_counts *counts)
{
    fault_schedule run = {{seed}, .issues_commands = true, .counts = counts};
    run.sim = sim_new(anima_random_bits(&run.random), model, &(sim_observer){&run, on_write});
    for (unsigned i = 0; i < AVATARS; i++) {
        run.clients[i].run = &run;
        snprintf(run.clients[i].name, sizeof run.clients[i].name, "a%u", i);
    }
    await(&run, all_serve, ANIMA_SECOND, "to join");
    scenario(&run);
    anima_out answers[AVATARS] = {0};
    for (unsigned i = 0; i < AVATARS; i++)
        check_avatar(&run, &run.clients[i], &answers[i]);
    check_pages(&run);
    counts->conflicts += memory_nats_conflicts(sim_server(run.sim));
    sim_free(run.sim);
    for (unsigned i = 0; i < AVATARS; i++)
        anima_out_free(&answers[i]);
    if (*run.violation)
        fail_msg("with SEED=%" PRIu64 ", %s", seed, run.violation);
}

/* Runs one in `share` of the schedules. Returns how many, or 0 if it only replayed a seed. */
static unsigned run_schedules(void (*scenario)(fault_schedule *), unsigned share,
                              event_counts *counts)
{
    const char *seed = getenv("SEED"), *wanted = getenv("SCHEDULES");
    if (seed) {
        run_schedule(strtoull(seed, NULL, 10), scenario, counts);
        return 0;
    }
    unsigned count = (wanted ? (unsigned)strtoul(wanted, NULL, 10) : DEFAULT_SCHEDULES) / share;
    for (unsigned i = 1; i <= count; i++)
        run_schedule(i, scenario, counts);
    print_message("%u schedules: %u commands acknowledged, %u refused, %u leases expired, "
                  "%u takeovers, %u handovers, %u writes that lost a race, %u pages, "
                  "%u runs that left pages to a sweep\n",
                  count, counts->acknowledged, counts->refused, counts->expired_leases,
                  counts->takeovers, counts->handovers, counts->conflicts, counts->pages,
                  counts->stray_pages);
    return count;
}

/* Tests --------------------------------------------------------------------------------------- */

static void no_faults_lose_or_double_a_command_or_give_an_avatar_two_owners(void **state)
{
    (void)state;
    event_counts counts = {0};
    unsigned schedules = run_schedules(deal_faults, 1, &counts);
    for (unsigned fault = 0; fault < FAULT_KINDS; fault++)
        assert_true(counts.faults[fault] >= schedules / 8);
    assert_true(counts.acknowledged >= 10 * schedules);
    assert_true(counts.refused >= schedules);
    assert_true(counts.expired_leases >= schedules / 2);
    assert_true(counts.takeovers >= schedules / 2);
    assert_true(counts.handovers >= schedules / 8);
    assert_true(counts.conflicts >= schedules / 2);
    assert_true(counts.pages >= 10 * schedules);
    assert_true(counts.stray_pages >= schedules / 100);
}

static void rare_schedules_hold_too(void **state)
{
    (void)state;
    event_counts counts = {0};
    static const uint64_t seeds[] = {
        2787,  /* a record's body just fits a value without its head */
        74770, /* a record is replaced while its pages are read */
        82245, /* one message loses its end, and the next its start */
    };
    for (size_t i = 0; i < ANIMA_COUNT(seeds); i++)
        run_schedule(seeds[i], deal_faults, &counts);
    assert_true(counts.acknowledged > 0);
}

static void a_dead_nodes_avatars_are_taken_as_soon_as_its_lease_runs_out(void **state)
{
    (void)state;
    event_counts counts = {0};
    unsigned schedules = run_schedules(kill_one_node, 4, &counts);
    assert_true(counts.takeovers >= schedules / 2);
}

static void an_avatar_that_is_handed_back_replaces_the_old_copy(void **state)
{
    (void)state;
    event_counts counts = {0};
    unsigned schedules = run_schedules(hand_back_to_old_owner, 4, &counts);
    assert_true(counts.takeovers >= schedules / 2);
    assert_true(counts.handovers >= schedules / 2);
}

static void a_seed_always_gives_the_same_run(void **state)
{
    (void)state;
    event_counts first = {0}, second = {0};
    for (uint64_t seed = 1; seed <= 10 && !getenv("SEED"); seed++) {
        run_schedule(seed, deal_faults, &first);
        run_schedule(seed, deal_faults, &second);
        assert_memory_equal(&first, &second, sizeof first);
    }
}

static int load_model(void **state)
{
    (void)state;
    anima_error err;
    if (!getenv("SEED")) /* the faults make nodes log errors by the thousand */
        anima_log_set_level(ANIMA_LOG_NOTHING);
    return fixture_load(FIXTURE_FLAT, FIXTURE_ORIGINAL, &model, &err) != ANIMA_OK;
}

static int release_model(void **state)
{
    (void)state;
    anima_model_release(model);
    return uv_loop_close(uv_default_loop());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_faults_lose_or_double_a_command_or_give_an_avatar_two_owners),
        cmocka_unit_test(rare_schedules_hold_too),
        cmocka_unit_test(a_dead_nodes_avatars_are_taken_as_soon_as_its_lease_runs_out),
        cmocka_unit_test(an_avatar_that_is_handed_back_replaces_the_old_copy),
        cmocka_unit_test(a_seed_always_gives_the_same_run),
    };
    return cmocka_run_group_tests(tests, load_model, release_model);
}
