import { join } from 'node:path';
import { generateKeyPair, SignJWT } from 'jose';
import { expect, test } from 'vitest';
import { stillso } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { send, testServer } from '../support/serve.js';
import { vacatedUrl } from './support/http-door.js';
import { startIssuer } from './support/issuer.js';
import { ask, call } from './support/modern.js';
import { NOTE, office } from './support/office.js';

test('a JWT admits its subject to the gateway, and only a good one does', async () => {
  const issuer = await startIssuer();
  const issuers = [{ issuer: issuer.url, audience: 'stillso', servers: ['http'] }];
  const at = await office({ config: { serve: { issuers } } });
  const as = async (sub, claims = {}, key = undefined) => ({
    token: await issuer.sign({ aud: 'stillso', sub, ...claims }, key),
  });
  const note = { ...NOTE, text: 'mine' };
  await call(at.stdio, 'get_self', {});
  const headers = { 'mcp-param-note': `=?base64?${Buffer.from(NOTE.note_id).toString('base64')}?=` };
  await call(at.http, 'get_note', NOTE, { ...(await as('ann')), headers });
  at.change('second');
  await call(at.http, 'get_note', NOTE, { ...(await as('bob')), headers });
  expect((await call(at.http, 'update_note', note, await as('ann', { jti: 'renewed' }))).verdict.code).toBe('stale');
  expect((await call(at.http, 'update_note', note, await as('bob'))).verdict.assurance).toBe('rechecked');
  expect(at.seen.filter(({ authorization }) => authorization)).toEqual([]);

  const symmetric = new SignJWT({ iss: issuer.url, aud: 'stillso', sub: 'ann' }).setExpirationTime('1h');
  const bad = [
    await as('ann', { aud: 'another service' }),
    await as('ann', { exp: 1 }),
    await as('ann', { exp: undefined }),
    await as('ann', { iss: 'https://elsewhere.test' }),
    await as(undefined),
    await as('ann', {}, (await generateKeyPair('RS256')).privateKey),
    { token: await symmetric.setProtectedHeader({ alg: 'HS256' }).sign(Buffer.alloc(32)) },
    { token: 'a.b.c' },
  ];
  for (const options of bad) expect((await ask(at.http, 'tools/list', {}, options)).status).toBe(401);
  expect((await ask(at.stdio, 'tools/list', {}, await as('ann'))).status).toBe(403);
  expect((await send(at.gateway.url, 'GET', '/spaces', await as('ann'))).status).toBe(401);
});

test('a token whose issuer is away gets 503, with the cause', async () => {
  const [issuer, away] = [await startIssuer(), new URL(await vacatedUrl()).origin];
  const { http } = await testServer({ config: { serve: { issuers: [{ issuer: away, audience: 'stillso' }] } } });
  const token = await issuer.sign({ iss: away, aud: 'stillso', sub: 'ann' });
  const { body } = await http('POST', '/mcp/any', { token });
  expect(body).toMatchObject({ status: 503, detail: expect.stringContaining('ECONNREFUSED') });
});

test("a client finds the issuer by the gateway's 401, and logs in", async () => {
  const issuer = await startIssuer();
  const issuers = [{ issuer: issuer.url, audience: 'not known yet', scope: 'notes' }];
  const at = await office({ config: { serve: { issuers } } });
  await at.gateway.stop();
  issuers[0].audience = `${at.gateway.url}/mcp`;
  await at.restart();
  const env = { BROWSER: join(import.meta.dirname, 'support/browser.js') };
  const login = await stillso(['login', at.http], { home: scratch(), env });
  expect([login.code, login.stdout]).toEqual([0, `Logged in to ${at.gateway.url}.\n`]);
});
