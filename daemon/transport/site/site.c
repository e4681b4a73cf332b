#include "daemon/transport/site/site.h"
#include "daemon/transport/site/metrics.h"
#include "daemon/transport/site/model_files.h"
#include "daemon/transport/site/pages.h"
#include "daemon/transport/site/rpc.h"

static void serve_health(anima_connection *connection)
{
    anima_out json = {0};
    anima_out_json(&json, NULL, "{\"status\":\"ok\"}");
    anima_respond_json(connection, &json);
}

/* clang-format off */
static const anima_http_route routes[] = {
    {.path = "/rpc", .methods = ANIMA_HTTP_POST, .handle = anima_serve_rpc},
    {.path = "/ws", .methods = ANIMA_HTTP_GET, .websocket = &anima_rpc_websocket},
    {.path = "/healthz", .methods = ANIMA_HTTP_GET, .handle = serve_health},
    {.path = "/metrics", .methods = ANIMA_HTTP_GET, .handle = anima_serve_metrics},
    {.path = "/files/", .is_prefix = true, .methods = ANIMA_HTTP_GET,
     .handle = anima_serve_model_file},
    {.path = "/renderers/", .is_prefix = true, .methods = ANIMA_HTTP_GET,
     .handle = anima_serve_renderer},
    {.path = "/view/", .is_prefix = true, .methods = ANIMA_HTTP_GET, .handle = anima_serve_view},
    {.path = "/client/", .is_prefix = true, .methods = ANIMA_HTTP_GET, .handle = anima_serve_client},
    {.path = "/", .is_prefix = true, .methods = ANIMA_HTTP_GET, .handle = anima_serve_page},
    {0},
};
/* clang-format on */

anima_status anima_http_open(anima_http *http, uv_loop_t *loop, anima_engine *engine,
                             anima_ticker *ticker, const anima_config *config, anima_error *err)
{
    *http = (anima_http){.engine = engine, .ticker = ticker};
    anima_renderers_find(&http->renderers, config);
    anima_site site = {.address = config->http,
                       .tls = config->https,
                       .routes = routes,
                       .context = http,
                       .on_end = anima_rpc_on_end};
    return anima_listener_open(&http->listener, loop, &site, config, err);
}
