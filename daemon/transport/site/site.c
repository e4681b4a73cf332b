/* The site's table of routes. */
#include "daemon/transport/site/internal.h"

static void serve_health(anima_connection *connection)
{
    anima_out json = {0};
    anima_out_json(&json, NULL, "{\"status\":\"ok\"}");
    anima_respond_json(connection, &json);
}

static const anima_websocket_handler rpc_websocket = {.on_message = anima_serve_rpc_message};

/* clang-format off */
static const anima_http_route routes[] = {
    {.path = "/rpc", .methods = ANIMA_HTTP_POST, .handle = anima_serve_rpc},
    {.path = "/ws", .methods = ANIMA_HTTP_GET, .websocket = &rpc_websocket},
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

anima_status anima_http_open(anima_http *http, anima_io *io, const anima_engine *engine,
                             const anima_config *config, anima_listener **listener,
                             anima_error *err)
{
    *http = (anima_http){.engine = engine};
    anima_renderers_find(http, config);
    anima_site site = {.address = config->http,
                       .tls = config->https,
                       .origins = &config->http_origins,
                       .routes = routes,
                       .context = http,
                       .on_end = anima_rpc_on_end};
    return anima_listener_open(io, &site, config, listener, err);
}
