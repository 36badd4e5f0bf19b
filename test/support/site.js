import { once } from 'node:events';
import { createServer } from 'node:http';

/**
 * One web server for every `*.localhost` name. A route is HTML, or a function of the request and the response
 * that may return HTML. Any other path gives a page that names its URL.
 */
export async function startSite(routes = {}) {
  const requests = [];
  const note = (request) => {
    const url = new URL(request.url, `http://${request.headers.host}`);
    const { hostname: host, pathname: path, search } = url;
    requests.push({ host, path, search, method: request.method, headers: request.headers });
    return url;
  };
  const server = createServer(async (request, response) => {
    const url = note(request);
    if (url.pathname === '/favicon.ico') return response.writeHead(204).end();
    const route = routes[url.pathname] ?? `<title>${url.pathname}</title><h1>${url.hostname}${url.pathname}</h1>`;
    response.setHeader('content-type', 'text/html; charset=utf-8');
    const html = typeof route === 'function' ? await route(request, response, url) : route;
    if (typeof html === 'string') response.end(html);
  });
  server.on('upgrade', (request, socket) => {
    note(request);
    if (server.listenerCount('upgrade') === 1) socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    server,
    port,
    routes,
    requests,
    url: (path = '/', name = 'app') => `http://${name}.localhost:${port}${path}`,
    requestsTo: (name) => requests.filter(({ host }) => host.replace(/\.$/, '') === `${name}.localhost`),
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
