// A real authorization server on loopback. Given no clients it registers any, and its one user consents to anything.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, jwtVerify, SignJWT } from 'jose';
import Provider from 'oidc-provider';
import { onTestFinished } from 'vitest';

const SCOPES = ['notes', 'notes.write'];

/** `rawSecrets` makes it one that does not decode Basic credentials, and `terse` one that does not repeat the scope. */
export async function startIssuer({ clients = [], rawSecrets = false, terse = false } = {}) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const { privateKey, publicKey } = await generateKeyPair('RS256', { extractable: true });
  const issuer = { url, logins: 0, refreshes: 0, declines: false, grants: [], withheld: [], turnedDown: 0 };
  const provider = new Provider(url, {
    jwks: { keys: [{ ...(await exportJWK(privateKey)), kid: 'one' }] },
    clients,
    cookies: { keys: ['for tests'] },
    scopes: ['openid', 'offline_access', ...SCOPES],
    ttl: Object.fromEntries(['AccessToken', 'RefreshToken', 'Grant', 'Interaction', 'Session'].map((it) => [it, 600])),
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: clients.length === 0 },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: SCOPES.join(' '), accessTokenFormat: 'jwt' }) },
    },
  });
  provider.on('grant.error', () => issuer.turnedDown++);
  provider.on('grant.success', ({ oidc, body }) => {
    if (terse) delete body.scope;
    if (oidc.params.grant_type === 'refresh_token') issuer.refreshes++;
  });

  async function interact(request, response) {
    issuer.logins++;
    if (issuer.declines) return provider.interactionFinished(request, response, { error: 'access_denied' });
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: 'user', clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, params.scope);
    for (const scope of issuer.withheld) grant.rejectResourceScope(params.resource, scope);
    issuer.grants.push(grant);
    const consent = { grantId: await grant.save() };
    return provider.interactionFinished(request, response, { login: { accountId: 'user' }, consent });
  }
  const rest = provider.callback();
  server.on('request', (request, response) => {
    const [, id, secret] = /(.*?):(.*)/.exec(atob(request.headers.authorization?.slice('Basic '.length) ?? '')) ?? [];
    if (rawSecrets && id)
      request.headers.authorization = `Basic ${btoa([id, secret].map(encodeURIComponent).join(':'))}`;
    (request.url.startsWith('/interaction') ? interact : rest)(request, response);
  });

  return Object.assign(issuer, {
    verify: (token, audience) => jwtVerify(token, publicKey, { issuer: url, audience }),
    sign: (claims, key = privateKey) =>
      new SignJWT({ iss: url, exp: Date.now() / 1000 + 600, ...claims })
        .setProtectedHeader({ alg: 'RS256', kid: 'one' })
        .sign(key),
  });
}
