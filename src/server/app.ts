import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import { Problem } from '../coordination/problem.js';
import { mountApi } from './api.js';
import { requireToken } from './auth.js';
import { mountDashboard } from './dashboard/mount.js';
import type { Env, Services } from './env.js';
import { mountGateway } from './gateway/mount.js';
import { mountHealth } from './health.js';
import { mountTools } from './mcp/endpoint.js';
import { mountMetrics } from './metrics.js';
import { mountOpenApi } from './openapi.js';
import { originCheck } from './origin.js';
import { Rates } from './rates.js';
import { answerWithProblems, problemResponse, shuttingDown } from './respond.js';

/** Order matters: a route that is mounted before `requireToken` is open to anyone, unless it checks for itself. */
export function createListener(services: Services): RequestListener {
  const app = new Hono<Env>({ strict: false });
  answerWithProblems(app);
  const admitOrigin = originCheck(services);
  app.use(async ({ env }, next) =>
    admitOrigin(env.incoming, env.outgoing) === 'answered' ? RESPONSE_ALREADY_SENT : next(),
  );
  mountHealth(app, services);
  mountDashboard(app, services);
  const rates = new Rates(services.gate.limits.requestsPerSecond);
  const direct = mountGateway(app, services, rates);

  app.use(requireToken(services), rates.middleware);
  mountOpenApi(app);
  mountMetrics(app, services);
  app.use((_, next) => (services.closing.aborted ? Promise.reject(shuttingDown()) : next()));
  mountApi(app, services);
  mountTools(app, services);

  const errorHandler = (): Response => problemResponse(new Problem('invalid', 'the URL or the Host is malformed'));
  const routed = getRequestListener(app.fetch, { overrideGlobalObjects: false, errorHandler });
  return (incoming, out) => void (direct.get(incoming.url ?? '') ?? routed)(incoming, out);
}
